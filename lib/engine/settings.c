#include "settings.h"

#include "capacity.h"
#include "failure.h"
#include "wake.h"

void weir__settings_apply_to(weir_instance *instance)
{
    const weir_instance *above =
        weir__is_hidden(instance) ? instance->pipeline->root : instance->parent;
    size_t batch_size = atomic_load(&instance->own_batch_size);
    weir_log_level level = instance->own_log_level;
    bool enabled = instance->own_enabled != SWITCH_OFF;

    if (batch_size == 0)
        batch_size = above != NULL ? atomic_load(&above->batch_size) : WEIR_DEFAULT_BATCH_SIZE;
    if (level == WEIR_LOG_INHERIT)
        level = above != NULL ? atomic_load(&above->log_level) : WEIR_LOG_WARN;
    if (instance->own_enabled == SWITCH_INHERIT && instance->parent != NULL)
        enabled = atomic_load(&instance->parent->enabled);

    weir__capacity_set_bounds(instance, batch_size);
    atomic_store(&instance->batch_size, batch_size);
    atomic_store(&instance->log_level, level);
    atomic_store(&instance->enabled, enabled);
}

void weir__settings_apply(weir__pipeline *pipeline)
{
    const weir__stages *stages = atomic_load(&pipeline->stages);

    for (weir_instance *at = pipeline->root; at != NULL; at = at->following)
        weir__settings_apply_to(at);
    for (size_t i = 0; i < stages->count; i++)
        if (weir__is_hidden(stages->at[i]))
            weir__settings_apply_to(stages->at[i]);
    weir__settings_apply_to(pipeline->output);
    atomic_fetch_add(&pipeline->routes_version, 1);
}

static void begin_change(weir_instance *self)
{
    pthread_mutex_lock(&self->pipeline->settings);
}

static void end_change(weir_instance *self)
{
    weir__settings_apply(self->pipeline);
    pthread_mutex_unlock(&self->pipeline->settings);
}

void weir_set_batch_size(weir_instance *self, size_t batch_size)
{
    if (self->gatherer != NULL)
        self = self->gatherer;
    begin_change(self);
    atomic_store(&self->own_batch_size, batch_size);
    end_change(self);
    if (!weir__is_forked(self->pipeline))
        weir__wake_everyone(self->pipeline); /* A batch may have become full, or a queue roomy. */
}

static void set_switch(weir_instance *self, weir__switch value)
{
    if (weir__is_hidden(self))
        return;
    begin_change(self);
    self->own_enabled = value;
    end_change(self);
}

void weir_set_enabled(weir_instance *self, bool enabled)
{
    set_switch(self, enabled ? SWITCH_ON : SWITCH_OFF);
}

void weir_inherit_enabled(weir_instance *self)
{
    set_switch(self, SWITCH_INHERIT);
}

void weir_set_log_level(weir_instance *self, weir_log_level level)
{
    begin_change(self);
    self->own_log_level = level;
    end_change(self);
}

size_t weir_batch_size(const weir_instance *self)
{
    return atomic_load(&(self->gatherer != NULL ? self->gatherer : self)->batch_size);
}

bool weir_has_batch_size(const weir_instance *self)
{
    return atomic_load(&(self->gatherer != NULL ? self->gatherer : self)->own_batch_size) != 0;
}

bool weir_enabled(const weir_instance *self)
{
    return atomic_load(&self->enabled);
}
