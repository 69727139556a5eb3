#include "cpus.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static unsigned quota_of(const char *folder, bool is_version_2)
{
    long long quota = 0, period = 0;

    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", &quota, &period);
    if (quota > 0 && !is_version_2)
        read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
    if (quota <= 0 || period <= 0 || quota / period >= UINT_MAX)
        return UINT_MAX;
    return (unsigned)((quota - 1) / period + 1);
}

/* Neither "cpuset" nor "cpuacct" has a quota, and looking for one would slow every weir_init(). */
static bool lists_cpu(const char *controllers)
{
    for (const char *at = controllers; (at = strstr(at, "cpu")) != NULL; at++)
        if (strcspn(at, ",") == strlen("cpu"))
            return true;
    return false;
}

/* A line is "number:controllers:path". Version 2 has no controllers there, and no subfolder. */
static unsigned quota_of_line(char *line, const char *mount)
{
    char folder[PATH_MAX];
    unsigned cpus = UINT_MAX;

    (void)strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (line == NULL || (*controllers != '\0' && !lists_cpu(controllers)))
        return cpus;
    (void)snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, strsep(&line, "\n"));

    for (char *end = strchr(folder, '\0'); end != NULL && end >= folder + strlen(mount);
         end = strrchr(folder, '/')) {
        *end = '\0';
        unsigned quota = quota_of(folder, *controllers == '\0');
        cpus = quota < cpus ? quota : cpus;
    }
    return cpus;
}

unsigned weir__cgroup_cpus(const char *membership, const char *mount)
{
    FILE *file = fopen(membership, "re");
    char line[PATH_MAX / 2];
    unsigned cpus = UINT_MAX;

    if (file == NULL)
        return cpus;
    while (fgets(line, sizeof line, file) != NULL) {
        unsigned quota = quota_of_line(line, mount);
        cpus = quota < cpus ? quota : cpus;
    }
    (void)fclose(file);
    return cpus;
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
