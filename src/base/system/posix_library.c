#define _GNU_SOURCE /* for dlmopen and the thread's affinity */
#include "base/system.h"

#include <dlfcn.h>
#include <sched.h>

void *ph_library_open(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

void *ph_library_open_apart(const char *name)
{
#ifdef LM_ID_NEWLM
    cpu_set_t allowed, one;
    int processor = sched_getcpu();
    if (processor < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return NULL;
    CPU_ZERO(&one);
    CPU_SET(processor, &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        return NULL;
    void *library = dlmopen(LM_ID_NEWLM, name, RTLD_NOW | RTLD_LOCAL);
    (void)sched_setaffinity(0, sizeof allowed, &allowed);
    return library;
#else
    (void)name;
    return NULL;
#endif
}

void *ph_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

const char *ph_library_failure(void)
{
    return dlerror();
}
