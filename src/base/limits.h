/* How much of the machine the process may use. */
#ifndef PH_BASE_LIMITS_H
#define PH_BASE_LIMITS_H

#include <stddef.h>

/* The machine's memory, or its container's share if that is less. It is looked up once. */
size_t ph_memory_limit(void);
/* The cores that the calling thread may run on, or its container's share if that is less. Threads
 * of one core share its vector units, and count once. */
size_t ph_core_limit(void);

/* The lowest limit on the control groups in `membership`, a file like /proc/self/cgroup, and on
 * those above them. Their folders lie under `mount`. SIZE_MAX for none. */
size_t ph_cgroup_memory_limit(const char *membership, const char *mount);
size_t ph_cgroup_core_limit(const char *membership, const char *mount);

#endif
