#include "tests/support/fft_case.h"

#include <float.h>

#include "tests/fft/reference.h"

/* [outer, inner, count, parts], with its axes in one of several orders in memory. */
static ph_array *tensor_in_some_layout(kernel_rig *rig, phasor_type type, ph_shape shape)
{
    static const int orders[][4] = {{0, 1, 2, 3}, {0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 2, 1},
                                    {0, 1, 3, 2}, {2, 1, 0, 3}, {1, 2, 3, 0}};
    const int *order = orders[random_below(rig, PH_COUNT(orders))];
    ph_array *view = rig_tensor(rig, type, shape);
    int64_t stride = 1;
    for (int i = 3; i >= 0; i--) {
        view->strides[order[i]] = stride;
        stride *= shape.dims[order[i]];
    }
    int axis = (int)random_below(rig, 16);
    if (axis < 4) {
        view->offset = (shape.dims[axis] - 1) * view->strides[axis];
        view->strides[axis] = -view->strides[axis];
    }
    return view;
}

const ph_array *banded_matrix(kernel_rig *rig, phasor_type type, int64_t bins, int64_t bands)
{
    ph_array *bank = rig_tensor(rig, type, PH_SHAPE(bins, bands));
    bank->buffer->constant = true;
    for (int64_t b = 0; b < bands; b++) {
        int64_t first = random_below(rig, bins), end = first + random_below(rig, 40);
        for (int64_t j = 0; j < bins; j++)
            if (j < first || j >= end)
                view_set(bank, j * bands + b, 0);
    }
    return bank;
}

bool is_inverse(ph_fft_kind kind)
{
    return kind == PH_FFT_INVERSE || kind == PH_FFT_COMPLEX_TO_REAL;
}

fft_case random_fft_case(kernel_rig *rig, phasor_type type, int64_t n)
{
    ph_fft_kind kind = (ph_fft_kind)random_below(rig, 4);
    bool inverse = is_inverse(kind);
    fft_case c = {.params = {kind, inverse ? PH_FFT_VALUES : (ph_fft_result)random_below(rig, 3), n,
                             .scale = random_below(rig, 2) ? 1 : 0.375}};
    int64_t outer = 1 + random_below(rig, 2),
            inner = random_below(rig, 3) ? 1 + random_below(rig, n > 130 ? 9 : 35) : 1;
    int64_t m = kind == PH_FFT_COMPLEX_TO_REAL ? n / 2 + 1 : n;
    int64_t k = kind == PH_FFT_REAL_TO_COMPLEX ? n / 2 + 1 : n;
    if (random_below(rig, 3) == 0)
        m = 1 + random_below(rig, m + 3);
    if (random_below(rig, 3) == 0) {
        c.params.first = random_below(rig, k);
        k = 1 + random_below(rig, k - c.params.first);
    }
    if (c.params.result != PH_FFT_VALUES && random_below(rig, 2)) {
        c.bank = banded_matrix(rig, type, k, 1 + random_below(rig, 20));
        k = ph_array_dim(c.bank, 1);
    }
    if (random_below(rig, 2))
        c.window = rig_tensor(rig, type, PH_SHAPE(inverse ? k : ph_min(m, n)));
    bool real_x = kind == PH_FFT_REAL_TO_COMPLEX || random_below(rig, 5) == 0;
    bool real_y = kind == PH_FFT_COMPLEX_TO_REAL || c.params.result != PH_FFT_VALUES;
    ph_array *x = tensor_in_some_layout(rig, type, PH_SHAPE(outer, inner, m, real_x ? 1 : 2));
    if (ph_array_is_dense(x) && random_below(rig, 2))
        x->strides[1] = random_below(rig, m) * ph_array_dim(x, 3); /* overlapping frames */
    c.x = x;
    c.y = tensor_in_some_layout(rig, type, PH_SHAPE(outer, inner, k, real_y ? 1 : 2));
    return c;
}

static exact element_of(const ph_array *view, int64_t transform, int64_t j)
{
    int64_t parts = ph_array_dim(view, -1), at = (transform * ph_array_dim(view, -2) + j) * parts;
    return view_get(view, at) + I * (parts == 2 ? view_get(view, at + 1) : 0);
}

/* The whole signal or spectrum that a transform takes. The caller frees it. */
static exact *input_of(const fft_case *c, int64_t transform)
{
    int64_t n = c->params.length;
    exact *x = calloc((size_t)n, sizeof *x);
    assert_non_null(x);
    for (int64_t j = 0; j < ph_min(n, ph_array_dim(c->x, -2)); j++)
        x[j] = element_of(c->x, transform, j) *
               (c->window && !is_inverse(c->params.kind) ? view_get(c->window, j) : 1);
    if (c->params.kind == PH_FFT_COMPLEX_TO_REAL)
        make_hermitian(x, n);
    return x;
}

static exact measure(const fft_case *c, const exact *x, const exact *roots, int64_t k)
{
    const ph_fft_params *p = &c->params;
    exact bin = exact_bin(x, roots, p->length, p->first + k) * p->scale;
    if (c->window && is_inverse(p->kind))
        bin *= view_get(c->window, k);
    return p->result == PH_FFT_VALUES  ? bin
           : p->result == PH_FFT_POWER ? bin * conjl(bin)
                                       : cabsl(bin);
}

static exact expect(const fft_case *c, const exact *x, const exact *roots, int64_t k)
{
    if (!c->bank)
        return measure(c, x, roots, k);
    exact sum = 0;
    for (int64_t j = 0; j < ph_array_dim(c->bank, 0); j++) {
        double weight = view_get(c->bank, j * ph_array_dim(c->bank, 1) + k);
        sum += weight == 0 ? 0 : weight * measure(c, x, roots, j);
    }
    return sum;
}

/* Rounding in the transform is relative to a typical result, and a half's to the result itself. */
static long double tolerance_for(const fft_case *c, exact want)
{
    long double n = (long double)c->params.length;
    long double typical = (c->params.result == PH_FFT_POWER ? 4 * n : sqrtl(n)) * (c->bank ? 4 : 1);
    phasor_type type = c->y->type;
    long double storage = type == PHASOR_FLOAT16 ? 0x1p-11 : type == PHASOR_BFLOAT16 ? 0x1p-8 : 0;
    return (8 * (type == PHASOR_FLOAT64 ? DBL_EPSILON : FLT_EPSILON) +
            reference_error(c->params.length)) *
               typical +
           storage * cabsl(want);
}

void run_fft_case(kernel_rig *rig, const fft_case *c)
{
    const ph_array *operands[] = {c->x, c->window, c->bank, c->y};
    assert_ok(rig_run(rig, make_step(PH_FFT, &c->params, sizeof c->params, operands, 4)));

    int64_t n = c->params.length, count = ph_array_dim(c->y, -2), step = (n * count >> 20) | 1;
    exact *roots = exact_roots(n, is_inverse(c->params.kind));
    for (int64_t t = 0; t < ph_array_count(c->y) / count / ph_array_dim(c->y, -1); t++) {
        exact *x = input_of(c, t);
        for (int64_t k = 0; k < count; k = k + 1 < count ? ph_min(k + step, count - 1) : count) {
            exact want = expect(c, x, roots, k);
            long double error = cabsl(element_of(c->y, t, k) - want);
            if (!(error <= tolerance_for(c, want)))
                fail_msg("%s: kind %d, length %d, element %d of transform %d is off by %Lg",
                         rig->kernel_name, c->params.kind, (int)n, (int)k, (int)t, error);
        }
        free(x);
    }
    free(roots);
}
