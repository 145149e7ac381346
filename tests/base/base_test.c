#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/half.h"
#include "base/pool.h"
#include "base/table.h"

static void status_is_one_escaped_line(void **state)
{
    (void)state;
    phasor_status *status = ph_error(PHASOR_INVALID_MODEL, "bad name '%s'", "a\nb\x1b[2J");
    assert_fails(ph_error_prefix(status, "node %d", 7), PHASOR_INVALID_MODEL,
                 "node 7: bad name 'a\\x0ab\\x1b[2J'");
}

static void child_heap_counts_against_the_limit(void **state)
{
    (void)state;
    ph_heap parent, child;
    ph_heap_init(&parent, NULL, 10000);
    ph_heap_init_child(&child, &parent);
    void *held = ph_alloc(&parent, 6000);
    assert_int_equal((uintptr_t)held % PH_ALIGNMENT, 0);
    assert_null(ph_alloc(&child, 6000));
    assert_fails(ph_out_of_memory(&child, 6000), PHASOR_LIMIT_EXCEEDED, "limit of 10000 bytes");
    ph_free(&parent, held);
    assert_int_equal(atomic_load(&parent.used) + atomic_load(&child.used), 0);
}

static void fill_table_until_memory_ends(void *region)
{
    ph_table table = {0};
    for (int i = 0;; i++) {
        char *name = ph_region_format(region, "value %d", i);
        assert_null(ph_table_get(&table, ph_name_key(name)));
        ph_table_put(&table, region, ph_name_key(name), name);
        assert_string_equal(ph_table_get(&table, ph_name_key("value 0")), "value 0");
    }
}

static void region_throws_and_leaks_nothing(void **state)
{
    (void)state;
    ph_heap heap;
    ph_heap_init(&heap, NULL, 1 << 20);
    ph_trap trap = {0};
    ph_region region = {.heap = &heap, .trap = &trap};
    assert_fails(ph_catch(&trap, fill_table_until_memory_ends, &region), PHASOR_LIMIT_EXCEEDED,
                 "memory limit");
    ph_region_release(&region);
    assert_int_equal(atomic_load(&heap.used), 0);
}

/* Between neighbours, everything goes to the nearer one and the midpoint to the even one. */
static void check_rounding(float (*widen)(uint16_t), uint16_t (*narrow)(double), int infinity)
{
    for (int bits = 0; bits + 1 < infinity; bits++) {
        double low = widen((uint16_t)bits), middle = (low + widen((uint16_t)(bits + 1))) / 2;
        assert_int_equal(narrow(low), bits);
        assert_int_equal(narrow(-low), bits | 0x8000);
        assert_int_equal(narrow(nextafter(middle, 0)), bits);
        assert_int_equal(narrow(middle), bits + bits % 2);
        assert_int_equal(narrow(nextafter(middle, INFINITY)), bits + 1);
    }
    assert_int_equal(narrow(1e300), infinity);
    assert_true(isinf(widen((uint16_t)infinity)));
    assert_true(isnan(widen(narrow(NAN))));
}

static void halves_round_to_nearest_even(void **state)
{
    (void)state;
    assert_true(ph_float16_to_float(0x3c00) == 1 && ph_float16_to_float(0x7bff) == 65504);
    assert_true(ph_float16_to_float(1) == 0x1p-24F && ph_bfloat16_to_float(0xc040) == -3);
    check_rounding(ph_float16_to_float, ph_float16_from_double, 0x7c00);
    check_rounding(ph_bfloat16_to_float, ph_bfloat16_from_double, 0x7f80);
}

static void count_visit(void *visits, size_t task, int thread)
{
    ((int *)visits)[task] += thread < 3;
}

static void pool_runs_each_task_once(void **state)
{
    (void)state;
    enum { TASKS = 500, ROUNDS = 200 };
    ph_heap heap;
    ph_heap_init(&heap, NULL, 0);
    ph_pool *pool;
    assert_ok(ph_pool_create(&heap, 3, &pool));
    int visits[TASKS] = {0};
    for (int round = 0; round < ROUNDS; round++)
        ph_pool_run(pool, TASKS, count_visit, visits);
    ph_pool_free(pool);
    for (int task = 0; task < TASKS; task++)
        assert_int_equal(visits[task], ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(status_is_one_escaped_line),
        cmocka_unit_test(child_heap_counts_against_the_limit),
        cmocka_unit_test(region_throws_and_leaks_nothing),
        cmocka_unit_test(halves_round_to_nearest_even),
        cmocka_unit_test(pool_runs_each_task_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
