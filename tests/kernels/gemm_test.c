/* PH_GEMM against three plain loops. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "tests/support/kernel.h"

typedef enum layout { BY_ROWS, BY_COLUMNS, SCATTERED, ONE_ROW, ONE_COLUMN, LEFT_OUT } layout;

typedef struct operand {
    layout layout;
    bool constant;
    unsigned shared; /* a bit for each of the two batch axes along which it is repeated */
} operand;

typedef struct problem {
    phasor_type type;
    int64_t batch[2], m, n, k;
    operand a, b, addend, y;
    ph_activation activation;
} problem;

static ph_array *matrices(kernel_rig *rig, phasor_type type, const problem *p, operand kind,
                          int64_t rows, int64_t columns)
{
    if (kind.layout == LEFT_OUT)
        return NULL;
    int64_t spread = kind.layout == SCATTERED ? 2 : 1, size = rows * columns * spread;
    ph_array *view = rig_tensor(rig, type, PH_SHAPE(p->batch[0], p->batch[1], 1, size));
    view->shape = PH_SHAPE(p->batch[0], p->batch[1], rows, columns);
    view->buffer->constant = kind.constant;
    const int64_t strides[][2] = {{columns, 1}, {1, rows}, {-2 * columns, 2}, {0, 1}, {1, 0}};
    memcpy(view->strides + 2, strides[kind.layout], sizeof strides[0]);
    if (kind.layout == SCATTERED && size)
        view->offset = size - 2 * columns;
    for (int axis = 0; axis < 2; axis++)
        if (kind.shared >> axis & 1)
            view->strides[axis] = 0;
    return view;
}

/* Element [row, column] of a matrix of the batch, as an index into the view's buffer. */
static int64_t place(const ph_array *view, int64_t matrix, int64_t row, int64_t column)
{
    return view->offset + matrix / ph_array_dim(view, 1) * view->strides[0] +
           matrix % ph_array_dim(view, 1) * view->strides[1] + row * view->strides[2] +
           column * view->strides[3];
}

static double real_at(const ph_array *view, int64_t matrix, int64_t row, int64_t column)
{
    return view ? ph_load_double(view->type, view->buffer->data, place(view, matrix, row, column))
                : 0;
}

static uint64_t integer_at(const ph_array *view, int64_t matrix, int64_t row, int64_t column)
{
    return view ? (uint64_t)ph_load_int(view->type, view->buffer->data,
                                        place(view, matrix, row, column))
                : 0;
}

enum { A, B, ADDEND, A_ZERO, B_ZERO, Y, OPERANDS };

static void check_real(const problem *p, ph_array *const *v, int64_t matrix, int64_t i, int64_t j)
{
    long double sum = real_at(v[ADDEND], matrix, i, j);
    double size = fabs((double)sum);
    for (int64_t k = 0; k < p->k; k++) {
        double term = real_at(v[A], matrix, i, k) * real_at(v[B], matrix, k, j);
        sum += term;
        size += fabs(term);
    }
    double want = (double)sum;
    if (p->activation.kind == PH_ACTIVATION_CLAMP)
        want = fmin(fmax(want, p->activation.low), p->activation.high);
    if (p->activation.kind == PH_ACTIVATION_LEAKY && want < 0)
        want *= p->activation.slope;
    double got = real_at(v[Y], matrix, i, j);
    /* Rounding errors grow as the root of a sum's length, unless equal terms all round one way. */
    bool equal_terms = p->a.layout == ONE_COLUMN && p->b.layout == ONE_ROW;
    double growth = equal_terms ? (double)p->k / 2 : sqrt((double)p->k);
    double unit = p->type == PHASOR_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    if (!(fabs(got - want) <= size * unit * (1 + growth)))
        fail_msg("%d x %d x %d: [%d, %d, %d] is %.17g, not %.17g", (int)p->m, (int)p->k, (int)p->n,
                 (int)matrix, (int)i, (int)j, got, want);
}

static void check_integer(const problem *p, ph_array *const *v, int64_t matrix, int64_t i,
                          int64_t j)
{
    uint64_t want = integer_at(v[ADDEND], matrix, i, j);
    uint64_t a_zero = integer_at(v[A_ZERO], matrix, i, 0);
    uint64_t b_zero = integer_at(v[B_ZERO], matrix, 0, j);
    for (int64_t k = 0; k < p->k; k++)
        want +=
            (integer_at(v[A], matrix, i, k) - a_zero) * (integer_at(v[B], matrix, k, j) - b_zero);
    uint64_t mask = phasor_type_size(v[Y]->type) == 4 ? UINT32_MAX : UINT64_MAX;
    assert_int_equal(integer_at(v[Y], matrix, i, j) & mask, want & mask);
}

static void multiply(kernel_rig *rig, const problem *p, ph_array *const *views)
{
    ph_gemm_params params = {p->activation};
    assert_ok(rig_run(rig, (ph_bound_step){.primitive = PH_GEMM,
                                           .params = &params,
                                           .params_size = sizeof params,
                                           .input_count = Y,
                                           .output_count = 1,
                                           .operands = (const ph_array **)views}));
}

static void multiply_and_check(kernel_rig *rig, const problem *p, ph_array *const *views)
{
    multiply(rig, p, views);
    int64_t count = ph_array_count(views[Y]);
    /* Of a large product, a sample that falls on every row and column. */
    int64_t step = count * p->k > 1000000 ? 37 : 1;
    for (int64_t i = count - 1; i >= 0; i -= step)
        (ph_type_in(p->type, PH_REALS) ? check_real : check_integer)(p, views, i / p->n / p->m,
                                                                     i / p->n % p->m, i % p->n);
}

static void make_operands(kernel_rig *rig, const problem *p, ph_array **views)
{
    phasor_type sum = ph_type_in(p->type, PH_BYTES) ? PHASOR_INT32 : p->type;
    views[A] = matrices(rig, p->type, p, p->a, p->m, p->k);
    views[B] = matrices(rig, p->type, p, p->b, p->k, p->n);
    views[ADDEND] = matrices(rig, sum, p, p->addend, p->m, p->n);
    views[A_ZERO] = views[B_ZERO] = NULL;
    views[Y] = matrices(rig, sum, p, p->y, p->m, p->n);
}

static void check_problem(ph_isa isa, int threads, const problem *p)
{
    kernel_rig rig;
    rig_open(&rig, isa, threads);
    ph_array *views[OPERANDS];
    make_operands(&rig, p, views);
    multiply_and_check(&rig, p, views);
    rig_close(&rig);
}

static int64_t below(uint64_t *random, int64_t limit)
{
    return (int64_t)(random_bits(random) >> 33) % limit;
}

static operand random_operand(uint64_t *random, layout limit)
{
    return (operand){below(random, 3) ? (layout)below(random, limit) : BY_ROWS, below(random, 2),
                     (unsigned)below(random, 4)};
}

static problem random_problem(uint64_t *random, phasor_type type)
{
    static const int64_t limits[] = {1, 4, 20, 20, 70, 150};
    static const ph_activation activations[] = {
        {0}, {PH_ACTIVATION_CLAMP, -0.25, 0.5, 0}, {PH_ACTIVATION_LEAKY, 0, 0, 0.125}};
    problem p = {.type = type, .batch = {1, 1}};
    for (int axis = 0; axis < 2; axis++)
        p.batch[axis] += below(random, 3) ? 0 : below(random, 3);
    p.m = 1 + below(random, limits[below(random, 5)]);
    p.n = 1 + below(random, limits[below(random, 6)]);
    p.k = below(random, 1 + limits[below(random, 5)]);
    p.a = random_operand(random, LEFT_OUT);
    p.b = random_operand(random, LEFT_OUT);
    p.addend = random_operand(random, LEFT_OUT + 1);
    p.y.layout = random_operand(random, ONE_ROW).layout;
    if (ph_type_in(type, PH_REALS))
        p.activation = activations[below(random, 3)];
    return p;
}

static void small_products_of_any_layout(void **state)
{
    (void)state;
    FOR_EACH_ISA (isa) {
        uint64_t random = 1;
        for (int i = 0; i < 1500; i++) {
            problem p = random_problem(&random, i % 3 ? PHASOR_FLOAT32 : PHASOR_FLOAT64);
            check_problem(isa, 1, &p);
        }
    }
}

static void products_of_several_blocks(void **state)
{
    (void)state;
    static const int64_t sizes[][3] = {{1, 300, 700}, {270, 1, 700},  {3, 70, 6000}, {1, 19, 6000},
                                       {500, 20, 9},  {50, 300, 330}, {260, 90, 400}};
    FOR_EACH_ISA (isa) {
        uint64_t random = 2;
        for (size_t i = 0; i < 8 * PH_COUNT(sizes); i++) {
            problem p = random_problem(&random, i % 4 ? PHASOR_FLOAT32 : PHASOR_FLOAT64);
            const int64_t *size = sizes[i % PH_COUNT(sizes)];
            p.batch[0] = 1, p.m = size[0], p.n = size[1], p.k = size[2];
            check_problem(isa, 1 + (int)i % 3, &p);
        }
    }
}

static void integers_wrap(void **state)
{
    (void)state;
    static const phasor_type types[] = {PHASOR_INT32, PHASOR_INT64, PHASOR_UINT32, PHASOR_UINT64};
    uint64_t random = 3;
    for (int i = 0; i < 100; i++) {
        problem p = random_problem(&random, types[i % 4]);
        check_problem(plainest_isa(), 1, &p);
    }
}

static void check_bytes(ph_isa isa, problem p, uint64_t *random)
{
    kernel_rig rig;
    rig_open(&rig, isa, 2);
    if (below(random, 2))
        rig_use_byte_dots(&rig);
    ph_array *views[OPERANDS];
    make_operands(&rig, &p, views);
    for (int i = A; i <= B; i++) {
        operand zeros = {below(random, 3) ? BY_ROWS : LEFT_OUT, below(random, 4),
                         (unsigned)below(random, 4)};
        views[i]->type = below(random, 2) ? PHASOR_INT8 : PHASOR_UINT8;
        views[A_ZERO + i] = matrices(&rig, views[i]->type, &p, zeros, i ? 1 : p.m, i ? p.n : 1);
        if (views[A_ZERO + i] && below(random, 2))
            views[A_ZERO + i]->strides[2 + i] = 0;
    }
    multiply_and_check(&rig, &p, views);
    rig_close(&rig);
}

static void bytes_are_exact(void **state)
{
    (void)state;
    FOR_EACH_ISA (isa) {
        uint64_t random = 5;
        for (int i = 0; i < 1000; i++) {
            problem p = random_problem(&random, PHASOR_INT8);
            if (i % 100 == 0)
                p.m += 100, p.n += 150, p.k += 300;
            check_bytes(isa, p, &random);
        }
    }
}

static void keep_a_band(const ph_array *weights, bool along_rows)
{
    int64_t rows = ph_array_dim(weights, -2), columns = ph_array_dim(weights, -1);
    for (int64_t i = 0; i < rows * columns; i++) {
        double row = (double)(i / columns % rows) / (double)rows;
        double column = (double)(i % columns) / (double)columns;
        /* The last lines are empty, as a mel bank's are above its top frequency. */
        if (fabs(row - column) > 0.03 || (along_rows ? row : column) > 0.7)
            view_set(weights, i, 0);
    }
}

static void banded_constants_skip_their_zeros(void **state)
{
    (void)state;
    FOR_EACH_ISA (isa) {
        uint64_t random = 4;
        for (int i = 0; i < 40; i++) {
            problem p = random_problem(&random, i % 3 ? PHASOR_FLOAT32 : PHASOR_FLOAT64);
            bool in_a = i % 2;
            p.batch[0] = p.batch[1] = 1, p.k = i % 5 ? 90 : 700, p.m += 6, p.n += 6;
            *(in_a ? &p.m : &p.n) = 200;
            p.a = (operand){.layout = (layout)below(&random, 3), .constant = in_a};
            p.b = (operand){.layout = (layout)below(&random, 3), .constant = !in_a};
            kernel_rig rig;
            rig_open(&rig, isa, 1);
            ph_array *views[OPERANDS];
            make_operands(&rig, &p, views);
            keep_a_band(views[in_a ? A : B], in_a);
            multiply_and_check(&rig, &p, views);
            assert_string_equal(rig.kernel_name, "gemm banded");
            rig_close(&rig);
        }
    }
}

static void one_row_skips_its_zeros(void **state)
{
    (void)state;
    FOR_EACH_ISA (isa) {
        uint64_t random = 6;
        for (int i = 0; i < 40; i++) {
            problem p = random_problem(&random, i % 3 ? PHASOR_FLOAT32 : PHASOR_FLOAT64);
            p.m = 1, p.n = 64 + below(&random, 200), p.k = 64 + below(&random, 700);
            p.a.layout = BY_ROWS, p.b.constant = true;
            kernel_rig rig;
            rig_open(&rig, isa, 1);
            ph_array *views[OPERANDS];
            make_operands(&rig, &p, views);
            for (int64_t k = 0; k < ph_array_count(views[A]); k++)
                if (below(&random, 8) <= i % 8)
                    view_set(views[A], k, 0);
            multiply_and_check(&rig, &p, views);
            rig_close(&rig);
        }
    }
}

static void huge_weights_by_columns_are_not_copied(void **state)
{
    (void)state;
    const problem p = {PHASOR_FLOAT32, {1, 1}, 15, 2100, 500, .b = {BY_COLUMNS, true, 3}};
    FOR_EACH_ISA (isa) {
        kernel_rig rig;
        rig_open(&rig, isa, 1);
        ph_array *views[OPERANDS];
        make_operands(&rig, &p, views);
        multiply_and_check(&rig, &p, views);
        assert_true(rig.planning.device ||
                    atomic_load(&rig.heap.used) < views[B]->buffer->bytes / 2);
        rig_close(&rig);
    }
}

static void threads_do_not_change_a_bit(void **state)
{
    (void)state;
    const problem p = {PHASOR_FLOAT32, {1, 1}, 301, 203, 350, .addend = {.layout = ONE_ROW}};
    FOR_EACH_ISA (isa) {
        kernel_rig rigs[2];
        ph_array *views[2][OPERANDS];
        for (int i = 0; i < 2; i++) {
            rig_open(&rigs[i], isa, 1 + 2 * i);
            make_operands(&rigs[i], &p, views[i]);
            multiply(&rigs[i], &p, views[i]);
        }
        assert_memory_equal(views[0][Y]->buffer->data, views[1][Y]->buffer->data,
                            ph_array_bytes(views[0][Y]));
        rig_close(&rigs[0]);
        rig_close(&rigs[1]);
    }
}

static void activations_keep_nan(void **state)
{
    (void)state;
    FOR_EACH_ISA (isa) {
        for (int64_t kind = PH_ACTIVATION_CLAMP; kind <= PH_ACTIVATION_LEAKY; kind++) {
            const problem p = {PHASOR_FLOAT32, {1, 1}, 2, 19, 5, .activation = {kind, 0, 6, 0.5}};
            kernel_rig rig;
            rig_open(&rig, isa, 1);
            ph_array *views[OPERANDS];
            make_operands(&rig, &p, views);
            view_set(views[A], 2, NAN);
            multiply(&rig, &p, views);
            for (int64_t i = 0; i < 2 * p.n; i++)
                assert_int_equal(isnan(view_get(views[Y], i)) != 0, i < p.n);
            rig_close(&rig);
        }
    }
}

static void weights_are_packed_once_for_all_lengths(void **state)
{
    (void)state;
    kernel_rig rig;
    rig_open(&rig, plainest_isa(), 1);
    problem p = {PHASOR_FLOAT32, {1, 1}, 10, 256, 256, .b = {BY_COLUMNS, true, 3}};
    ph_array *views[OPERANDS];
    make_operands(&rig, &p, views);
    multiply_and_check(&rig, &p, views);
    ph_array *weights = views[B];
    size_t before = atomic_load(&rig.heap.used);
    p.m = 13, p.batch[0] = 2;
    make_operands(&rig, &p, views);
    weights->shape = views[B]->shape;
    views[B] = weights;
    multiply_and_check(&rig, &p, views);
    assert_true(atomic_load(&rig.heap.used) - before < weights->buffer->bytes / 2);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_products_of_any_layout),
        cmocka_unit_test(products_of_several_blocks),
        cmocka_unit_test(integers_wrap),
        cmocka_unit_test(bytes_are_exact),
        cmocka_unit_test(banded_constants_skip_their_zeros),
        cmocka_unit_test(one_row_skips_its_zeros),
        cmocka_unit_test(huge_weights_by_columns_are_not_copied),
        cmocka_unit_test(threads_do_not_change_a_bit),
        cmocka_unit_test(activations_keep_nan),
        cmocka_unit_test(weights_are_packed_once_for_all_lengths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
