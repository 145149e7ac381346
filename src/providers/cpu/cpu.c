#include "providers/cpu/cpu.h"

const ph_provider *ph_cpu_provider(void)
{
    static const ph_kernel_family *const families[] = {
#define PH_CPU_FAMILY(name) &ph_cpu_##name,
#include "providers/cpu/families.def"
#undef PH_CPU_FAMILY
        NULL};
    static const ph_provider provider = {"cpu", families};
    return &provider;
}
