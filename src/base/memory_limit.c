#include "base/memory_limit.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* A group with no limit has no such file, or the word "max" in it. */
static size_t read_limit(const char *path)
{
    char text[32], *end = text;
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    unsigned long long bytes = fgets(text, sizeof text, file) ? strtoull(text, &end, 10) : 0;
    (void)fclose(file);
    return end > text && bytes > 0 && bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}

/* A container may have its own group mounted as the root, so the walk ends there. */
static size_t lowest_from(char *group, const char *mount, const char *hierarchy, const char *file)
{
    size_t lowest = SIZE_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[PATH_MAX];
        *end = '\0';
        if (snprintf(path, sizeof path, "%s%s%s/%s", mount, hierarchy, group, file) < PATH_MAX)
            lowest = least(lowest, read_limit(path));
    }
    return lowest;
}

size_t ph_cgroup_memory_limit(const char *membership, const char *mount)
{
    size_t lowest = SIZE_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return lowest;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *controllers = strchr(line, ':'), *group = strchr(line, '/');
        if (!controllers || !group)
            continue;
        if (strncmp(controllers, "::", 2) == 0)
            lowest = least(lowest, lowest_from(group, mount, "", "memory.max"));
        else if (strncmp(controllers, ":memory:", strlen(":memory:")) == 0)
            lowest = least(lowest, lowest_from(group, mount, "/memory", "memory.limit_in_bytes"));
    }
    (void)fclose(file);
    return lowest;
}

static size_t limit;

static void look_up_limit(void)
{
    long pages = sysconf(_SC_PHYS_PAGES), page_size = sysconf(_SC_PAGESIZE);
    limit =
        least(pages > 0 && page_size > 0 ? ph_size_mul((size_t)pages, (size_t)page_size) : SIZE_MAX,
              ph_cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

size_t ph_memory_limit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up_limit);
    return limit;
}
