#include "registry.h"

#include <stdlib.h>
#include <string.h>

/* What weir's own modules offer, so that one that is missing can be named. */
static const struct shipped {
    const char *component, *module;
} shipped[] = {
    {"postgres", "postgres"}, {"mariadb", "mariadb"}, {"mysql", "mariadb"}, {"http", "http"},
    {"xml", "xml"},           {"xslt", "xml"},        {"xlsx", "xlsx"},     {"parquet", "parquet"},
};

typedef struct walk {
    weir_role role;
    bool (*visit)(const weir__entry *entry, void *arg);
    void *arg;
} walk;

typedef struct search {
    const char *name;
    weir__entry *found;
} search;

const char *weir_role_name(weir_role role)
{
    if (role == WEIR_ROLE_SOURCE)
        return "source";
    return role == WEIR_ROLE_STEP ? "step" : "target";
}

const weir_component *weir__module_component(const weir_module *module, weir_role role,
                                             size_t index)
{
    if (role == WEIR_ROLE_SOURCE)
        return module->sources != NULL ? (const weir_component *)module->sources[index] : NULL;
    if (role == WEIR_ROLE_STEP)
        return module->steps != NULL ? (const weir_component *)module->steps[index] : NULL;
    return module->targets != NULL ? (const weir_component *)module->targets[index] : NULL;
}

/* See WEIR_MODULE_VERSION. */
enum { FIELD_BITS = 6, REVISION = 0, ABOUT_SIZE, FIRST_TABLE_SIZE };

static unsigned field_of(unsigned version, unsigned field)
{
    return version >> field * FIELD_BITS & ((1U << FIELD_BITS) - 1);
}

_Static_assert(sizeof(weir_step_type) < sizeof(void *) << FIELD_BITS &&
                   sizeof(weir_target_type) < sizeof(void *) << FIELD_BITS,
               "a table's size must fit in a module's version");

unsigned weir__module_revision(unsigned version)
{
    return field_of(version, REVISION);
}

/* Returns false if something that is set does not fit. */
static bool copy_fields(char *to, size_t room, const char *from, size_t size)
{
    memcpy(to, from, size < room ? size : room);
    for (size_t at = room; at < size; at++)
        if (from[at] != 0)
            return false;
    return true;
}

weir_status weir__entry_resize(weir__entry *entry, weir_pool *pool, weir_error *error)
{
    unsigned table = FIRST_TABLE_SIZE + entry->role;
    size_t head = field_of(entry->version, ABOUT_SIZE) * sizeof(void *),
           size = field_of(entry->version, table) * sizeof(void *),
           own_head = sizeof(weir_component),
           own_size = field_of(WEIR_MODULE_VERSION, table) * sizeof(void *);

    if (entry->version == 0 || (head == own_head && size == own_size))
        return WEIR_OK;

    const char *from = (const char *)entry->about;
    char *copy = weir_pool_alloc(pool, 1, own_size);
    if (copy == NULL)
        return weir_error_no_memory(error);
    if (size < head || !copy_fields(copy, own_head, from, head) ||
        !copy_fields(copy + own_head, own_size - own_head, from + head, size - head))
        return weir_error_set(error, WEIR_INVALID, "the %s \"%s\" needs a newer weir",
                              weir_role_name(entry->role), entry->about->name);
    entry->about = (const weir_component *)copy;
    return WEIR_OK;
}

static bool walk_module(const weir_module *module, void *arg)
{
    const walk *way = arg;
    const weir_component *about;

    for (size_t i = 0; (about = weir__module_component(module, way->role, i)) != NULL; i++)
        if (!way->visit(
                &(weir__entry){.role = way->role, .about = about, .version = module->version},
                way->arg))
            return false;
    return true;
}

static bool walk_own(const weir__registry *registry, const walk *way)
{
    for (size_t i = 0; i < registry->own_count; i++)
        if (registry->own[i].role == way->role && !way->visit(&registry->own[i], way->arg))
            return false;
    return true;
}

/* Walks what needs no loading. */
static bool walk_present(const weir__registry *registry, walk *way)
{
    return walk_module(registry->builtins, way) && walk_own(registry, way);
}

void weir__registry_each(const weir__registry *registry, weir_role role,
                         bool (*visit)(const weir__entry *entry, void *arg), void *arg)
{
    walk way = {role, visit, arg};

    if (walk_present(registry, &way))
        weir__modules_each(walk_module, &way);
}

static bool is_another(const weir__entry *entry, void *arg)
{
    search *wanted = arg;

    if (strcmp(entry->about->name, wanted->name) != 0)
        return true;
    *wanted->found = *entry;
    return false;
}

static const char *shipped_module(const char *name)
{
    for (size_t i = 0; i < sizeof shipped / sizeof *shipped; i++)
        if (strcmp(shipped[i].component, name) == 0)
            return shipped[i].module;
    return NULL;
}

weir_status weir__registry_find(const weir__registry *registry, weir_role role, const char *name,
                                weir__entry *entry, weir_error *error)
{
    walk way = {role, is_another, &(search){name, entry}};

    *entry = (weir__entry){0};
    if (!walk_module(registry->builtins, &way)) {
        entry->is_ours = true;
        return WEIR_OK;
    }
    if (!walk_own(registry, &way))
        return WEIR_OK;

    const char *ours = shipped_module(name);
    const weir_module *module = NULL;
    weir_status status = weir__module_load(ours != NULL ? ours : name, &module, error);
    if (status == WEIR_OK && !walk_module(module, &way)) {
        entry->is_ours = ours != NULL;
        return WEIR_OK;
    }
    if (status != WEIR_OK && status != WEIR_NOT_FOUND)
        return status;

    /* A module may offer more than what it is named for. */
    weir__modules_each(walk_module, &way);
    if (entry->about != NULL)
        return WEIR_OK;
    return status == WEIR_NOT_FOUND && ours != NULL ? WEIR_INVALID : WEIR_NOT_FOUND;
}

weir_status weir__registry_add(weir__registry *registry, weir__entry entry, weir_error *error)
{
    const char *name = entry.about->name, *role = weir_role_name(entry.role);
    weir__entry taken;

    if (name == NULL || name[0] == '\0')
        return weir_error_set(error, WEIR_INVALID, "a %s needs a name", role);
    if (!walk_present(registry, &(walk){entry.role, is_another, &(search){name, &taken}}))
        return weir_error_set(error, WEIR_INVALID, "there is already a %s named \"%s\"", role,
                              name);

    weir__entry *own = reallocarray(registry->own, registry->own_count + 1, sizeof *own);
    if (own == NULL)
        return weir_error_no_memory(error);
    own[registry->own_count++] = entry;
    registry->own = own;
    return WEIR_OK;
}

void weir__registry_free(weir__registry *registry)
{
    free(registry->own);
    registry->own = NULL;
    registry->own_count = 0;
}
