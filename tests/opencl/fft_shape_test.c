/* The FFT's routes and work-groups, for devices that need not be here. */
#include "fft/lengths.h"
#include "providers/opencl/fft/route.h"
#include "tests/support/support.h"

static const ph_cl_limits devices[] = {
    {.local_bytes = 32 << 10, .group_size = 256},
    {.local_bytes = 48 << 10, .group_size = 1024},
    {.local_bytes = 64 << 10, .group_size = 256},
    {.local_bytes = 32 << 10, .group_size = 64},
    {.local_bytes = 16 << 10, .group_size = 100},
    {.local_bytes = 32 << 10, .group_size = 1},
    {.local_bytes = 1 << 20, .group_size = 4096, .is_cpu = true},
};
static const phasor_type types[] = {PHASOR_FLOAT32, PHASOR_FLOAT64};

enum { READS_ACROSS = 1, WRITES_ACROSS = 2, SPLITS = 4, VARIANTS = 8 };

static ph_cl_fft_recipe recipe_of(phasor_type type, int length, int variant)
{
    return (ph_cl_fft_recipe){
        .options = {.length = length,
                    .reads_across = (variant & READS_ACROSS) != 0,
                    .writes_across = (variant & WRITES_ACROSS) != 0,
                    .writes = variant & SPLITS ? PH_WRITES_SPLIT : PH_WRITES_ELEMENTS,
                    .is_whole = true},
        .type = type};
}

static void assert_fits(const ph_cl_limits *limits, const ph_cl_fft_recipe *recipe)
{
    ph_cl_fft_shape shape = ph_cl_fft_shape_of(limits, recipe);
    assert_in_range(ph_cl_fft_group_size(&shape), 1, limits->group_size);
    assert_in_range((size_t)shape.plane * shape.lanes * 2 * shape.buffers *
                        phasor_type_size(recipe->type),
                    1, limits->local_bytes);
    assert_true(recipe->options.is_whole || shape.lines % 2 == 0);
}

static void work_groups_keep_to_the_limits(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * PH_COUNT(devices); i++) {
        const ph_cl_limits *limits = &devices[i / 2];
        phasor_type type = types[i % 2];
        ph_cl_fft_reach reach = ph_cl_fft_reach_of(limits, type);
        assert_fits(limits, &(ph_cl_fft_recipe){.type = type});
        for (int length = reach.whole, turn = 0; length > 0; length--) {
            if (ph_largest_prime_factor(length) > PH_CL_FFT_MAX_PRIME ||
                (turn++ % 5 && length > 64))
                continue;
            ph_cl_fft_recipe recipe = recipe_of(type, length, turn / 5);
            assert_fits(limits, &recipe);
        }
        for (int length = 2; length <= reach.part; length *= 2) {
            ph_cl_fft_recipe recipe = recipe_of(type, length, READS_ACROSS | WRITES_ACROSS);
            recipe.options.is_whole = false;
            assert_fits(limits, &recipe);
        }
    }
}

static void every_length_has_a_route(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * PH_COUNT(devices); i++) {
        ph_cl_fft_reach reach = ph_cl_fft_reach_of(&devices[i / 2], types[i % 2]);
        for (int64_t n = 1; n < 1 << 27; n += 1 + n / 300) {
            ph_cl_fft_route route = ph_cl_fft_find_route(reach, n);
            int longest = route.count == 1   ? reach.whole
                          : route.is_general ? reach.general
                                             : reach.part;
            int64_t product = 1;
            for (int pass = 0; pass < route.count; pass++) {
                assert_in_range(route.lengths[pass], n > 1 ? 2 : 1, longest);
                product *= route.lengths[pass];
            }
            assert_in_range(route.count, 1, 8);
            assert_int_equal(product, route.total);
            if (route.total != n)
                assert_in_range(route.total, 2 * n - 1, 3 * n);
            if (route.count > 1 && (n & (n - 1)))
                assert_true(route.is_general);
        }
    }
}

static void a_gpu_takes_4096_points_in_one_pass_and_a_million_in_two(void **state)
{
    (void)state;
    ph_cl_fft_reach reach = ph_cl_fft_reach_of(devices, PHASOR_FLOAT32);
    assert_int_equal(ph_cl_fft_find_route(reach, 4096).count, 1);
    assert_int_equal(ph_cl_fft_find_route(reach, 2039).count, 1);
    assert_int_equal(ph_cl_fft_find_route(reach, 1 << 20).count, 2);
}

static int worst_conflict(const ph_cl_limits *limits, int length, int variant)
{
    ph_cl_fft_recipe recipe = recipe_of(PHASOR_FLOAT32, length, variant);
    ph_cl_fft_shape shape = ph_cl_fft_shape_of(limits, &recipe);
    int worst = 1;
    for (int i = 0; i <= shape.stages.count; i++)
        worst = (int)ph_max(worst, ph_cl_fft_worst_conflict(&shape, &recipe.options, i));
    return worst;
}

static void banks_of_local_memory_seldom_conflict(void **state)
{
    (void)state;
    static const int others[] = {60, 100, 160, 200, 240, 320, 400, 441, 480, 768, 960, 1000, 3000};
    for (int i = 0; i < 2 * VARIANTS; i++) {
        const ph_cl_limits *limits = &devices[i / VARIANTS];
        int variant = i % VARIANTS;
        bool transposes = !(variant & READS_ACROSS) != !(variant & WRITES_ACROSS);
        for (int length = 2; length <= 4096; length *= 2)
            assert_in_range(worst_conflict(limits, length, variant), 1,
                            length < (transposes ? 512 : 32) ? 2 : 1);
        for (size_t j = 0; j < PH_COUNT(others); j++)
            assert_in_range(worst_conflict(limits, others[j], variant), 1, transposes ? 3 : 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_groups_keep_to_the_limits),
        cmocka_unit_test(every_length_has_a_route),
        cmocka_unit_test(a_gpu_takes_4096_points_in_one_pass_and_a_million_in_two),
        cmocka_unit_test(banks_of_local_memory_seldom_conflict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
