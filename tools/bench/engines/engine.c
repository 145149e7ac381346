#include "engine.h"

#include <dlfcn.h>
#include <string.h>

bool open_library(const char *path, void **library)
{
    *library = dlopen(path, RTLD_NOW);
    return *library || fail("%s", dlerror());
}

bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address || fail("%s", dlerror());
}
