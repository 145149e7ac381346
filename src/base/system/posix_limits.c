#define _GNU_SOURCE /* for the affinity mask */
#include "base/system.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/cgroup.h"

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* A file's first or second number. It is 0 for no file, and for "max" or -1, which mean no limit.
 */
static size_t read_number(const char *folder, const char *name, bool is_second)
{
    char path[PATH_MAX], text[64] = "";
    FILE *file =
        snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    const char *line = fgets(text, sizeof text, file);
    (void)fclose(file);
    const long long number =
        line ? strtoll(line + (is_second ? strcspn(line, " ") : 0), NULL, 10) : 0;
    return number > 0 && (unsigned long long)number < SIZE_MAX ? (size_t)number : 0;
}

/* One group's own limit, or 0. Before version 2, each controller had files of other names. */
typedef size_t limit_reader(const char *folder, bool is_unified);

static size_t read_memory(const char *folder, bool is_unified)
{
    return read_number(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", false);
}

static size_t read_cores(const char *folder, bool is_unified)
{
    const size_t quota = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", false);
    const size_t period =
        read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
    return quota && period ? (quota - 1) / period + 1 : 0;
}

/* A container may have its own group mounted as the root, so the walk ends there. */
static size_t lowest_from(char *group, const char *mount, const char *hierarchy, limit_reader *read)
{
    size_t lowest = SIZE_MAX, own;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        if (snprintf(folder, sizeof folder, "%s/%s%s", mount, hierarchy, group) < PATH_MAX &&
            (own = read(folder, !*hierarchy)))
            lowest = least(lowest, own);
    }
    return lowest;
}

static size_t cgroup_limit(const char *membership, const char *mount, const char *controller,
                           limit_reader *read)
{
    size_t lowest = SIZE_MAX, length = strlen(controller);
    FILE *file = fopen(membership, "re");
    if (!file)
        return lowest;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *names = strchr(line, ':'), *group = strchr(line, '/');
        if (!names || !group)
            continue;
        if (*++names == ':')
            lowest = least(lowest, lowest_from(group, mount, "", read));
        else if (strcspn(names, ",:") == length && strncmp(names, controller, length) == 0)
            lowest = least(lowest, lowest_from(group, mount, controller, read));
    }
    (void)fclose(file);
    return lowest;
}

size_t ph_cgroup_memory_limit(const char *membership, const char *mount)
{
    return cgroup_limit(membership, mount, "memory", read_memory);
}

size_t ph_cgroup_core_limit(const char *membership, const char *mount)
{
    return cgroup_limit(membership, mount, "cpu", read_cores);
}

size_t ph_core_limit(void)
{
#ifdef __linux__
    cpu_set_t allowed, cores;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return 1;
    CPU_ZERO(&cores);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        char folder[64];
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        (void)snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%zu/topology", cpu);
        const size_t first =
            access(folder, F_OK) ? cpu : read_number(folder, "thread_siblings_list", false);
        CPU_SET(least(first, cpu), &cores);
    }
    return least((size_t)CPU_COUNT(&cores),
                 ph_cgroup_core_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
#else
    return (size_t)ph_max(sysconf(_SC_NPROCESSORS_ONLN), 1);
#endif
}

static size_t limit;

static void look_up_limit(void)
{
    long pages = sysconf(_SC_PHYS_PAGES), page_size = sysconf(_SC_PAGESIZE);
    limit = least(pages > 0 && page_size > 0 ? ph_saturated_size(ph_size_mul(pages, page_size))
                                             : SIZE_MAX,
                  ph_cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

size_t ph_memory_limit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up_limit);
    return limit;
}
