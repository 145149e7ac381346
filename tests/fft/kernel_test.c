/* PH_FFT, PH_OVERLAP_ADD and PH_SYNTHESIZE against their definitions. */
#include <math.h>

#include "tests/support/fft_case.h"

static void fft_matches_its_definition(void **state)
{
    (void)state;
    static const int64_t lengths[] = {1,  2,  3,  4,  6,   8,   15,  16,  17,  30,  32,
                                      34, 49, 64, 97, 106, 128, 131, 200, 262, 400, 512};
    FOR_EACH_ISA (isa) {
        for (size_t i = 0; i < 24 * PH_COUNT(lengths); i++) {
            kernel_rig rig;
            rig_open(&rig, isa, 1);
            rig.random = 1 + i + 10000 * (uint64_t)isa;
            fft_case c =
                random_fft_case(&rig, random_below(&rig, 3) ? PHASOR_FLOAT32 : PHASOR_FLOAT64,
                                lengths[i % PH_COUNT(lengths)]);
            run_fft_case(&rig, &c);
            rig_close(&rig);
        }
    }
}

static void check_overlap_add(const ph_array *x, const ph_array *y, ph_overlap_add_params params)
{
    int64_t frames = ph_array_dim(x, 1), n = ph_array_dim(x, 2), length = ph_array_dim(y, 1);
    for (int64_t i = 0; i < ph_array_count(y); i++) {
        double want = 0;
        for (int64_t f = 0; f < frames; f++) {
            int64_t j = i % length + params.first - f * params.hop;
            if (j >= 0 && j < n)
                want += view_get(x, (i / length * frames + f) * n + j);
        }
        assert_true(fabs(view_get(y, i) - want) <= (y->type == PHASOR_FLOAT32 ? 2e-6 : 1e-14));
    }
}

static void overlap_add_matches_its_definition(void **state)
{
    (void)state;
    static const struct {
        int64_t frames, n, hop, first, length;
    } cases[] = {{1, 1, 1, 0, 1},    {5, 16, 4, 0, 32},         {7, 37, 9, 18, 50},
                 {4, 5, 11, -3, 60}, {0, 8, 2, 0, 5},           {3, 20, 5, 100, 9},
                 {9, 4, 2, 1, 18},   {70, 512, 128, 256, 9000}, {30, 4999, 2500, 0, 70000}};
    FOR_EACH_ISA (isa) {
        for (size_t i = 0; i < 2 * PH_COUNT(cases); i++) {
            kernel_rig rig;
            rig_open(&rig, isa, 2);
            size_t c = i / 2;
            phasor_type type = i % 2 ? PHASOR_FLOAT64 : PHASOR_FLOAT32;
            ph_array *x = rig_tensor(&rig, type, PH_SHAPE(2, cases[c].frames, cases[c].n));
            if (i % 3 == 0) {
                x->strides[1] = 1;
                x->strides[2] = cases[c].frames;
            }
            const ph_array *operands[] = {x, rig_tensor(&rig, type, PH_SHAPE(2, cases[c].length))};
            ph_overlap_add_params params = {cases[c].hop, cases[c].first};
            assert_ok(rig_run(&rig, (ph_bound_step){PH_OVERLAP_ADD, &params, sizeof params, 1, 1,
                                                    .operands = operands}));
            check_overlap_add(x, operands[1], params);
            rig_close(&rig);
        }
    }
}

static void fill_with_nan(const ph_array *view)
{
    for (int64_t i = 0; i < ph_array_count(view); i++)
        view_set(view, i, NAN);
}

static void synthesis_is_the_overlap_add_of_inverse_transforms(void **state)
{
    (void)state;
    static const struct {
        int64_t frames, bins, n, hop, first, length;
    } cases[] = {{1, 9, 16, 4, 0, 16},           {37, 33, 64, 16, 32, 600},
                 {48, 5, 15, 20, -7, 1100},      {700, 11, 20, 5, 3, 3400},
                 {33, 257, 512, 128, 256, 4000}, {40, 9, 16, 3, 500, 9},
                 {900, 3, 4, 1, -300, 1500},     {35, 201, 400, 160, 0, 5840}};
    FOR_EACH_ISA (isa) {
        for (size_t i = 0; i < 4 * PH_COUNT(cases); i++) {
            kernel_rig rig;
            rig_open(&rig, isa, 2);
            size_t c = i / 4;
            int64_t count = cases[c].frames, n = cases[c].n;
            phasor_type type = i % 2 ? PHASOR_FLOAT64 : PHASOR_FLOAT32;
            ph_synthesize_params params = {
                {PH_FFT_COMPLEX_TO_REAL, PH_FFT_VALUES, n, .scale = 1 / (double)n},
                {cases[c].hop, cases[c].first}};
            ph_array *x = rig_tensor(&rig, type, PH_SHAPE(2, count, cases[c].bins, 2));
            if (i % 4 > 1) {
                x->strides[1] = 2;
                x->strides[2] = 2 * count;
            }
            const ph_array *window = i % 3 ? rig_tensor(&rig, type, PH_SHAPE(n)) : NULL;
            ph_array *frames = rig_tensor(&rig, type, PH_SHAPE(2, count, n, 1));
            const ph_array *y = rig_tensor(&rig, type, PH_SHAPE(2, cases[c].length));
            fill_with_nan(y);
            assert_ok(rig_run(
                &rig, (ph_bound_step){PH_FFT, &params.fft, sizeof params.fft, 2, 1,
                                      .operands = (const ph_array *[]){x, window, frames}}));
            assert_ok(
                rig_run(&rig, (ph_bound_step){PH_SYNTHESIZE, &params, sizeof params, 2, 1,
                                              .operands = (const ph_array *[]){x, window, y}}));
            check_overlap_add(frames, y, params.frames);
            rig_close(&rig);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fft_matches_its_definition),
        cmocka_unit_test(overlap_add_matches_its_definition),
        cmocka_unit_test(synthesis_is_the_overlap_add_of_inverse_transforms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
