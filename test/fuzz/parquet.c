/* Any bytes as a Parquet file. If they can be read, then a copy that weir writes of them must be
 * readable too. The module is linked in, and built not to check checksums, which would otherwise
 * turn nearly every changed page away. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weir/job.h>
#include <weir/pipeline.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

extern const weir_module weir_module_entry;

static char folder[] = "/tmp/fuzz-parquet-XXXXXX", input[sizeof folder + 8], copy[sizeof input];

static void remove_files(void)
{
    unlink(input);
    unlink(copy);
    rmdir(folder);
}

/* A few bytes can stand for very many rows, so only the first are read. */
static weir_status run(const char *from, const char *format, const char *to, weir_error *error)
{
    static const char *const limits[] = {"max_record", "1MiB", "max_memory", "16MiB", NULL};
    weir_job_options options = {
        .threads = WEIR_INLINE, .overrides = limits, .limited = true, .limit = 300};
    weir_job *job = weir_job_create();

    weir_job_define_module(job, &weir_module_entry, NULL);
    weir_job_add(job, "sources", "parquet", from, NULL);
    weir_job_add(job, "targets", format, to, NULL);

    weir_status status = weir_job_run(job, &options, error);
    weir_job_destroy(job);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    weir_error error;

    if (input[0] == '\0') {
        if (mkdtemp(folder) == NULL || atexit(remove_files) != 0)
            abort();
        snprintf(input, sizeof input, "%s/in", folder);
        snprintf(copy, sizeof copy, "%s/copy", folder);
    }
    FILE *file = fopen(input, "w");
    if (file == NULL || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    unlink(copy);
    if (run(input, "parquet", copy, &error) == WEIR_OK &&
        run(copy, "jsonl", "/dev/null", &error) != WEIR_OK) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    return 0;
}
