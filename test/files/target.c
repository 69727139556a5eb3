/* A format of a user's own, plugged into the file target. */
#include "support/support.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stddef.h>
#include <weir/job.h>
#include <weir/output.h>

TestSuite(file_target, .timeout = 60);

/* Its header says how many rows follow. */
typedef struct counted {
    weir_file_target file;
    _Atomic uint64_t rows;
} counted;

static weir_status open_counted(weir_context *context, void *self, const weir_schema *schema,
                                unsigned *needs)
{
    *needs |= WEIR_NEEDS_SURVEY;
    return weir_file_target_open(context, self, schema, needs);
}

static weir_status survey(weir_context *context, void *self, const weir_rows *rows)
{
    (void)context;
    ((counted *)self)->rows += rows->count;
    return WEIR_OK;
}

static weir_status begin(weir_context *context, void *self, const weir_columns *columns,
                         weir_buffer *header, weir_buffer *footer)
{
    (void)context, (void)columns, (void)footer;
    weir_buffer_printf(header, "%" PRIu64 " rows", ((counted *)self)->rows);
    return WEIR_OK;
}

static weir_status encode(weir_context *context, void *self, const weir_rows *rows, size_t index,
                          weir_buffer *out)
{
    (void)context, (void)self, (void)rows, (void)index, (void)out;
    return WEIR_OK;
}

static weir_status configure(weir_context *context, void *self)
{
    return weir_file_target_configure(
        context, self, &(weir_file_format){.table = true, .begin = begin, .encode = encode});
}

Test(file_target, a_format_with_a_survey_of_its_own_sees_every_row_before_it_begins)
{
    static const weir_option options[] = {WEIR_FILE_TARGET_OPTIONS, {0}};
    static const weir_target_type type = {.about = {"counted", "", options, sizeof(counted),
                                                    .configure = configure,
                                                    .destroy = weir_file_target_destroy},
                                          .survey = survey,
                                          .open = open_counted,
                                          .begin = weir_file_target_begin,
                                          .encode = weir_file_target_encode,
                                          .write = weir_file_target_write,
                                          .finish = weir_file_target_finish,
                                          .close = weir_file_target_close};
    static const weir_target_type *const targets[] = {&type, NULL};
    weir_job *job = weir_job_create();

    cr_assert_eq(test_shell("{ echo n; seq 1000001 1300000; } >in.csv").status, 0);
    weir_job_define_module(job, &(weir_module){WEIR_MODULE_VERSION, .targets = targets}, NULL);
    weir_job_read_text(job, "source: {csv: in.csv}\ntarget: {counted: out}\n");
    cr_assert_eq(weir_job_run(job, &(weir_job_options){.threads = 2}, NULL), WEIR_OK);
    weir_job_destroy(job);
    cr_assert_str_eq(test_read("out", NULL), "300000 rows");
}
