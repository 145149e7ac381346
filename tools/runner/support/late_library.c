#include "support/late_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool find_functions(const late_library *library)
{
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return fail("%s", dlerror());
    for (size_t i = 0; library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function)
            return fail("%s has no %s", library->file, library->names[i]);
        memcpy((char *)library->functions + i * sizeof function, &function, sizeof function);
    }
    return true;
}

bool load_library(late_library *library)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool is_loaded = library->is_loaded = library->is_loaded || find_functions(library);
    pthread_mutex_unlock(&lock);
    return is_loaded;
}
