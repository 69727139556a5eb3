#ifndef WEIR_ENGINE_CPUS_H
#define WEIR_ENGINE_CPUS_H

/*
 * The tightest CPU quota, rounded up, of the cgroups that the file `membership` lists and of those
 * above them, in the hierarchy at `mount`. UINT_MAX if there is none.
 */
unsigned weir__cgroup_cpus(const char *membership, const char *mount);

#endif
