/* How much memory the process may use. */
#ifndef PH_BASE_MEMORY_LIMIT_H
#define PH_BASE_MEMORY_LIMIT_H

#include <stddef.h>

/* The machine's memory, or its container's share if that is less. It is looked up once. */
size_t ph_memory_limit(void);

/* The lowest limit on the control groups in `membership`, a file like /proc/self/cgroup, and on
 * those above them. Their folders lie under `mount`. SIZE_MAX for none. */
size_t ph_cgroup_memory_limit(const char *membership, const char *mount);

#endif
