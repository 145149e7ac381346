/* MatMul and Gemm. */
#include "ops/matrix/matmul.h"

#include <math.h>

#include "ops/math/activation.h"

static const ph_view *as_batch(ph_lowering *l, const ph_view *x, ph_extents batch)
{
    ph_append_dim(l, &batch, ph_length(x, -2));
    ph_append_dim(l, &batch, ph_length(x, -1));
    return ph_broadcast(l, x, batch);
}

ph_factors ph_matmul_factors(ph_lowering *l, const ph_view *a, const ph_view *b)
{
    int a_rank = a->shape.rank, b_rank = b->shape.rank;
    PH_REQUIRE(l, a_rank > 0 && b_rank > 0, "cannot multiply shapes %s and %s: one is a scalar",
               PH_SHAPE_OF(a), PH_SHAPE_OF(b));
    const ph_view *left = a_rank > 1 ? a : ph_insert_axis(l, a, 0);
    const ph_view *right = b_rank > 1 ? b : ph_insert_axis(l, b, 1);
    PH_REQUIRE(l, ph_equal(ph_length(left, -1), ph_length(right, -2)),
               "cannot multiply shapes %s and %s: %" PRId64 " columns meet %" PRId64 " rows",
               PH_SHAPE_OF(a), PH_SHAPE_OF(b), ph_dim(left, -1), ph_dim(right, -2));

    ph_extents left_batch = left->shape, right_batch = right->shape;
    left_batch.rank -= 2;
    right_batch.rank -= 2;
    ph_extents batch = ph_broadcast_shapes(l, &left_batch, &right_batch);
    ph_factors factors = {as_batch(l, left, batch), as_batch(l, right, batch), batch, batch};
    ph_append_dim(l, &factors.product, ph_length(left, -2));
    ph_append_dim(l, &factors.product, ph_length(right, -1));
    if (a_rank > 1)
        ph_append_dim(l, &factors.result, ph_length(left, -2));
    if (b_rank > 1)
        ph_append_dim(l, &factors.result, ph_length(right, -1));
    return factors;
}

static void lower_matmul(ph_lowering *l)
{
    ph_factors factors = ph_matmul_factors(l, ph_input(l, 0), ph_input_like(l, 1, 0));
    ph_output(l, 0, ph_reshape(l, ph_matmul(l, factors.a, factors.b, NULL), factors.result));
}

static const ph_view *gemm_factor(ph_lowering *l, int index, const char *transposes)
{
    const ph_view *x = ph_input_like(l, index, 0);
    bool takes_any_rank = index == 0 && ph_opset_of(l) >= 29;
    PH_REQUIRE(l, x->shape.rank == 2 || takes_any_rank, "%c has shape %s, but must be a matrix",
               "AB"[index], PH_SHAPE_OF(x));
    return ph_attr_int(l, transposes, 0) && x->shape.rank > 1 ? ph_transposed(l, x) : x;
}

const ph_view *ph_gemm_of_node(ph_lowering *l)
{
    ph_factors factors =
        ph_matmul_factors(l, gemm_factor(l, 0, "transA"), gemm_factor(l, 1, "transB"));
    double alpha = ph_attr_float(l, "alpha", 1), beta = ph_attr_float(l, "beta", 1);
    const ph_view *c = ph_has_input(l, 2) ? ph_input_like(l, 2, 0) : NULL;
    if (c)
        (void)ph_broadcast(l, c, factors.result);
    /* As in BLAS, a beta of 0 ignores C, even where it is NaN. */
    if (beta == 0)
        c = NULL;

    /* Integers take fractional factors in double, and the sum is then truncated. */
    phasor_type type = factors.a->type;
    bool is_fractional = alpha != trunc(alpha) || beta != trunc(beta);
    bool is_negative = ph_type_in(type, PH_UNSIGNED) && (alpha < 0 || beta < 0);
    phasor_type sum_type =
        ph_type_in(type, PH_INTEGERS) && (is_fractional || is_negative) ? PHASOR_FLOAT64 : type;
    if (c)
        c = ph_scaled(l, ph_cast(l, c, sum_type), beta);
    if (alpha == 1 && sum_type == type)
        return ph_reshape(l, ph_matmul(l, factors.a, factors.b, c), factors.result);
    const ph_view *y =
        ph_scaled(l, ph_cast(l, ph_matmul(l, factors.a, factors.b, NULL), sum_type), alpha);
    y = ph_cast(l, c ? ph_binary(l, PH_MAP_ADD, y, c) : y, type);
    return ph_reshape(l, y, factors.result);
}

static void lower_gemm(ph_lowering *l)
{
    ph_output(l, 0, ph_gemm_of_node(l));
}

enum { WIDE_NUMBERS = PH_FLOATS | PH_INDICES | PH_TYPE(UINT32) | PH_TYPE(UINT64) };

const ph_operator ph_matmul_operators[] = {
    {"MatMul", 1, 2, 2, 1, WIDE_NUMBERS, PH_WIDENS, .lower = lower_matmul},
    {"Gemm", 7, 2, 3, 1, WIDE_NUMBERS, PH_WIDENS, .lower = lower_gemm},
    {0}};
