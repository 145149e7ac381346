/* PH_REDUCE and PH_SCAN. */
#include <float.h>
#include <math.h>

#include "tests/support/views.h"

/* A running result, for reals and for integers. Doubles order the random integers well enough. */
typedef struct tally {
    long double value, magnitude;
    uint64_t bits;
    int64_t count, position;
    long double excess;
} tally;

static bool seeks_least(ph_reduce_op op)
{
    return op == PH_REDUCE_MIN || op == PH_REDUCE_ARG_FIRST_MIN || op == PH_REDUCE_ARG_LAST_MIN;
}

static void count_in(tally *t, ph_reduce_op op, phasor_type type, const void *element)
{
    long double x = ph_load_double(type, element, 0);
    uint64_t bits = (uint64_t)ph_load_int(type, element, 0);
    if (op >= PH_REDUCE_MIN) {
        bool last = op == PH_REDUCE_ARG_LAST_MIN || op == PH_REDUCE_ARG_LAST_MAX;
        bool ties = x == t->value || (isnan(x) && isnan(t->value));
        if (t->count == 0 ||
            (ties ? last : isnan(x) || (seeks_least(op) ? x < t->value : x > t->value)))
            *t = (tally){x, 0, bits, t->count, t->count, 0};
    } else if (op == PH_REDUCE_PRODUCT) {
        t->value = t->count ? t->value * x : x;
        t->bits = t->count ? t->bits * bits : bits;
        t->magnitude = fabsl(t->value) * (long double)t->count;
    } else {
        add_exactly(&t->value, &t->excess, op == PH_REDUCE_SUM_SQUARE ? x * x : x);
        t->bits += op == PH_REDUCE_SUM_SQUARE ? bits * bits : bits;
        t->magnitude += op == PH_REDUCE_SUM_SQUARE ? x * x : fabsl(x);
    }
    t->count++;
}

static void expect_tally(tally t, ph_reduce_op op, phasor_type type, const ph_array *y, int64_t i)
{
    if (t.count == 0 && op == PH_REDUCE_PRODUCT)
        t = (tally){.value = 1, .bits = 1};
    if (op > PH_REDUCE_MAX) {
        assert_int_equal(view_get(y, i), t.position);
    } else if (ph_type_in(type, PH_REALS)) {
        long double divisor = op == PH_REDUCE_MEAN ? (long double)t.count : 1, got = view_get(y, i);
        long double slack = 4 * (type == PHASOR_FLOAT32 ? FLT_EPSILON : DBL_EPSILON) * t.magnitude;
        if (isnan(t.value / divisor) ? !isnan(got)
                                     : !(fabsl(got - t.value / divisor) <= slack / divisor))
            fail_msg("operation %d on %d of %s gives %.17g, not %.17g", op, (int)t.count,
                     phasor_type_name(type), (double)got, (double)(t.value / divisor));
    } else {
        int64_t expected = 0;
        if (op == PH_REDUCE_MEAN)
            t.bits = type == PHASOR_UINT64 ? t.bits / (uint64_t)t.count
                                           : (uint64_t)((int64_t)t.bits / t.count);
        ph_store_int(type, &expected, 0, (int64_t)t.bits);
        assert_memory_equal(view_element(y, i), &expected, phasor_type_size(type));
    }
}

static void run_reduce(kernel_rig *rig, ph_reduce_op op, const ph_array *x, const ph_array *y)
{
    const ph_reduce_params params = {op};
    assert_ok(
        rig_run(rig, make_step(PH_REDUCE, &params, sizeof params, (const ph_array *[]){x, y}, 2)));
}

/* Factors near 1, so that products stay in range; and for other operations, ties and NaNs. */
static const ph_array *operand_for(kernel_rig *rig, ph_reduce_op op, ph_shape shape)
{
    ph_types types =
        PH_REALS | PH_INTEGERS | (op == PH_REDUCE_MIN || op == PH_REDUCE_MAX ? PH_BOOLS : 0);
    const ph_array *x = random_input(rig, random_type(rig, types), shape);
    bool has_nan = random_below(rig, 4) == 0;
    for (int64_t i = 0; i < ph_array_count(x) && ph_type_in(x->type, PH_REALS); i++) {
        if (op == PH_REDUCE_PRODUCT)
            view_set(x, i, 1 + random_signed(&rig->random) / (double)ph_array_count(x));
        else if (op > PH_REDUCE_MAX)
            view_set(x, i, copysign((double)random_below(rig, 9), random_signed(&rig->random)));
        if (has_nan && random_below(rig, 200) == 0)
            view_set(x, i, NAN);
    }
    return x;
}

static void reduce_shape(kernel_rig *rig, ph_shape shape)
{
    ph_reduce_op op = (ph_reduce_op)random_below(rig, PH_REDUCE_ARG_LAST_MAX + 1);
    const ph_array *x = operand_for(rig, op, shape);
    ph_shape reduced = shape;
    int64_t only = random_below(rig, shape.rank + 1);
    for (int axis = 0; axis < shape.rank; axis++)
        if (op > PH_REDUCE_MAX ? axis == only : random_below(rig, 2))
            reduced.dims[axis] = 1;
    const ph_array *y = random_output(rig, op > PH_REDUCE_MAX ? PHASOR_INT64 : x->type, reduced);
    const ph_array *untouched = clone_view(rig, y);
    run_reduce(rig, op, x, y);
    tally *tallies = PH_NEW_ARRAY(&rig->region, tally, (size_t)ph_array_count(y));
    for (int64_t i = 0, position[PH_MAX_RANK]; i < ph_array_count(x); i++) {
        int64_t target = 0;
        position_of(&shape, i, position);
        for (int axis = 0; axis < shape.rank; axis++)
            target = target * reduced.dims[axis] + position[axis] % reduced.dims[axis];
        count_in(&tallies[target], op, x->type, element_at(x, position));
    }
    for (int64_t i = 0; i < ph_array_count(y); i++) {
        expect_tally(tallies[i], op, x->type, y, i);
        copy_element(y->type, view_element(untouched, i), view_element(y, i));
    }
    assert_same_buffers(y, untouched);
}

static void small_reduction(kernel_rig *rig)
{
    reduce_shape(rig, random_shape(rig, (int)random_below(rig, 5), 4000));
}

static void large_reduction(kernel_rig *rig)
{
    reduce_shape(rig, random_below(rig, 2) ? PH_SHAPE(3, 5, 5000) : PH_SHAPE(210, 900));
}

static void reduces_any_axes(void **state)
{
    (void)state;
    for_random_cases(1000, 1, small_reduction);
    for_random_cases(4, 3, large_reduction);
}

/* Ties and NaNs across blocks, and lines whose best element is the worst there can be. */
static void long_search(kernel_rig *rig)
{
    static const double planted[] = {2, -2, NAN, INFINITY};
    const ph_reduce_op op = (ph_reduce_op)(PH_REDUCE_ARG_FIRST_MIN + random_below(rig, 4));
    const int64_t n = 40 + random_below(rig, 7000), lines = 1 + 2 * random_below(rig, 2);
    const ph_array *x = rig_tensor(rig, random_type(rig, PH_REALS), PH_SHAPE(n, lines));
    const ph_array *y = rig_tensor(rig, PHASOR_INT64, PH_SHAPE(1, lines));
    const double ground = random_below(rig, 2) ? INFINITY : -INFINITY;
    for (int64_t i = 0, is_flat = random_below(rig, 4) == 0; is_flat && i < n * lines; i++)
        view_set(x, i, ground);
    const double value = planted[random_below(rig, PH_COUNT(planted))];
    for (int64_t left = random_below(rig, 6); left > 0; left--)
        view_set(x, random_below(rig, n * lines), value);
    run_reduce(rig, op, x, y);
    for (int64_t line = 0; line < lines; line++) {
        tally t = {0};
        for (int64_t i = 0; i < n; i++)
            count_in(&t, op, x->type, view_element(x, i * lines + line));
        expect_tally(t, op, x->type, y, line);
    }
}

static void searches_long_lines(void **state)
{
    (void)state;
    for_random_cases(150, 1, long_search);
}

static void empty_reductions(kernel_rig *rig)
{
    static const struct {
        ph_reduce_op op;
        phasor_type type;
        double identity;
    } cases[] = {
        {PH_REDUCE_SUM, PHASOR_FLOAT32, 0},        {PH_REDUCE_PRODUCT, PHASOR_FLOAT64, 1},
        {PH_REDUCE_MIN, PHASOR_FLOAT32, INFINITY}, {PH_REDUCE_MAX, PHASOR_FLOAT64, -INFINITY},
        {PH_REDUCE_MEAN, PHASOR_FLOAT32, NAN},     {PH_REDUCE_MEAN, PHASOR_INT32, 0},
        {PH_REDUCE_MIN, PHASOR_INT8, 127},         {PH_REDUCE_MAX, PHASOR_INT64, -0x1p63},
        {PH_REDUCE_MIN, PHASOR_UINT64, 0x1p64},    {PH_REDUCE_MAX, PHASOR_UINT16, 0},
        {PH_REDUCE_MIN, PHASOR_BOOL, 1},           {PH_REDUCE_MAX, PHASOR_BOOL, 0},
    };
    for (size_t c = 0; c < PH_COUNT(cases); c++) {
        const ph_array *y = random_output(rig, cases[c].type, PH_SHAPE(3, 1, 1, 21));
        run_reduce(rig, cases[c].op, rig_tensor(rig, y->type, PH_SHAPE(3, 0, 4, 21)), y);
        for (int64_t i = 0; i < ph_array_count(y); i++)
            assert_true(isnan(cases[c].identity) ? isnan(view_get(y, i))
                                                 : view_get(y, i) == cases[c].identity);
    }
}

static void nothing_reduces_to_the_identity(void **state)
{
    (void)state;
    for_random_cases(3, 1, empty_reductions);
}

/* Added one after another in float, these sums would be off by a percent. */
static void long_sums_stay_accurate_on_any_threads(void **state)
{
    enum { COUNT = 1 << 21 };
    (void)state;
    kernel_rig rig;
    rig_open(&rig, plainest_isa(), 3);
    ph_pool *pool = rig.pool;
    ph_array *x = rig_tensor(&rig, PHASOR_FLOAT32, PH_SHAPE(COUNT));
    float *data = view_element(x, 0);
    for (int64_t i = 0; i < COUNT; i++)
        data[i] = 0.1F;
    for (int64_t columns = 1; columns <= 16; columns *= 4) {
        *x = ph_dense_array(x->buffer, x->type, &PH_SHAPE(COUNT / columns, columns));
        FOR_EACH_ISA (isa) {
            const ph_array *y = rig_tensor(&rig, x->type, PH_SHAPE(1, columns));
            const ph_array *alone = rig_tensor(&rig, x->type, y->shape);
            rig.planning.processor.isa = isa;
            rig.pool = NULL;
            run_reduce(&rig, PH_REDUCE_MEAN, x, alone);
            rig.pool = pool;
            run_reduce(&rig, PH_REDUCE_MEAN, x, y);
            assert_same_buffers(y, alone);
            assert_true(fabs(view_get(y, 0) / 0.1F - 1) < 2e-6);
        }
    }
    rig_close(&rig);
}

static void scan_shape(kernel_rig *rig, ph_shape shape)
{
    const ph_scan_params params = {random_below(rig, 2) ? PH_REDUCE_SUM : PH_REDUCE_PRODUCT,
                                   (int)random_below(rig, shape.rank), (int)random_below(rig, 2)};
    const ph_array *x = operand_for(rig, params.op, shape), *before = clone_view(rig, x);
    const ph_array *y =
        ph_array_is_dense(x) && random_below(rig, 2) ? x : random_output(rig, x->type, shape);
    assert_ok(
        rig_run(rig, make_step(PH_SCAN, &params, sizeof params, (const ph_array *[]){x, y}, 2)));
    int64_t n = shape.dims[params.axis],
            inner = ph_shape_product(&shape, params.axis + 1, shape.rank);
    for (int64_t line = 0; line < ph_array_count(x) / n; line++) {
        tally t = {0};
        for (int64_t k = 0; k < n; k++) {
            int64_t i = (line / inner * n + k) * inner + line % inner;
            tally without = t;
            count_in(&t, params.op, x->type, view_element(before, i));
            tally due = params.exclusive ? without : t;
            /* Double has nothing wider to add in. */
            due.magnitude *= x->type == PHASOR_FLOAT64 ? (long double)n : 1;
            expect_tally(due, params.op, x->type, y, i);
        }
    }
}

static void small_scan(kernel_rig *rig)
{
    scan_shape(rig, random_shape(rig, 1 + (int)random_below(rig, 4), 3000));
}

static void large_scan(kernel_rig *rig)
{
    scan_shape(rig, random_below(rig, 2) ? PH_SHAPE(150, 400) : PH_SHAPE(5000, 6));
}

static void scans_any_axis(void **state)
{
    (void)state;
    for_random_cases(300, 1, small_scan);
    for_random_cases(8, 3, large_scan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reduces_any_axes),
        cmocka_unit_test(searches_long_lines),
        cmocka_unit_test(nothing_reduces_to_the_identity),
        cmocka_unit_test(long_sums_stay_accurate_on_any_threads),
        cmocka_unit_test(scans_any_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
