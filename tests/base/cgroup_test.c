#define _XOPEN_SOURCE 700 /* for nftw */
#include "tests/support/support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "base/system.h"
#include "base/system/cgroup.h"

static void write_text(const char *folder, const char *name, const char *text)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
    assert_ok(ph_replace_file(path, text, strlen(text)));
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void the_lowest_limit_of_a_control_group_is_found(void **state)
{
    (void)state;
    const struct {
        const char *membership;
        size_t limit;
    } cases[] = {{"0::/pods/tight\n", 1000},
                 {"0::/pods/free\n", 2000},
                 {"0::/pods/loose\n", 2000},
                 {"0::/\n", SIZE_MAX},
                 {"5:cpu,cpuacct:/pods/tight\n4:memory:/docker/seen\n0::/\n", 500},
                 {"4:memory:/docker/mounted-as-the-root\n", 4000},
                 {"nonsense", SIZE_MAX}};
    char mount[] = "/tmp/phasor-cgroup-XXXXXX", membership[PATH_MAX];
    assert_non_null(mkdtemp(mount));
    (void)snprintf(membership, sizeof membership, "%s/membership", mount);
    assert_true(ph_cgroup_memory_limit(membership, mount) == SIZE_MAX);
    write_text(mount, "pods/memory.max", "2000\n");
    write_text(mount, "pods/tight/memory.max", "1000\n");
    write_text(mount, "pods/free/memory.max", "max\n");
    write_text(mount, "pods/loose/memory.max", "3000\n");
    write_text(mount, "memory/memory.limit_in_bytes", "4000\n");
    write_text(mount, "memory/docker/memory.limit_in_bytes", "9223372036854771712\n");
    write_text(mount, "memory/docker/seen/memory.limit_in_bytes", "500\n");
    for (size_t i = 0; i < PH_COUNT(cases); i++) {
        write_text(mount, "membership", cases[i].membership);
        assert_int_equal(ph_cgroup_memory_limit(membership, mount), cases[i].limit);
    }
    assert_int_equal(nftw(mount, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);

    ph_heap heap;
    ph_heap_init(&heap, NULL, 0);
    assert_true(ph_heap_limit(&heap, SIZE_MAX) <=
                ph_cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

static void a_control_group_s_share_of_time_counts_as_cores(void **state)
{
    (void)state;
    const struct {
        const char *membership;
        size_t cores;
    } cases[] = {{"0::/pods/tight\n", 1},
                 {"0::/pods/free\n", 3},
                 {"0::/\n", SIZE_MAX},
                 {"6:cpuset:/other\n5:cpu,cpuacct:/docker\n0::/\n", 4},
                 {"5:cpu,cpuacct:/\n", SIZE_MAX}};
    char mount[] = "/tmp/phasor-cgroup-XXXXXX", membership[PATH_MAX];
    assert_non_null(mkdtemp(mount));
    (void)snprintf(membership, sizeof membership, "%s/membership", mount);
    write_text(mount, "pods/cpu.max", "250000 100000\n");
    write_text(mount, "pods/tight/cpu.max", "5000 100000\n");
    write_text(mount, "pods/free/cpu.max", "max 100000\n");
    write_text(mount, "cpu/cpu.cfs_quota_us", "-1\n");
    write_text(mount, "cpu/cpu.cfs_period_us", "100000\n");
    write_text(mount, "cpu/docker/cpu.cfs_quota_us", "200000\n");
    write_text(mount, "cpu/docker/cpu.cfs_period_us", "50000\n");
    write_text(mount, "cpu/other/cpu.cfs_quota_us", "50000\n");
    write_text(mount, "cpu/other/cpu.cfs_period_us", "50000\n");
    for (size_t i = 0; i < PH_COUNT(cases); i++) {
        write_text(mount, "membership", cases[i].membership);
        assert_int_equal(ph_cgroup_core_limit(membership, mount), cases[i].cores);
    }
    assert_int_equal(nftw(mount, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lowest_limit_of_a_control_group_is_found),
        cmocka_unit_test(a_control_group_s_share_of_time_counts_as_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
