/* The names that are taken in the target, as a tree of strings. */
#include "copy.h"

#include <search.h>

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static const char *in_lower_case(weir__copy_job *copy, const char *name)
{
    weir_buffer lower = {0};

    weir_text_lower(name, strlen(name), &lower);
    if (lower.failed)
        weir__copy_fail(copy, "out of memory");
    else if (lower.size > 0)
        name = weir__copy_text(copy, "%.*s", (int)lower.size, lower.data);
    weir_buffer_free(&lower);
    return name;
}

/* A server that ignores the case of other names still heeds that of tables. A file ignores it only
 * in ASCII. */
static const char *key_of(weir__copy_job *copy, weir__name_space space, const char *scope,
                          const char *name)
{
    unsigned flags = copy->target.dialect->flags;

    if (!(flags & WEIR_DB_IS_FILE) && (flags & WEIR_DB_CASELESS_COLUMNS) &&
        space >= WEIR__KEY_NAMES)
        name = in_lower_case(copy, name);

    char *key = (char *)weir__copy_text(copy, "%d %zu %s%s", space, strlen(scope), scope, name);
    for (char *at = key; (flags & WEIR_DB_IS_FILE) && *at != '\0'; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    return key;
}

bool weir__has_name(weir__copy_job *copy, weir__name_space space, const char *scope,
                    const char *name)
{
    return tfind(key_of(copy, space, scope, name), &copy->names, compare) != NULL;
}

bool weir__take_name(weir__copy_job *copy, weir__name_space space, const char *scope,
                     const char *name)
{
    const char *key = key_of(copy, space, scope, name);
    const char *const *entry = tsearch(key, &copy->names, compare);

    if (entry == NULL)
        weir__copy_fail(copy, "out of memory");
    return entry == NULL || *entry == key;
}

const char *weir__spell_name(weir__copy_job *copy, const char *name)
{
    return copy->lowercase ? in_lower_case(copy, name) : name;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0U) == 0x80U;
}

/* How many bytes of the name leave room for `spare` more. */
static size_t fitting_size(const weir__copy_job *copy, const char *name, size_t spare)
{
    size_t most = copy->target.copier->max_name, size = 0;
    bool by_characters = weir__target_has(copy, WEIR_COPY_NAMES_CHARACTERS);

    if (most == 0)
        return strlen(name);
    for (size_t count = 0; name[size] != '\0'; size++) {
        count += !by_characters || !continues_character(name[size]);
        if (count + spare > most)
            break;
    }
    while (size > 0 && continues_character(name[size]))
        size--;
    return size;
}

bool weir__name_fits(const weir__copy_job *copy, const char *name)
{
    return fitting_size(copy, name, 0) == strlen(name);
}

static const char *scope_of(const weir__copy_job *copy, weir__name_space space,
                            const weir__copy_table *table)
{
    bool is_local = space == WEIR__INDEX_NAMES ||
                    (space == WEIR__KEY_NAMES && weir__target_has(copy, WEIR_COPY_SCHEMAS));

    return is_local ? table->label : table->target.schema;
}

const char *weir__invent_name(weir__copy_job *copy, weir__name_space space,
                              const weir__copy_table *table, const char *name, const char *ending)
{
    const char *scope = scope_of(copy, space, table);
    bool is_given = name != NULL && name[0] != '\0';
    const char *given = weir__spell_name(copy, is_given ? name : ending);
    const char *longer = weir__copy_text(copy, "%s_%s", table->target.name, given);

    for (unsigned attempt = is_given ? 0 : 1; copy->status == WEIR_OK; attempt++) {
        const char *start = attempt == 0 ? given : longer;
        const char *number = attempt < 2 ? "" : weir__copy_text(copy, "_%u", attempt);
        const char *whole = weir__copy_text(
            copy, "%.*s%s", (int)fitting_size(copy, start, strlen(number)), start, number);

        if ((space != WEIR__NEW_NAMES || !weir__has_name(copy, WEIR__OLD_NAMES, scope, whole)) &&
            weir__take_name(copy, space, scope, whole))
            return whole;
    }
    return "";
}

/* The strings lie in the pool. */
static void leave(void *key)
{
    (void)key;
}

void weir__free_names(weir__copy_job *copy)
{
    tdestroy(copy->names, leave);
    copy->names = NULL;
}
