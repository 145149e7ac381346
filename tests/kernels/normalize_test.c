/* PH_NORMALIZE. */
#include <float.h>
#include <math.h>

#include "tests/support/views.h"

enum { X, SCALE, BIAS, Y };

typedef struct statistics {
    long double shift, total;
} statistics;

static statistics line_statistics(ph_normalize_op op, const ph_array *x, int64_t first)
{
    int64_t n = ph_array_dim(x, 1), inner = ph_array_dim(x, 2);
    statistics s = {op <= PH_LOG_SOFTMAX ? -INFINITY : 0, 0}, excess = {0, 0};
    for (int64_t k = 0; k < n && op != PH_ROOT_MEAN_SQUARE; k++) {
        long double value = view_get(x, first + k * inner);
        if (op == PH_STANDARDIZE)
            add_exactly(&s.shift, &excess.shift, value / (long double)n);
        else
            s.shift = fmaxl(s.shift, value);
    }
    for (int64_t k = 0; k < n; k++) {
        long double centred = view_get(x, first + k * inner) - s.shift;
        add_exactly(&s.total, &excess.total,
                    op <= PH_LOG_SOFTMAX ? exp((double)centred)
                                         : centred * centred / (long double)n);
    }
    return s;
}

static void check_line(const ph_normalize_params *params, const ph_array *const *views,
                       int64_t first)
{
    statistics s = line_statistics((ph_normalize_op)params->op, views[X], first);
    long double factor = 1 / sqrtl(s.total + params->epsilon);
    for (int64_t k = 0; k < ph_array_dim(views[X], 1); k++) {
        int64_t i = first + k * ph_array_dim(views[X], 2);
        long double centred = view_get(views[X], i) - s.shift, want, size;
        if (params->op == PH_SOFTMAX) {
            want = exp((double)centred) / s.total;
            size = want == 0 ? 0 : want * (1 - centred);
        } else if (params->op == PH_LOG_SOFTMAX) {
            want = centred - logl(s.total);
            size = 1 - want;
        } else {
            want = centred * factor * (views[SCALE] ? view_get(views[SCALE], i) : 1) +
                   (views[BIAS] ? view_get(views[BIAS], i) : 0);
            size = 1 + (fabsl(centred) + fabsl(s.shift)) * factor;
        }
        double got = view_get(views[Y], i);
        long double slack =
            12 * (views[Y]->type == PHASOR_FLOAT32 ? FLT_EPSILON : DBL_EPSILON) * size;
        if (isnan(want) ? !isnan(got) : isinf(want) ? got != want : !(fabsl(got - want) <= slack))
            fail_msg("operation %d on %s gives %g, not %Lg", (int)params->op,
                     ph_shape_text(&views[Y]->shape).text, got, want);
    }
}

/* Far from zero, where exp would overflow and a variance from raw moments would cancel. */
static const ph_array *operand_for(kernel_rig *rig, ph_shape shape)
{
    static const double specials[] = {-INFINITY, -INFINITY, INFINITY, NAN};
    const ph_array *x = random_input(rig, random_type(rig, PH_REALS), shape);
    double offset = (double)(random_below(rig, 3) - 1) * 1000;
    for (int64_t i = 0; i < ph_array_count(x); i++)
        view_set(x, i, offset + 4 * random_signed(&rig->random));
    if (ph_array_count(x) < 10000 && random_below(rig, 4) == 0)
        view_set(x, random_below(rig, ph_array_count(x)),
                 specials[random_below(rig, PH_COUNT(specials))]);
    return x;
}

static void normalize_shape(kernel_rig *rig, ph_shape shape)
{
    const ph_normalize_params params = {random_below(rig, 4), 1e-5};
    const ph_array *views[4] = {operand_for(rig, shape)}, *x = views[X];
    for (int i = SCALE; i <= BIAS; i++)
        if (params.op >= PH_STANDARDIZE && random_below(rig, 4))
            views[i] = random_input(rig, x->type, shape);
    views[Y] =
        ph_array_is_dense(x) && random_below(rig, 2) ? x : random_output(rig, x->type, shape);
    const ph_array *before = clone_view(rig, x), *untouched = clone_view(rig, views[Y]);
    assert_ok(rig_run(rig, make_step(PH_NORMALIZE, &params, sizeof params, views, 4)));
    views[X] = before;
    for (int64_t outer = 0; outer < shape.dims[0]; outer++)
        for (int64_t inner = 0; inner < shape.dims[2]; inner++)
            check_line(&params, views, outer * shape.dims[1] * shape.dims[2] + inner);
    for (int64_t i = 0; i < ph_array_count(x); i++)
        copy_element(x->type, view_element(untouched, i), view_element(views[Y], i));
    assert_same_buffers(views[Y], untouched);
}

static void short_lines(kernel_rig *rig)
{
    ph_shape shape = random_shape(rig, 3, 4000);
    if (random_below(rig, 2))
        shape.dims[2] = 1;
    normalize_shape(rig, shape);
}

static void long_lines(kernel_rig *rig)
{
    const ph_shape shapes[] = {PH_SHAPE(1, 100003, 1), PH_SHAPE(1, 20000, 5), PH_SHAPE(700, 70, 1),
                               PH_SHAPE(2, 30, 900), PH_SHAPE(3001, 3, 1)};
    normalize_shape(rig, shapes[random_below(rig, PH_COUNT(shapes))]);
}

static void normalizes_rows_and_columns(void **state)
{
    (void)state;
    for_random_cases(600, 1, short_lines);
    for_random_cases(12, 3, long_lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(normalizes_rows_and_columns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
