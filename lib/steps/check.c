#include "column_list.h"
#include "steps.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>
#include <weir/expression.h>
#include <weir/pattern.h>

typedef enum rule_kind { REQUIRED, PATTERN, MINIMUM, MAXIMUM, ONE_OF, EXPRESSION } rule_kind;

typedef struct rule {
    rule_kind kind;
    const weir_node *node; /* what the rule asks for */
    weir_column column;
    weir_pattern *pattern;
    weir_value bound;
    weir_buffer bound_bytes;
    weir_spelling marks; /* of the text that it is compared with */
    weir_expression *expression;
} rule;

typedef struct check {
    const weir_node *required, *patterns, *ranges, *minima, *maxima, *choices, *expressions;
    rule *rules;
    size_t count;
} check;

typedef struct worker {
    weir_match *match;
    weir_buffer scratch;
} worker;

/* Reading the rules. */

typedef weir_status rule_reader(weir_context *context, check *self, const char *column,
                                const weir_node *node);

static rule *add_rule(check *self, rule_kind kind, const char *column, const weir_node *node)
{
    rule *rules = reallocarray(self->rules, self->count + 1, sizeof *rules);

    if (rules == NULL)
        return NULL;
    self->rules = rules;
    rules[self->count] = (rule){.kind = kind, .node = node, .column.name = column};
    return &rules[self->count++];
}

static weir_status read_pattern(weir_context *context, check *self, const char *column,
                                const weir_node *node)
{
    weir_error cause;

    if (node->kind != WEIR_NODE_TEXT)
        return weir_node_refuse(node, weir_context_error(context), "put the pattern in quotes");
    rule *added = add_rule(self, PATTERN, column, node);
    if (added == NULL)
        return WEIR_NO_MEMORY;
    weir_status status =
        weir_pattern_compile(node->text, WEIR_PATTERN_WHOLE, &added->pattern, &cause);
    if (status == WEIR_INVALID)
        return weir_node_refuse(node, weir_context_error(context), "bad pattern: %s",
                                cause.message);
    return status;
}

static bool is_open_end(const weir_node *node)
{
    return node->kind == WEIR_NODE_TEXT &&
           (strcmp(node->text, "~") == 0 || strcmp(node->text, "null") == 0);
}

static weir_status read_bound(weir_context *context, check *self, rule_kind kind,
                              const char *column, const weir_node *node)
{
    static const weir_value_type types[] = {WEIR_DECIMAL, WEIR_TIMESTAMP};

    if (node == NULL || is_open_end(node))
        return WEIR_OK;
    rule *added = add_rule(self, kind, column, node);
    if (added == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; node->kind == WEIR_NODE_TEXT && i < sizeof types / sizeof *types; i++) {
        added->bound = weir_value_text(node->text, strlen(node->text));
        weir_status status =
            weir_value_convert(&added->bound, types[i], NULL, &added->bound_bytes, NULL);
        if (status == WEIR_NO_MEMORY || (status == WEIR_OK && added->bound.type != WEIR_NULL))
            return status;
    }
    return weir_node_refuse(node, weir_context_error(context),
                            "the ends of a range must be numbers, dates or timestamps");
}

static weir_status read_minimum(weir_context *context, check *self, const char *column,
                                const weir_node *node)
{
    return read_bound(context, self, MINIMUM, column, node);
}

static weir_status read_maximum(weir_context *context, check *self, const char *column,
                                const weir_node *node)
{
    return read_bound(context, self, MAXIMUM, column, node);
}

static weir_status read_range(weir_context *context, check *self, const char *column,
                              const weir_node *node)
{
    static const weir_option ends_options[] = {
        {"min", WEIR_OPTION_NODE, 0, "", NULL, 0, NULL},
        {"max", WEIR_OPTION_NODE, sizeof(weir_node *), "", NULL, 0, NULL},
        {0},
    };
    const weir_node *ends[2] = {NULL, NULL};
    weir_status status = WEIR_OK;

    if (node->kind == WEIR_NODE_MAP) {
        status = weir_options_read(ends_options, node, ends, weir_context_error(context));
    } else if (node->kind == WEIR_NODE_LIST && node->count == 2) {
        ends[0] = &node->items[0];
        ends[1] = &node->items[1];
    } else {
        return weir_node_refuse(node, weir_context_error(context),
                                "a range is [least, greatest], or has a min, a max or both");
    }
    if (status == WEIR_OK)
        status = read_bound(context, self, MINIMUM, column, ends[0]);
    return status == WEIR_OK ? read_bound(context, self, MAXIMUM, column, ends[1]) : status;
}

static weir_status read_choices(weir_context *context, check *self, const char *column,
                                const weir_node *node)
{
    weir_texts choices = weir__items_of(node);

    for (size_t i = 0; i < choices.count; i++)
        if (choices.items[i].kind != WEIR_NODE_TEXT)
            return weir_node_refuse(node, weir_context_error(context), "expected a list of values");
    return add_rule(self, ONE_OF, column, node) != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status read_required(weir_context *context, check *self, const char *column,
                                 const weir_node *node)
{
    static const weir_option flag_options[] = {
        {"required", WEIR_OPTION_FLAG, 0, "", NULL, WEIR_OPTION_MAIN, NULL},
        {0},
    };
    bool required = false;
    weir_status status =
        weir_options_read(flag_options, node, &required, weir_context_error(context));

    if (status != WEIR_OK || !required)
        return status;
    return add_rule(self, REQUIRED, column, node) != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

/* Takes a map from columns to rules, or a list of such. A required column is also just named. */
static weir_status read_each(weir_context *context, check *self, const weir_node *node,
                             rule_reader *read_rule)
{
    weir_status status = WEIR_OK;

    if (node == NULL)
        return WEIR_OK;
    if (node->kind == WEIR_NODE_TEXT && read_rule == read_required)
        return add_rule(self, REQUIRED, node->text, node) != NULL ? WEIR_OK : WEIR_NO_MEMORY;
    if (node->kind == WEIR_NODE_TEXT)
        return weir_node_refuse(node, weir_context_error(context),
                                "say which column this rule is for, as in range: {age: [0, 120]}");
    for (size_t i = 0; status == WEIR_OK && i < node->count; i++) {
        const weir_node *item = &node->items[i];
        status = node->kind == WEIR_NODE_LIST ? read_each(context, self, item, read_rule)
                                              : read_rule(context, self, item->key, item);
    }
    return status;
}

static weir_status configure(weir_context *context, void *arg)
{
    check *self = arg;
    weir_texts expressions = weir__items_of(self->expressions);
    weir_status status = read_each(context, self, self->required, read_required);

    if (status == WEIR_OK)
        status = read_each(context, self, self->patterns, read_pattern);
    if (status == WEIR_OK)
        status = read_each(context, self, self->ranges, read_range);
    if (status == WEIR_OK)
        status = read_each(context, self, self->minima, read_minimum);
    if (status == WEIR_OK)
        status = read_each(context, self, self->maxima, read_maximum);
    if (status == WEIR_OK)
        status = read_each(context, self, self->choices, read_choices);
    for (size_t i = 0; status == WEIR_OK && i < expressions.count; i++) {
        rule *added = add_rule(self, EXPRESSION, NULL, &expressions.items[i]);
        status = added == NULL ? WEIR_NO_MEMORY
                               : weir_expression_compile(context, added->node, &added->expression);
    }
    if (status == WEIR_OK && self->count == 0)
        return weir_node_refuse(
            weir_context_node(context), weir_context_error(context),
            "check needs a rule: required, pattern, range, one_of or expression");
    return status;
}

static void destroy(void *arg)
{
    check *self = arg;

    for (size_t i = 0; i < self->count; i++) {
        weir_pattern_free(self->rules[i].pattern);
        weir_buffer_free(&self->rules[i].bound_bytes);
        weir_expression_free(self->rules[i].expression);
    }
    free(self->rules);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    check *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->count; i++) {
        rule *at = &self->rules[i];
        if (at->kind != EXPRESSION)
            at->marks = weir__marks_in(schema, at->column.name);
        status = at->kind == EXPRESSION
                     ? weir_expression_bind(context, at->expression, schema, NULL)
                     : weir_schema_require(context, schema, at->node, at->column.name, NULL);
    }
    return status;
}

/* Applying them. Each of these says what is wrong with a value, or gives NULL. */

static const char *try_pattern(const rule *at, const weir_value *value, worker *mine)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);
    weir_status outcome = weir_pattern_match(at->pattern, text, size, mine->match, NULL);

    mine->scratch.failed |= outcome == WEIR_NO_MEMORY;
    if (outcome == WEIR_OK)
        return NULL;
    return outcome == WEIR_NOT_FOUND ? "does not match " : "is too hard to match with ";
}

static const char *try_bound(const rule *at, weir_value value, worker *mine)
{
    int order = 0;

    if ((value.type == WEIR_TEXT &&
         weir_value_convert(&value, at->bound.type, &at->marks, &mine->scratch, NULL) != WEIR_OK) ||
        !weir_value_compare(&value, &at->bound, &order))
        return at->bound.type == WEIR_DECIMAL ? "is not a number, to compare with "
                                              : "is not a date, to compare with ";
    if (at->kind == MINIMUM)
        return order < 0 ? "is below " : NULL;
    return order > 0 ? "is above " : NULL;
}

static const char *try_choices(const rule *at, const weir_value *value, worker *mine)
{
    weir_texts choices = weir__items_of(at->node);
    weir_value_type type = value->type == WEIR_INTEGER ? WEIR_DECIMAL : value->type;

    for (size_t i = 0; i < choices.count; i++) {
        weir_value choice = weir_value_text(choices.items[i].text, strlen(choices.items[i].text));
        int order = 0;
        if ((type == WEIR_TEXT ||
             weir_value_convert(&choice, type, NULL, &mine->scratch, NULL) == WEIR_OK) &&
            weir_value_compare(value, &choice, &order) && order == 0)
            return NULL;
    }
    return "is not one of ";
}

static weir_status reject(weir_context *context, weir_record *record, const rule *at,
                          const weir_value *value, const char *fault, weir_buffer *reason)
{
    weir_texts wanted = weir__items_of(at->node);

    reason->size = 0;
    weir__value_quote(value, reason);
    weir_buffer_printf(reason, " %s", fault);
    for (size_t i = 0; i < wanted.count && reason->size < WEIR_MESSAGE_SIZE; i++)
        weir_buffer_printf(reason, "%s%s", i > 0 ? ", " : "", wanted.items[i].text);
    if (reason->failed)
        return WEIR_NO_MEMORY;
    return weir_record_reject(context, record, "column \"%s\": %s", at->column.name, reason->data);
}

static weir_status apply(weir_context *context, rule *at, weir_record *record, bool *holds)
{
    worker *mine = weir_context_worker(context);

    if (at->kind == EXPRESSION) {
        weir_status status = weir_expression_test(context, at->expression, record, holds);
        return status != WEIR_OK || *holds
                   ? status
                   : weir_record_reject(context, record, "%s does not hold", at->node->text);
    }
    const weir_value *value = weir_record_get(record, &at->column);
    bool blank = value == NULL || weir__is_blank(value);
    if (blank || at->kind == REQUIRED) {
        *holds = !blank || at->kind != REQUIRED;
        return *holds ? WEIR_OK
                      : weir_record_reject(context, record, "column \"%s\" is required",
                                           at->column.name);
    }
    const char *fault = at->kind == PATTERN  ? try_pattern(at, value, mine)
                        : at->kind == ONE_OF ? try_choices(at, value, mine)
                                             : try_bound(at, *value, mine);
    *holds = fault == NULL;
    return *holds ? WEIR_OK : reject(context, record, at, value, fault, &mine->scratch);
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    check *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count; i++) {
        bool holds = true;
        for (size_t j = 0; status == WEIR_OK && holds && j < self->count; j++)
            status = apply(context, &self->rules[j], records[i], &holds);
    }
    return status;
}

static void close_worker(void *self, void *arg)
{
    worker *mine = arg;

    (void)self;
    weir_match_free(mine->match);
    weir_buffer_free(&mine->scratch);
    free(mine);
}

static weir_status open_worker(weir_context *context, void *self, void **opened)
{
    worker *mine = calloc(1, sizeof *mine);

    (void)context, (void)self;
    if (mine == NULL || (mine->match = weir_match_create(1)) == NULL) {
        free(mine);
        return WEIR_NO_MEMORY;
    }
    *opened = mine;
    return WEIR_OK;
}

#define RULE(name, field, help)                                                                 \
    {                                                                                           \
        name, WEIR_OPTION_NODE, offsetof(check, field), help, NULL, WEIR_OPTION_BY_COLUMN, NULL \
    }

static const weir_option options[] = {
    RULE("required", required, "the columns that must have a value"),
    RULE("pattern", patterns,
         "a map from columns to regular expressions that the whole value must match"),
    RULE("range", ranges, "a map from columns to [least, greatest], or to {min, max}"),
    RULE("min", minima, "a map from columns to the least value allowed"),
    RULE("max", maxima, "a map from columns to the greatest value allowed"),
    RULE("one_of", choices, "a map from columns to lists of the values allowed"),
    {"expression", WEIR_OPTION_NODE, offsetof(check, expressions),
     "Lua that must be true, or a list of such", NULL, WEIR_OPTION_MAIN | WEIR_OPTION_CODE, NULL},
    {0},
};

const weir_step_type weir__check_step = {
    .about = {.name = "check",
              .help = "rejects records that break a rule",
              .options = options,
              .size = sizeof(check),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy,
              .worker_open = open_worker,
              .worker_close = close_worker},
    .flags = WEIR_STEP_NAMES_COLUMNS,
    .bind = bind,
    .process = process,
};
