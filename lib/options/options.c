#include "options.h"

#include "node.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <weir/value.h>

static bool is_one_of(const char *text, const char *const *words)
{
    for (; *words != NULL; words++)
        if (strcasecmp(text, *words) == 0)
            return true;
    return false;
}

static bool parse_flag(const char *text, bool *flag)
{
    *flag = is_one_of(text, (const char *const[]){"true", "yes", "on", "1", NULL});
    return *flag || is_one_of(text, (const char *const[]){"false", "no", "off", "0", NULL});
}

static bool parse_count(const char *text, uint64_t *count)
{
    static const char *const units[] = {"", "KiB", "MiB", "GiB", "TiB"};
    const char *at = text;

    for (*count = 0; (*at >= '0' && *at <= '9') || (*at == '_' && at > text); at++)
        if (*at != '_' && (__builtin_mul_overflow(*count, 10, count) ||
                           __builtin_add_overflow(*count, *at - '0', count)))
            return false;
    if (at == text)
        return false;
    at += strspn(at, " ");
    for (unsigned i = 0; i < sizeof units / sizeof *units; i++)
        if (strcasecmp(at, units[i]) == 0)
            return !__builtin_mul_overflow(*count, UINT64_C(1) << (10 * i), count);
    return false;
}

/* Not strtod(), which follows the calling program's locale. */
static bool parse_number(const char *text, double *number)
{
    weir_value value = weir_value_text(text, strlen(text));
    weir_buffer scratch = {0};
    weir_status status = weir_value_convert(&value, WEIR_FLOAT, NULL, &scratch, NULL);
    weir_buffer_free(&scratch);
    if (status != WEIR_OK || value.type != WEIR_FLOAT || !__builtin_isfinite(value.real))
        return false;
    *number = value.real;
    return true;
}

static weir_status refuse_value(const weir_option *option, const weir_node *node,
                                const char *wanted, weir_error *error)
{
    if (node->kind != WEIR_NODE_TEXT)
        return weir_node_refuse(node, error, "%s must be %s, not %s%s", option->name, wanted,
                                weir__node_kind_name(node),
                                option->kind == WEIR_OPTION_TEXT
                                    ? "; put quotes around text that has ': ' or starts with { or ["
                                    : "");
    if (option->flags & WEIR_OPTION_SECRET)
        return weir_node_refuse(node, error, "%s must be %s", option->name, wanted);
    return weir_node_refuse(node, error, "%s must be %s, not \"%.200s\"", option->name, wanted,
                            node->text);
}

static weir_status read_choice(const weir_option *option, const weir_node *node, int *choice,
                               weir_error *error)
{
    weir_error wanted = {.message = "one of"};

    for (int i = 0; option->choices[i] != NULL; i++) {
        if (node->kind == WEIR_NODE_TEXT && strcasecmp(node->text, option->choices[i]) == 0) {
            *choice = i;
            return WEIR_OK;
        }
        weir_error_set(&wanted, WEIR_INVALID, "%s%s %s", wanted.message, i > 0 ? "," : "",
                       option->choices[i]);
    }
    return refuse_value(option, node, wanted.message, error);
}

static weir_status read_texts(const weir_option *option, const weir_node *node, weir_texts *texts,
                              weir_error *error)
{
    if (node->kind == WEIR_NODE_MAP)
        return refuse_value(option, node, "text or a list of texts", error);
    *texts = node->kind == WEIR_NODE_TEXT ? (weir_texts){node, 1}
                                          : (weir_texts){node->items, node->count};
    for (size_t i = 0; i < texts->count; i++)
        if (texts->items[i].kind != WEIR_NODE_TEXT)
            return weir_node_refuse(&texts->items[i], error,
                                    "each entry of %s must be text, not %s; put quotes around it, "
                                    "or start it with | on a line of its own",
                                    option->name, weir__node_kind_name(&texts->items[i]));
    return WEIR_OK;
}

weir_status weir__option_read(const weir_option *option, const weir_node *node, void *fields,
                              weir_error *error)
{
    void *field = (char *)fields + option->offset;
    bool is_text = node->kind == WEIR_NODE_TEXT;

    switch (option->kind) {
    case WEIR_OPTION_TEXT:
        if (!is_text)
            return refuse_value(option, node, "text", error);
        *(const char **)field = node->text;
        return WEIR_OK;
    case WEIR_OPTION_FLAG:
        if (!is_text || !parse_flag(node->text, field))
            return refuse_value(option, node, "true or false", error);
        return WEIR_OK;
    case WEIR_OPTION_COUNT:
        if (!is_text || !parse_count(node->text, field))
            return refuse_value(option, node, "a whole number such as 0, 500 or 64MiB", error);
        return WEIR_OK;
    case WEIR_OPTION_NUMBER:
        if (!is_text || !parse_number(node->text, field))
            return refuse_value(option, node, "a number", error);
        return WEIR_OK;
    case WEIR_OPTION_CHOICE:
        return read_choice(option, node, field, error);
    case WEIR_OPTION_TEXTS:
        return read_texts(option, node, field, error);
    case WEIR_OPTION_NODE:
        *(const weir_node **)field = node;
        return WEIR_OK;
    }
    return weir_node_refuse(node, error, "the option %s is of no known kind", option->name);
}

const weir_option *weir_option_find(const weir_option *table, const char *name)
{
    for (const weir_option *option = table; option != NULL && option->name != NULL; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

const weir_option *weir__option_for_whole(const weir_option *table, const weir_node *node)
{
    if (weir__node_is_blank(node))
        return NULL;
    for (const weir_option *option = table; option != NULL && option->name != NULL; option++) {
        if (!(option->flags & WEIR_OPTION_MAIN))
            continue;
        if (node->kind != WEIR_NODE_MAP)
            return option;
        /* A map cannot be the value of a plain option, so there it is the long form. */
        bool alone = option == table && option[1].name == NULL;
        return alone && option->kind == WEIR_OPTION_NODE ? option : NULL;
    }
    return NULL;
}

void weir__options_offer(const weir_option *table, weir_nearest *nearest)
{
    for (const weir_option *option = table; option != NULL && option->name != NULL; option++)
        weir_nearest_offer(nearest, option->name);
}

static weir_status check_keys(const weir_option *table, const weir_node *node, weir_error *error)
{
    if (weir__node_is_blank(node))
        return WEIR_OK;
    if (node->kind != WEIR_NODE_MAP)
        return weir_node_refuse(node, error, "%s must be a map of options, not %s",
                                node->key != NULL ? node->key : "this", weir__node_kind_name(node));
    for (size_t i = 0; i < node->count; i++) {
        if (weir_option_find(table, node->items[i].key) != NULL)
            continue;
        weir_nearest nearest = {.wanted = node->items[i].key};
        weir__options_offer(table, &nearest);
        return weir__node_refuse_unknown(&node->items[i], error, "option", &nearest);
    }
    return WEIR_OK;
}

static weir_status read_absent(const weir_option *option, const weir_node *owner, void *fields,
                               weir_error *error)
{
    if (option->flags & WEIR_OPTION_REQUIRED)
        return weir_node_refuse(owner, error, "%s needs the option \"%s\": %s",
                                owner != NULL && owner->key != NULL ? owner->key : "this",
                                option->name, option->help != NULL ? option->help : "");
    /* These two kinds point at their node, and a default has none that would last. */
    if (option->initial == NULL || option->kind == WEIR_OPTION_TEXTS ||
        option->kind == WEIR_OPTION_NODE)
        return WEIR_OK;
    return weir__option_read(option, &(weir_node){.text = option->initial}, fields, error);
}

weir_status weir_options_read(const weir_option *table, const weir_node *node, void *fields,
                              weir_error *error)
{
    const weir_option *whole = weir__option_for_whole(table, node);
    weir_status status = whole != NULL ? WEIR_OK : check_keys(table, node, error);

    for (const weir_option *option = table;
         status == WEIR_OK && option != NULL && option->name != NULL; option++) {
        const weir_node *given = whole == NULL     ? weir_node_get(node, option->name)
                                 : option == whole ? node
                                                   : NULL;
        if (given == NULL)
            status = read_absent(option, node, fields, error);
        else if (weir__node_is_blank(given))
            status = weir_node_refuse(given, error,
                                      "%s has no value; put quotes around one that is empty or "
                                      "starts with # or !",
                                      option->name);
        else
            status = weir__option_read(option, given, fields, error);
    }
    return status;
}
