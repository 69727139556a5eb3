/* What a job does to records on their way into one target: see weir_treatment. Cursors are stored
 * with these hashes, so their spelling must not change.
 *
 * A filter may go by what an earlier step has made, so the steps are followed from the target back
 * to the source. All that come before a filter count as part of it, except for a computed column
 * that is surely not looked at. Many jobs stamp their rows with the date in such a column. */
#include "identity.h"

#include <ctype.h>
#include <string.h>
#include <xxhash.h>

typedef struct trail {
    weir_buffer whole, filter; /* text */
    bool sees_all;             /* the filter may look at columns that it does not name */
    bool joins;                /* a step holds data from elsewhere in the job */
} trail;

/* Digits end a word, because a spelled node has its size in front. */
static const char *find_word(const char *text, const char *from, const char *word)
{
    size_t size = strlen(word);

    for (const char *at = from; *at != '\0' && (at = strcasestr(at, word)) != NULL; at++)
        if ((at == text || !isalpha((unsigned char)at[-1])) && !isalpha((unsigned char)at[size]))
            return at;
    return NULL;
}

/* Whether code may use that Lua table in another way than `table.name`. */
static bool uses_whole(const char *code, const char *table)
{
    for (const char *at = code; (at = find_word(code, at, table)) != NULL; at++)
        if (at[strlen(table)] != '.' && at[strlen(table)] != '_')
            return true;
    return false;
}

static bool may_be_seen(const trail *path, const char *column)
{
    const char *text = path->filter.data;

    return path->filter.failed || path->sees_all || uses_whole(text, "r") ||
           find_word(text, text, column) != NULL;
}

/* `columns` is a map from columns to expressions, or a list of such maps. */
static void follow_set(trail *path, const weir_node *columns)
{
    for (size_t i = columns->count; i-- > 0;) {
        const weir_node *item = &columns->items[i];

        if (columns->kind == WEIR_NODE_LIST) {
            follow_set(path, item);
        } else if (may_be_seen(path, item->key)) {
            weir_buffer_printf(&path->filter, "\nset %s=", item->key);
            weir__spell_node(&path->filter, item);
        }
    }
}

static const weir_node *find_option(const weir__step_plan *step, const char *name)
{
    const weir_component *about = &step->type->about;

    for (const weir_option *at = about->options; at != NULL && at->name != NULL; at++)
        if (strcmp(at->name, name) == 0)
            return weir__use_option(&step->use, about, at);
    return NULL;
}

/* Whether a step's options name all the columns that it looks at. */
static bool names_columns(const weir__step_plan *step)
{
    if (step->type->flags & (WEIR_STEP_KEYED | WEIR_STEP_JOINS))
        return find_option(step, "key") != NULL && find_option(step, "code") == NULL;
    return step->type->flags & WEIR_STEP_NAMES_COLUMNS;
}

static void spell_step(weir_buffer *out, const weir__step_plan *step)
{
    const weir_node *node = step->use.node;

    weir__spell_use(out, &step->type->about, &step->use);
    /* The data that it holds comes from elsewhere in its job, so another job's may differ. */
    if ((step->type->flags & WEIR_STEP_JOINS) && node != NULL && node->file != NULL)
        weir_buffer_printf(out, " in %s", basename(node->file));
}

static void follow_step(trail *path, const weir__step_plan *step)
{
    spell_step(&path->whole, step);
    if ((step->type->flags & WEIR_STEP_KEEPS_ALL) && path->filter.size == 0)
        return;

    const weir_node *columns = find_option(step, "columns");
    if (columns != NULL && strcmp(step->type->about.name, "set") == 0) {
        follow_set(path, columns);
        return;
    }
    spell_step(&path->filter, step);
    path->sees_all |= !names_columns(step);
    path->joins |= (step->type->flags & WEIR_STEP_JOINS) != 0;
}

static void follow_steps(trail *path, const weir__step_plan *steps, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        size_t size = path->filter.size;

        if (steps[i].disabled)
            continue;
        if (steps[i].type != NULL)
            follow_step(path, &steps[i]);
        else
            follow_steps(path, steps[i].steps, steps[i].step_count);
        weir__spell_allow(&path->whole, &steps[i].allow);
        if (path->filter.size > size)
            weir__spell_allow(&path->filter, &steps[i].allow);
    }
}

/* A parameter that was filled in already shows wherever it counts. One that only another document
 * reads may have shaped the data of a join. */
static bool may_read(const trail *path, const char *text, const char *identity,
                     const weir__params *params, const char *name)
{
    if (weir__code_reads_param(text, name))
        return true;
    return !weir__params_was_used(params, name) &&
           (uses_whole(text, "params") || (path->joins && !weir__code_reads_param(identity, name)));
}

/* Hashes the parameters that the text may read, in any order. Gives 0 if there are none. */
static uint64_t hash_params(const trail *path, weir_buffer *text, const char *identity,
                            const weir__params *params)
{
    weir_buffer value = {0};
    uint64_t hash = 0;

    for (size_t i = 0; text->size > 0 && !text->failed && i < params->map.count; i++) {
        const weir_node *param = &params->map.items[i];

        if (!may_read(path, text->data, identity, params, param->key))
            continue;
        value.size = 0;
        weir_buffer_printf(&value, "%s=", param->key);
        weir__spell_node(&value, param);
        hash += XXH3_64bits(value.data, value.size);
        text->failed |= value.failed;
    }
    weir_buffer_free(&value);
    return hash;
}

static uint64_t hash_text(const weir_buffer *text, uint64_t seed)
{
    return text->size == 0 ? 0 : XXH3_64bits_withSeed(text->data, text->size, seed) | 1U;
}

bool weir__find_treatment(const weir__flow_plan *flow, weir__target_plan *target,
                          const weir__params *params)
{
    const char *identity = flow->settings.identity;
    trail path = {0};

    follow_steps(&path, target->steps, target->step_count);
    weir__spell_allow(&path.whole, &target->allow);
    weir__spell_allow(&path.filter, &target->allow);
    follow_steps(&path, flow->steps.steps, flow->steps.step_count);
    for (size_t i = flow->source_count; i-- > 0;)
        follow_steps(&path, flow->sources[i].steps, flow->sources[i].step_count);

    uint64_t all_params = hash_params(&path, &path.whole, identity, params);
    uint64_t filter_params = hash_params(&path, &path.filter, identity, params);
    target->treatment =
        (weir_treatment){hash_text(&path.filter, filter_params), hash_text(&path.whole, all_params),
                         params->map.count > 0 && filter_params == 0};

    bool is_found = !path.whole.failed && !path.filter.failed;
    weir_buffer_free(&path.whole);
    weir_buffer_free(&path.filter);
    return is_found;
}
