/* PH_PACKED_GEMM against three plain loops. */
#include <float.h>
#include <math.h>

#include "kernel/quantized.h"
#include "tests/support/views.h"

typedef struct problem {
    ph_packed_gemm_params params;
    const ph_array *v[PH_PACKED_Y + 1];
    int64_t block_size;
} problem;

static double value_at(const ph_array *view, int64_t row, int64_t column, double otherwise)
{
    return view ? ph_load_double(view->type, element_at(view, (int64_t[]){row, column}), 0)
                : otherwise;
}

static double weight_at(const problem *p, int64_t k, int64_t n)
{
    const ph_array *levels = p->v[PH_B];
    const int64_t block = k / p->block_size;
    int64_t position[] = {block, k % p->block_size, n},
            *along = &position[1 + p->params.runs_along_n];
    const int64_t shift = *along % 2 * 4;
    *along /= p->params.has_nibbles ? 2 : 1;
    double level = ph_load_double(levels->type, element_at(levels, position), 0);
    if (p->params.has_nibbles) {
        level = *(const uint8_t *)element_at(levels, position) >> shift & 15;
        level -= levels->type == PHASOR_INT8 && level >= 8 ? 16 : 0;
    }
    return (level - value_at(p->v[PH_PACKED_ZERO], block, n, 0)) *
           value_at(p->v[PH_PACKED_SCALE], block, n, 1);
}

static void check_result(const problem *p, int64_t row, int64_t column)
{
    const ph_activation activation = p->params.activation;
    const int64_t depth = ph_array_dim(p->v[PH_A], 1);
    double want = value_at(p->v[PH_ADDEND], row, column, 0), size = fabs(want);
    for (int64_t k = 0; k < depth; k++) {
        const double term = value_at(p->v[PH_A], row, k, 0) * weight_at(p, k, column);
        want += term;
        size += fabs(term);
    }
    if (activation.kind == PH_ACTIVATION_CLAMP)
        want = fmin(fmax(want, activation.low), activation.high);
    if (activation.kind == PH_ACTIVATION_LEAKY && want < 0)
        want *= activation.slope;
    const double got = value_at(p->v[PH_PACKED_Y], row, column, 0);
    if (!(fabs(got - want) <= size * FLT_EPSILON * (2 + sqrt((double)depth))))
        fail_msg("[%d, %d] is %.9g, not %.9g", (int)row, (int)column, got, want);
}

static const ph_array *random_levels(kernel_rig *rig, const problem *p, int64_t blocks,
                                     int64_t columns)
{
    const int64_t to_a_byte = p->params.has_nibbles ? 2 : 1;
    const phasor_type type =
        random_type(rig, p->params.has_nibbles ? PH_BYTES : PH_BYTES | PH_HALVES);
    if (p->params.runs_along_n)
        return rig_tensor(rig, type, PH_SHAPE(blocks, p->block_size, columns / to_a_byte));
    const int64_t size = p->block_size / to_a_byte;
    ph_array *levels = rig_tensor(rig, type, PH_SHAPE(blocks, size, columns));
    levels->strides[0] = size, levels->strides[1] = 1, levels->strides[2] = blocks * size;
    return levels;
}

static const ph_array *perhaps(kernel_rig *rig, phasor_type type, ph_shape shape)
{
    return random_below(rig, 4) ? random_input(rig, type, shape) : NULL;
}

static void multiply(kernel_rig *rig)
{
    static const ph_activation activations[] = {
        {0}, {PH_ACTIVATION_CLAMP, -0.25, 40, 0}, {PH_ACTIVATION_LEAKY, 0, 0, 0.125}};
    static const int64_t limits[][2] = {{3, 100}, {3, 2500}, {30, 300}, {600, 40}};
    problem p = {
        .params = {activations[random_below(rig, 3)], random_below(rig, 2), random_below(rig, 2)}};
    const int64_t *limit = limits[random_below(rig, PH_COUNT(limits))],
                  unit = 1 + p.params.has_nibbles;
    const int64_t rows = 1 + random_below(rig, limit[0]),
                  columns = ph_round_up(1 + random_below(rig, limit[1]), unit);
    const int64_t depth = 1 + random_below(rig, 200);
    p.block_size = ph_round_up(random_below(rig, 3) ? 1 + random_below(rig, 70) : depth, unit);
    const int64_t blocks = ph_ceil_div(depth, p.block_size);
    p.v[PH_A] = (random_below(rig, 3) ? rig_tensor : random_output)(rig, PHASOR_FLOAT32,
                                                                    PH_SHAPE(rows, depth));
    p.v[PH_B] = random_levels(rig, &p, blocks, columns);
    p.v[PH_ADDEND] = perhaps(rig, PHASOR_FLOAT32, PH_SHAPE(rows, columns));
    p.v[PH_PACKED_SCALE] = perhaps(rig, PHASOR_FLOAT32, PH_SHAPE(blocks, columns));
    p.v[PH_PACKED_ZERO] =
        perhaps(rig, random_type(rig, PH_BYTES | PH_TYPE(FLOAT32)), PH_SHAPE(blocks, columns));
    p.v[PH_PACKED_Y] = random_output(rig, PHASOR_FLOAT32, PH_SHAPE(rows, columns));
    assert_ok(
        rig_run(rig, make_step(PH_PACKED_GEMM, &p.params, sizeof p.params, p.v, PH_COUNT(p.v))));
    for (int64_t i = rows * columns - 1; i >= 0; i -= rows * columns > 500 ? 37 : 1)
        check_result(&p, i / columns, i % columns);
}

static void weights_of_any_kind_and_layout(void **state)
{
    (void)state;
    for_random_cases(300, 2, multiply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(weights_of_any_kind_and_layout)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
