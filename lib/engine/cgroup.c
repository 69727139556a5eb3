#include "cgroup.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <weir/pipeline.h>

/* Reads up to two numbers; one that is missing, or is "max", is 0. */
static void read_numbers(const char *folder, const char *name, long long *first, long long *second)
{
    char text[PATH_MAX + NAME_MAX];

    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (file == NULL)
        return;
    if (fgets(text, sizeof text, file) != NULL) {
        char *rest = NULL;
        *first = strtoll(text, &rest, 10);
        if (second != NULL)
            *second = strtoll(rest, NULL, 10);
    }
    (void)fclose(file);
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* One cgroup's limit, or UINT64_MAX. */
typedef uint64_t limit_reader(const char *folder, bool is_version_2);

static uint64_t cpus_of(const char *folder, bool is_version_2)
{
    long long quota = 0, period = 0;

    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", &quota, &period);
    if (quota > 0 && !is_version_2)
        read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
    return quota > 0 && period > 0 ? (uint64_t)((quota - 1) / period + 1) : UINT64_MAX;
}

/* Past memory.high a process is not killed, but it is slowed almost to a stop. */
static uint64_t memory_of(const char *folder, bool is_version_2)
{
    long long most = 0, high = 0;

    read_numbers(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes", &most, NULL);
    if (is_version_2)
        read_numbers(folder, "memory.high", &high, NULL);
    return least(most > 0 ? (uint64_t)most : UINT64_MAX, high > 0 ? (uint64_t)high : UINT64_MAX);
}

/* Neither "cpuset" nor "cpuacct" has a quota, and looking for one would slow every weir_init(). */
static bool lists(const char *controllers, const char *wanted)
{
    for (const char *at = controllers; (at = strstr(at, wanted)) != NULL; at++)
        if (strcspn(at, ",") == strlen(wanted))
            return true;
    return false;
}

/* A line is "number:controllers:path". Version 2 has no controllers there, and no subfolder. */
static uint64_t limit_of_line(char *line, const char *mount, const char *controller,
                              limit_reader *limit_of)
{
    char folder[PATH_MAX];
    uint64_t limit = UINT64_MAX;

    (void)strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (line == NULL || (*controllers != '\0' && !lists(controllers, controller)))
        return limit;
    (void)snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, strsep(&line, "\n"));

    for (char *end = strchr(folder, '\0'); end != NULL && end >= folder + strlen(mount);
         end = strrchr(folder, '/')) {
        *end = '\0';
        limit = least(limit, limit_of(folder, *controllers == '\0'));
    }
    return limit;
}

static uint64_t tightest(const char *membership, const char *mount, const char *controller,
                         limit_reader *limit_of)
{
    FILE *file = fopen(membership, "re");
    char line[PATH_MAX / 2];
    uint64_t limit = UINT64_MAX;

    if (file == NULL)
        return limit;
    while (fgets(line, sizeof line, file) != NULL)
        limit = least(limit, limit_of_line(line, mount, controller, limit_of));
    (void)fclose(file);
    return limit;
}

unsigned weir__cgroup_cpus(const char *membership, const char *mount)
{
    return (unsigned)least(tightest(membership, mount, "cpu", cpus_of), UINT_MAX);
}

uint64_t weir__cgroup_memory(const char *membership, const char *mount)
{
    return tightest(membership, mount, "memory", memory_of);
}

unsigned weir_cpu_count(void)
{
    cpu_set_t allowed[WEIR_MAX_THREADS / CPU_SETSIZE];
    unsigned quota = weir__cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");

    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return 1;
    unsigned cpus = (unsigned)CPU_COUNT_S(sizeof allowed, allowed);
    return quota < cpus ? quota : cpus;
}

uint64_t weir_memory_size(void)
{
    uint64_t size = weir__cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup");
    long pages = sysconf(_SC_PHYS_PAGES);
    struct rlimit limit;

    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        size = least(size, limit.rlim_cur);
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        size = least(size, limit.rlim_cur);
    return pages > 0 ? least(size, (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE)) : size;
}
