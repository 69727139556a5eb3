/* The limits that control groups, of version 1 or 2, set on this process. */
#ifndef WEIR_ENGINE_CGROUP_H
#define WEIR_ENGINE_CGROUP_H

#include <stdint.h>

/*
 * The tightest CPU quota, rounded up, of the cgroups that the file `membership` lists and of those
 * above them, in the hierarchy at `mount`. UINT_MAX if there is none.
 */
unsigned weir__cgroup_cpus(const char *membership, const char *mount);

/* Likewise the tightest limit on memory, in bytes. UINT64_MAX if there is none. */
uint64_t weir__cgroup_memory(const char *membership, const char *mount);

#endif
