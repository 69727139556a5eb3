#include "declared.h"

#include <weir/job.h>

typedef struct step {
    const weir_node *node;
} step;

static weir_status declare(weir_context *context, void *self, weir_schema *schema)
{
    const weir_node *map = ((step *)self)->node;
    weir_status status = WEIR_OK;

    weir_schema_free(schema);
    for (size_t i = 0; i < map->count && status == WEIR_OK; i++) {
        weir_declaration declared = {.name = map->items[i].text, .system = "parquet"};
        status = weir_schema_add(context, schema, map->items[i].key, WEIR_NULL);
        if (status == WEIR_OK)
            status = weir_schema_declare(context, schema, i, &declared);
    }
    schema->closed = schema->settled = true;
    return status;
}

static weir_status show(weir_context *context, void *self, weir_schema *schema)
{
    const char *text = "";

    (void)context;
    for (const weir_schema_column *each = schema->columns; each < schema->columns + schema->count;
         each++)
        text = test_format("%s%s: %s%s\n", text, each->name,
                           each->declared && each->declared->name ? each->declared->name : "?",
                           each->not_null ? " not null" : "");
    test_write(((step *)self)->node->text, text);
    return WEIR_OK;
}

static weir_status pass(weir_context *context, void *self, weir_record **records, size_t count)
{
    (void)context, (void)self, (void)records, (void)count;
    return WEIR_OK;
}

static const weir_option options[] = {
    {"all", WEIR_OPTION_NODE, offsetof(step, node), "", NULL, WEIR_OPTION_MAIN, NULL},
    {0},
};

static const weir_step_type declaring = {
    .about = {.name = "declare", .help = "", .options = options, .size = sizeof(step)},
    .bind = declare,
    .process = pass};
static const weir_step_type showing = {
    .about = {.name = "show", .help = "", .options = options, .size = sizeof(step)},
    .bind = show,
    .process = pass};
static const weir_step_type *const steps[] = {&declaring, &showing, NULL};
static const weir_module module = {.version = WEIR_MODULE_VERSION, .steps = steps};

const char *run_declaring(const char *yaml, int threads)
{
    weir_job *job = weir_job_create();
    weir_error error;

    test_folder();
    weir_job_define_module(job, &module, NULL);
    weir_job_read_text(job, yaml);

    weir_status status = weir_job_run(job, &(weir_job_options){.threads = threads}, &error);
    weir_job_destroy(job);
    return status == WEIR_OK ? "" : test_format("%s", error.message);
}

const char *types_in(const char *path)
{
    const char *fault = run_declaring(
        test_format("source: {parquet: '%s'}\nsteps: [show: types]\ntarget: {jsonl: /dev/null}",
                    path),
        1);

    cr_assert_str_empty(fault, "%s", fault);
    return test_read("types", NULL);
}

const char *records_in(const char *path)
{
    test_result result = test_weir("load", path, "-", "--from=parquet", "--to=jsonl");

    cr_assert_eq(result.status, 0, "%s", result.err);
    return result.out;
}
