/* The limits of Linux's control groups. */
#ifndef PH_BASE_SYSTEM_CGROUP_H
#define PH_BASE_SYSTEM_CGROUP_H

#include <stddef.h>

/* The lowest limit on the control groups in `membership`, a file like /proc/self/cgroup, and on
 * those above them. Their folders lie under `mount`. SIZE_MAX for none. */
size_t ph_cgroup_memory_limit(const char *membership, const char *mount);
size_t ph_cgroup_core_limit(const char *membership, const char *mount);

#endif
