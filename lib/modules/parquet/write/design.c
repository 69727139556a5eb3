#include "design.h"

#include <inttypes.h>
#include <stdio.h>

/* Other programs read a wider decimal as a float, or not at all. */
enum { PORTABLE_PRECISION = 38, NANOSECOND_DIGITS = 9 };

static const weir_storage storage = {.second_digits = NANOSECOND_DIGITS,
                                     .offsets = true,
                                     .nan = true,
                                     .max_digits = PQ_MOST_PRECISION,
                                     .max_scale = PQ_MOST_PRECISION,
                                     .system = PQ_SYSTEM};

static const weir_schema_column *given_column(const pq_design *design, const char *name)
{
    ptrdiff_t index = weir_schema_find(&design->given, name);

    return index >= 0 ? &design->given.columns[index] : NULL;
}

weir_status pq_design_open(pq_design *design, const weir_schema *schema, bool *needs_survey)
{
    if ((design->survey = weir_survey_create(storage)) == NULL)
        return WEIR_NO_MEMORY;
    *needs_survey = !schema->settled;
    for (size_t i = 0; i < schema->count; i++)
        *needs_survey |= !weir_survey_knows(design->survey, &schema->columns[i]);
    return weir_schema_copy(&design->given, schema);
}

static const pq_type *numbered_type(const char *prefix, int number, const char *suffix)
{
    char name[32];

    (void)snprintf(name, sizeof name, "%s%d%s", prefix, number, suffix);
    return pq_type_named(name);
}

static const pq_type *integer_type(const weir_declaration *declared)
{
    int bits = 8;

    while (bits < 64 && (declared->bits == 0 || (unsigned)bits < declared->bits))
        bits *= 2;
    return numbered_type(declared->is_unsigned ? "uint" : "int", bits, "");
}

/* Microseconds are what most programs use, and nanoseconds reach only from 1677 to 2262. */
static const pq_type *time_type(const char *prefix, const weir_declaration *declared)
{
    return numbered_type(prefix, declared->scale > 6 ? 9 : declared->scale == 3 ? 3 : 6, ")");
}

static const pq_type *type_for(const weir_declaration *declared)
{
    if (declared->kind == WEIR_KIND_TIME && !declared->zoned)
        return time_type("time(", declared);
    if (declared->kind == WEIR_KIND_UUID)
        return pq_type_named("uuid");
    switch (declared->type) {
    case WEIR_INTEGER:
        return integer_type(declared);
    case WEIR_FLOAT:
        return pq_type_named(declared->bits == 32 ? "float32" : "float64");
    case WEIR_TIMESTAMP:
        return time_type(declared->zoned ? "timestamptz(" : "timestamp(", declared);
    case WEIR_DECIMAL:
        return pq_type_named("decimal");
    case WEIR_BOOLEAN:
        return pq_type_named("boolean");
    case WEIR_DATE:
        return pq_type_named("date");
    case WEIR_JSON:
        return pq_type_named("json");
    case WEIR_BYTES:
        return pq_type_named("binary");
    default:
        return pq_type_named("string");
    }
}

/* A decimal that was found from values gets one of two precisions, so that the files of different
 * days mostly agree. Past those it stays text. */
static pq_node node_for(const weir_finding *finding)
{
    const weir_declaration *declared = &finding->declared;
    pq_node node = {0};

    if (declared->type == WEIR_DECIMAL) {
        int digits = finding->whole_digits + declared->scale;
        bool is_narrow = digits <= PQ_NARROW_PRECISION;
        if (finding->surveyed && digits > PORTABLE_PRECISION)
            return node_for(&(weir_finding){.declared.type = WEIR_TEXT});
        node.scale = declared->scale;
        node.precision = !finding->surveyed ? declared->precision
                         : is_narrow        ? PQ_NARROW_PRECISION
                                            : PORTABLE_PRECISION;
    }
    pq_node_set_type(&node, type_for(declared));
    return node;
}

static bool still_holds(const pq_node *made, const weir_finding *then, const weir_finding *now)
{
    if (!then->surveyed && !now->surveyed)
        return true;

    pq_node node = node_for(now);
    return node.type == made->type && node.precision == made->precision &&
           node.scale == made->scale && then->cause.number == now->cause.number;
}

weir_status pq_design_survey(weir_context *context, pq_design *design, const weir_rows *rows)
{
    const pq_node *root = &design->schema.root;
    weir_status status = weir_survey_add(design->survey, rows);

    for (size_t i = 0; i < root->child_count && status == WEIR_OK; i++) {
        const pq_node *made = &root->children[i];
        weir_finding now = weir_survey_choose(design->survey, i, given_column(design, made->name));
        if (!still_holds(made, &design->findings[i], &now))
            weir_context_guessed_wrong(context);
    }
    return status;
}

static weir_status make_column(weir_context *context, pq_design *design, size_t index,
                               const char *name)
{
    const weir_schema_column *given = given_column(design, name);
    const weir_finding *finding = &design->findings[index];
    pq_node *node = &design->schema.root.children[index];
    weir_status status = WEIR_OK;

    design->findings[index] = weir_survey_choose(design->survey, index, given);
    if (finding->declared.system != NULL && strcmp(finding->declared.system, PQ_SYSTEM) == 0)
        status = pq_type_parse(finding->declared.name, &design->schema.pool, node);
    else
        *node = node_for(finding);
    if (status == WEIR_INVALID)
        return weir_context_fail(context, "column \"%s\": %s is not a Parquet type", name,
                                 finding->declared.name);
    node->is_optional = given == NULL || !given->not_null;
    node->name = weir_context_text(context, name);
    return node->name != NULL ? status : WEIR_NO_MEMORY;
}

static weir_status tell_findings(weir_context *context, const pq_design *design, const char *path)
{
    const pq_node *root = &design->schema.root;
    weir_buffer list = {0};

    for (size_t i = 0; i < root->child_count; i++) {
        const weir_origin *cause = &design->findings[i].cause;
        const char *name = root->children[i].name;
        if (!design->findings[i].surveyed)
            continue;
        weir_buffer_printf(&list, "%s%s ", list.size > 0 ? ", " : "", name);
        pq_type_print(&root->children[i], &list);
        if (cause->line != 0)
            weir_context_note(context,
                              "column \"%s\" holds numbers, but is text because of %s:%" PRIu64,
                              name, cause->file, cause->line);
        else if (cause->number != 0)
            weir_context_note(context,
                              "column \"%s\" holds numbers, but is text because of record %" PRIu64,
                              name, cause->number);
    }

    bool failed = list.failed;
    if (list.size > 0 && !failed)
        weir_context_note(context, "types found for %s: %s", path, list.data);
    weir_buffer_free(&list);
    return failed ? WEIR_NO_MEMORY : WEIR_OK;
}

weir_status pq_design_make(weir_context *context, pq_design *design, const weir_columns *columns,
                           const char *path)
{
    pq_schema *schema = &design->schema;
    weir_status status = weir_survey_join(context, design->survey, columns);

    pq_node_set_type(&schema->root, pq_type_named("struct"));
    schema->root.children = weir_pool_alloc(&schema->pool, columns->count, sizeof(pq_node));
    design->findings = weir_pool_alloc(&schema->pool, columns->count, sizeof *design->findings);
    if (status == WEIR_OK && (schema->root.children == NULL || design->findings == NULL))
        status = WEIR_NO_MEMORY;
    for (size_t i = 0; i < columns->count && status == WEIR_OK; i++)
        status = make_column(context, design, i, columns->names[i].text);
    if (status != WEIR_OK)
        return status;
    schema->root.child_count = columns->count;
    return pq_schema_index(schema) ? tell_findings(context, design, path) : WEIR_NO_MEMORY;
}

weir_status pq_design_advise(weir_context *context, const pq_design *design)
{
    const pq_node *root = &design->schema.root;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < root->child_count && status == WEIR_OK; i++) {
        const char *name = root->children[i].name;
        status = weir_survey_advise(context, design->survey, i, name, given_column(design, name));
    }
    return status;
}

void pq_design_free(pq_design *design)
{
    weir_survey_free(design->survey);
    weir_schema_free(&design->given);
    weir_pool_free(&design->schema.pool);
    *design = (pq_design){0};
}
