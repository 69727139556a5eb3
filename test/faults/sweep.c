#include "sweep.h"

#include "picture.h"
#include "requests.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <weir/job.h>

enum { SAMPLE = 16, ROWS = 40, MOST_OLD_FILES = 4 };

typedef struct old_file {
    const char *path, *bytes;
    size_t size;
} old_file;

typedef struct sweeper {
    swept_job job;
    old_file old[MOST_OLD_FILES];
    size_t old_count, descriptors;
    picture before, after;
    weir_job_counts counts;
    test_random random;
    bool all;
    long failures;
} sweeper;

typedef struct ending {
    weir_status status;
    weir_error error;
    weir_job_counts counts;
} ending;

static void write_inputs(void)
{
    const char *csv = "id,kind,price,day,tags\n", *lines = "";

    for (int i = 0; i < ROWS; i++) {
        csv = test_format("%s%d,%c,%d.50,2024-01-%02d,\"a, \"\"b%d\"\"\"\n", csv, i, 'a' + i % 3, i,
                          1 + i % 28, i);
        lines = test_format("%s{\"id\":%d,\"k%d\":\"\\u00e9\",\"n\":{\"a\":[%d,1e400]}}\n", lines,
                            i, i / 15, i);
    }
    test_write("in.csv", csv);
    test_write("in.jsonl", lines);
    test_write("in.json", "{\"skip\": [1], \"rows\": [{\"a\": 1}, {\"b\": [2, {}]}]}");
    cr_assert_eq(test_shell("gzip -k in.csv && mkdir out").status, 0);
}

static size_t open_descriptors(void)
{
    DIR *listing = opendir("/proc/self/fd");
    size_t count = 0;

    cr_assert(listing != NULL);
    while (readdir(listing) != NULL)
        count++;
    closedir(listing);
    return count;
}

static void ignore(const weir_instance *from, weir_log_level level, const char *message, void *arg)
{
    (void)from, (void)level, (void)message, (void)arg;
}

static ending run(const sweeper *self, int threads)
{
    weir_job_options options = {.threads = threads, .logger = ignore};
    weir_job *job = weir_job_create();
    ending end = {0};

    if (self->job.reports) {
        options.stats_path = "out/timed.json";
        options.trace_path = "out/timed.trace";
        options.report_path = "out/timed.html";
    }
    weir_job_read_file(job, "job.yaml");
    weir_execution *execution = weir_execution_create(job, &options);
    end.status = weir_execution_run(execution, &end.error);
    if (end.status == WEIR_OK)
        end.counts = weir_execution_progress(execution).counts;
    weir_execution_destroy(execution);
    weir_job_destroy(job);
    return end;
}

static picture observe(const sweeper *self)
{
    if (self->job.observe != NULL)
        self->job.observe();
    return picture_take();
}

static void restore(const sweeper *self)
{
    if (self->job.reset != NULL)
        self->job.reset();
    picture_wipe();
    for (size_t i = 0; i < self->old_count; i++)
        test_write_bytes(self->old[i].path, self->old[i].bytes, self->old[i].size);
}

static bool names_the_cause(const char *message)
{
    static const char *const causes[] = {"memory",         "Input/output error", "a thread",
                                         "File too large", "disk I/O error",     "may be full"};

    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (strstr(message, causes[i]) != NULL)
            return true;
    return false;
}

static bool blames_the_job(const ending *end)
{
    return end->status == WEIR_INVALID && strstr(end->error.message, "read the job file") == NULL;
}

static void check_file(const sweeper *self, const picture *now, const char *path, const ending *end,
                       const char *fault)
{
    uint64_t content = picture_content(now, path);
    bool is_old = content == picture_content(&self->before, path);
    bool is_new = content == picture_content(&self->after, path);
    bool may_be_new = self->job.keeps_early || strstr(end->error.message, " kept") != NULL;
    bool tells_of_failure = strstr(path, "rejects") != NULL || strstr(path, "timed") != NULL;

    if (end->status == WEIR_OK)
        cr_expect(is_new, "%s: the run succeeded, but %s is wrong", fault, path);
    else
        cr_expect(is_old || (is_new && may_be_new) || tells_of_failure, "%s: %s is %s after: %s",
                  fault, path, is_new ? "new" : "spoilt", end->error.message);
}

static void check(sweeper *self, const ending *end, const char *fault)
{
    const picture now = observe(self), *const lists[] = {&now, &self->before, &self->after};

    for (size_t list = 0; list < 3; list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (list == 0 || picture_content(&now, lists[list]->files[i].path) == 0)
                check_file(self, &now, lists[list]->files[i].path, end, fault);
    if (end->status == WEIR_OK)
        cr_expect(memcmp(&end->counts, &self->counts, sizeof self->counts) == 0,
                  "%s: the counts are wrong", fault);
    else
        cr_expect(names_the_cause(end->error.message) && !blames_the_job(end), "%s: status %d: %s",
                  fault, end->status, end->error.message);

    size_t descriptors = open_descriptors();
    cr_expect_eq(descriptors, self->descriptors, "%s: a file was left open: %s", fault,
                 end->error.message);
    self->descriptors = descriptors;
    self->failures += end->status != WEIR_OK;
    restore(self);
}

/* Returns how many requests the run made. */
static long fail_request(sweeper *self, int threads, long number, bool lasting)
{
    faults_arm(number, lasting);
    ending end = run(self, threads);
    long requests = faults_requests();
    bool happened = faults_disarm();

    /* The file would look right, and yet might not be on the disk. */
    cr_expect(strcmp(faults_struck(), "fsync") != 0 || end.status != WEIR_OK,
              "request %ld: a failed fsync was passed over", number);
    cr_assert(happened || end.status == WEIR_OK, "%s", end.error.message);
    check(self, &end,
          test_format("request %ld%s, threads %d", number, lasting ? " and on" : "", threads));
    return requests;
}

static void fail_requests(sweeper *self, int threads, bool lasting)
{
    long count = fail_request(self, threads, LONG_MAX, false);
    long step = self->all || count <= 2 * SAMPLE ? 1 : 1 + count / SAMPLE;

    for (long first = 1; first <= count; first += step)
        fail_request(self, threads, first + (long)test_random_below(&self->random, (uint64_t)step),
                     lasting);
}

/* The kernel refuses these writes, whichever library makes them, as it would on a full disk. */
static void limit_file_size(sweeper *self)
{
    struct rlimit usual;

    signal(SIGXFSZ, SIG_IGN);
    cr_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    for (rlim_t size = 0, fits = false; !fits; size += 1 + (self->all ? size / 8 : size * 7)) {
        cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, usual.rlim_max}) == 0);
        ending end = run(self, 2);
        cr_assert(setrlimit(RLIMIT_FSIZE, &usual) == 0);
        check(self, &end, test_format("files of %zu bytes", (size_t)size));
        fits = end.status == WEIR_OK;
        cr_assert(fits || size < 1 << 24, "%s", end.error.message);
    }
}

static void prepare(sweeper *self)
{
    write_inputs();
    test_write("job.yaml", self->job.yaml);
    if (self->job.before != NULL)
        cr_assert_eq(test_shell(self->job.before).status, 0);
    if (self->job.reset != NULL)
        self->job.reset();
    self->before = observe(self);
    for (size_t i = 1; i < self->before.count; i++) {
        cr_assert_lt(self->old_count, MOST_OLD_FILES);
        old_file *old = &self->old[self->old_count++];
        old->path = self->before.files[i].path;
        old->bytes = test_read(old->path, &old->size);
    }

    ending end = run(self, 2);
    cr_assert(end.status == WEIR_OK && end.counts.written > 0, "%s", end.error.message);
    self->counts = end.counts;
    self->after = observe(self);
    self->descriptors = open_descriptors();
    restore(self);
}

void sweep(swept_job job)
{
    const char *extent = getenv("WEIR_FAULTS"), *seed = getenv("WEIR_SEED");
    sweeper self = {.job = job,
                    .all = extent != NULL && strcmp(extent, "all") == 0,
                    .random = {seed != NULL ? strtoull(seed, NULL, 10) : 1}};

    faults_include_sqlite();
    prepare(&self);
    fail_requests(&self, WEIR_INLINE, false);
    fail_requests(&self, 2, true);
    faults_spare_memory(true);
    fail_requests(&self, 2, false);
    limit_file_size(&self);
    cr_assert_gt(self.failures, SAMPLE, "only %ld runs failed", self.failures);
}
