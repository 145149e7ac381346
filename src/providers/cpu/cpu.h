/* The CPU provider. */
#ifndef PH_PROVIDERS_CPU_CPU_H
#define PH_PROVIDERS_CPU_CPU_H

#include "base/subset.h"
#include "kernel/provider.h"

#define PH_CPU_FAMILY(name) extern const ph_kernel_family ph_cpu_##name;
#include "providers/cpu/families.def"
#undef PH_CPU_FAMILY

const ph_provider *ph_cpu_provider(void);

#endif
