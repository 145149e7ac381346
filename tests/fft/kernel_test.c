/* PH_FFT and PH_OVERLAP_ADD against their definitions, with all that can be fused into them. */
#include "tests/support/kernel.h"

#include <float.h>

#include "tests/fft/reference.h"

typedef struct fft_case {
    ph_fft_params params;
    const ph_view *x, *window, *bank, *y;
} fft_case;

static int64_t pick(kernel_rig *rig, int64_t count)
{
    return (int64_t)(random_bits(&rig->random) % (uint64_t)count);
}

/* [outer, inner, count, parts], with its axes in one of several orders in memory. */
static ph_view *tensor_in_some_layout(kernel_rig *rig, phasor_type type, ph_shape shape)
{
    static const int orders[][4] = {{0, 1, 2, 3}, {0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 2, 1},
                                    {0, 1, 3, 2}, {2, 1, 0, 3}, {1, 2, 3, 0}};
    const int *order = orders[pick(rig, PH_COUNT(orders))];
    ph_view *view = rig_tensor(rig, type, shape);
    int64_t stride = 1;
    for (int i = 3; i >= 0; i--) {
        view->strides[order[i]] = stride;
        stride *= shape.dims[order[i]];
    }
    int axis = (int)pick(rig, 16);
    if (axis < 4) {
        view->offset = (shape.dims[axis] - 1) * view->strides[axis];
        view->strides[axis] = -view->strides[axis];
    }
    return view;
}

static const ph_view *banded_matrix(kernel_rig *rig, phasor_type type, int64_t bins, int64_t bands)
{
    ph_view *bank = rig_tensor(rig, type, PH_SHAPE(bins, bands));
    bank->buffer->constant = true;
    for (int64_t b = 0; b < bands; b++) {
        int64_t first = pick(rig, bins), end = first + pick(rig, 40);
        for (int64_t j = 0; j < bins; j++)
            if (j < first || j >= end)
                view_set(bank, j * bands + b, 0);
    }
    return bank;
}

static bool is_inverse(ph_fft_kind kind)
{
    return kind == PH_FFT_INVERSE || kind == PH_FFT_COMPLEX_TO_REAL;
}

static fft_case random_case(kernel_rig *rig, phasor_type type, int64_t n)
{
    ph_fft_kind kind = (ph_fft_kind)pick(rig, 4);
    bool inverse = is_inverse(kind);
    fft_case c = {.params = {kind, inverse ? PH_FFT_VALUES : (ph_fft_result)pick(rig, 3), n, 0,
                             pick(rig, 2) ? 1 : 0.375}};
    int64_t outer = 1 + pick(rig, 2), inner = pick(rig, 3) ? 1 + pick(rig, n > 130 ? 9 : 35) : 1;
    int64_t m = kind == PH_FFT_COMPLEX_TO_REAL ? n / 2 + 1 : n;
    int64_t k = kind == PH_FFT_REAL_TO_COMPLEX ? n / 2 + 1 : n;
    if (pick(rig, 3) == 0)
        m = 1 + pick(rig, m + 3);
    if (pick(rig, 3) == 0) {
        c.params.first = pick(rig, k);
        k = 1 + pick(rig, k - c.params.first);
    }
    if (c.params.result != PH_FFT_VALUES && pick(rig, 2)) {
        c.bank = banded_matrix(rig, type, k, 1 + pick(rig, 20));
        k = ph_dim(c.bank, 1);
    }
    if (pick(rig, 2))
        c.window = rig_tensor(rig, type, PH_SHAPE(inverse ? k : ph_min(m, n)));
    bool real_x = kind == PH_FFT_REAL_TO_COMPLEX || pick(rig, 5) == 0;
    bool real_y = kind == PH_FFT_COMPLEX_TO_REAL || c.params.result != PH_FFT_VALUES;
    ph_view *x = tensor_in_some_layout(rig, type, PH_SHAPE(outer, inner, m, real_x ? 1 : 2));
    if (ph_is_dense(x) && pick(rig, 2))
        x->strides[1] = pick(rig, m) * ph_dim(x, 3); /* overlapping frames */
    c.x = x;
    c.y = tensor_in_some_layout(rig, type, PH_SHAPE(outer, inner, k, real_y ? 1 : 2));
    return c;
}

static exact element_of(const ph_view *view, int64_t transform, int64_t j)
{
    int64_t parts = ph_dim(view, -1), at = (transform * ph_dim(view, -2) + j) * parts;
    return view_get(view, at) + I * (parts == 2 ? view_get(view, at + 1) : 0);
}

/* Returns the size of a typical result, which its rounding error is relative to. */
static long double expect(const fft_case *c, int64_t transform, const exact *roots, exact *want)
{
    const ph_fft_params *p = &c->params;
    int64_t n = p->length, count = c->bank ? ph_dim(c->bank, 0) : ph_dim(c->y, -2);
    exact *x = calloc((size_t)n, sizeof *x);
    assert_non_null(x);
    for (int64_t j = 0; j < ph_min(n, ph_dim(c->x, -2)); j++)
        x[j] = element_of(c->x, transform, j) *
               (c->window && !is_inverse(p->kind) ? view_get(c->window, j) : 1);
    if (p->kind == PH_FFT_COMPLEX_TO_REAL)
        make_hermitian(x, n);
    for (int64_t k = 0; k < count; k++) {
        exact bin = exact_bin(x, roots, n, p->first + k) * p->scale;
        if (c->window && is_inverse(p->kind))
            bin *= view_get(c->window, k);
        want[k] = p->result == PH_FFT_VALUES  ? bin
                  : p->result == PH_FFT_POWER ? bin * conjl(bin)
                                              : cabsl(bin);
    }
    free(x);
    return (p->result == PH_FFT_POWER ? 4 * (long double)n : sqrtl((long double)n)) *
           (c->bank ? 4 : 1);
}

static void check_case(const fft_case *c, const char *kernel_name)
{
    int64_t n = c->params.length, count = ph_dim(c->y, -2);
    exact *roots = exact_roots(n, is_inverse(c->params.kind));
    exact *want = calloc((size_t)n, sizeof *want);
    assert_non_null(want);
    long double epsilon = c->y->type == PHASOR_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    for (int64_t t = 0; t < ph_dim(c->y, 0) * ph_dim(c->y, 1); t++) {
        long double tolerance = 8 * epsilon * expect(c, t, roots, want);
        for (int64_t k = 0; k < count; k++) {
            exact value = c->bank ? 0 : want[k];
            for (int64_t j = 0; c->bank && j < ph_dim(c->bank, 0); j++)
                value += want[j] * view_get(c->bank, j * count + k);
            long double error = cabsl(element_of(c->y, t, k) - value);
            if (!(error <= tolerance))
                fail_msg("%s: kind %d, length %d, element %d of transform %d is off by %Lg",
                         kernel_name, c->params.kind, (int)n, (int)k, (int)t, error);
        }
    }
    free(want);
    free(roots);
}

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
            fft_case c = random_case(&rig, pick(&rig, 3) ? PHASOR_FLOAT32 : PHASOR_FLOAT64,
                                     lengths[i % PH_COUNT(lengths)]);
            const ph_view *operands[] = {c.x, c.window, c.bank, c.y};
            assert_ok(rig_run(
                &rig, (ph_step){PH_FFT, &c.params, sizeof c.params, 3, 1, .operands = operands}));
            check_case(&c, rig.kernel_name);
            rig_close(&rig);
        }
    }
}

static void check_overlap_add(const ph_view *x, const ph_view *y, ph_overlap_add_params params)
{
    int64_t frames = ph_dim(x, 1), n = ph_dim(x, 2), length = ph_dim(y, 1);
    for (int64_t i = 0; i < ph_count(y); i++) {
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
            ph_view *x = rig_tensor(&rig, type, PH_SHAPE(2, cases[c].frames, cases[c].n));
            if (i % 3 == 0) {
                x->strides[1] = 1;
                x->strides[2] = cases[c].frames;
            }
            const ph_view *operands[] = {x, rig_tensor(&rig, type, PH_SHAPE(2, cases[c].length))};
            ph_overlap_add_params params = {cases[c].hop, cases[c].first};
            assert_ok(rig_run(&rig, (ph_step){PH_OVERLAP_ADD, &params, sizeof params, 1, 1,
                                              .operands = operands}));
            check_overlap_add(x, operands[1], params);
            rig_close(&rig);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fft_matches_its_definition),
        cmocka_unit_test(overlap_add_matches_its_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
