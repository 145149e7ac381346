/* Reductions, the positions of extremes, and running sums and products. */
#include <math.h>

#include "ops/tensor/operands.h"

static uint32_t reduced_axes(ph_lowering *l)
{
    ph_ints axes = ph_list_operand(l, "axes", 1);
    int rank = ph_input(l, 0)->shape.rank;
    if (axes.count == 0 && !ph_attr_int(l, "noop_with_empty_axes", 0))
        return (1U << rank) - 1;
    return ph_axis_set(l, axes, rank);
}

static void output_reduced(ph_lowering *l, const ph_view *y, uint32_t axes)
{
    ph_output(l, 0, ph_attr_int(l, "keepdims", 1) ? y : ph_drop_axes(l, y, axes));
}

static void plain(ph_lowering *l)
{
    uint32_t axes = reduced_axes(l);
    output_reduced(l, ph_reduce(l, ph_variant(l), ph_input(l, 0), axes), axes);
}

static void l1_norm(ph_lowering *l)
{
    uint32_t axes = reduced_axes(l);
    const ph_view *sizes = ph_unary(l, PH_MAP_ABS, ph_input(l, 0));
    output_reduced(l, ph_reduce(l, PH_REDUCE_SUM, sizes, axes), axes);
}

static const ph_view *log_sum(ph_lowering *l, const ph_view *x, uint32_t axes)
{
    return ph_unary(l, PH_MAP_LOG, ph_reduce(l, PH_REDUCE_SUM, x, axes));
}

/* Less the peak, nothing overflows. An infinite peak would give NaN, and needs no such care. */
static const ph_view *log_sum_exp(ph_lowering *l, const ph_view *x, uint32_t axes)
{
    const ph_view *peak = ph_reduce(l, PH_REDUCE_MAX, x, axes);
    const ph_view *finite = ph_with_scalar(l, PH_MAP_LESS, ph_unary(l, PH_MAP_ABS, peak), INFINITY);
    peak = ph_select(l, finite, peak, ph_scalar(l, x->type, 0));
    const ph_view *terms = ph_unary(l, PH_MAP_EXP, ph_binary(l, PH_MAP_SUB, x, peak));
    return ph_binary(l, PH_MAP_ADD, log_sum(l, terms, axes), peak);
}

enum { L2_NORM, LOG_SUM, LOG_SUM_EXP };

/* These take integers through double. */
static void real_valued(ph_lowering *l)
{
    uint32_t axes = reduced_axes(l);
    const ph_view *x = ph_input(l, 0);
    const ph_view *y = ph_type_in(x->type, PH_REALS) ? x : ph_cast(l, x, PHASOR_FLOAT64);
    if (ph_variant(l) == L2_NORM)
        y = ph_unary(l, PH_MAP_SQRT, ph_reduce(l, PH_REDUCE_SUM_SQUARE, y, axes));
    else
        y = ph_variant(l) == LOG_SUM ? log_sum(l, y, axes) : log_sum_exp(l, y, axes);
    output_reduced(l, ph_cast(l, y, x->type), axes);
}

static void position(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank);
    ph_reduce_op op = ph_variant(l);
    if (ph_attr_int(l, "select_last_index", 0))
        op = op == PH_REDUCE_ARG_FIRST_MIN ? PH_REDUCE_ARG_LAST_MIN : PH_REDUCE_ARG_LAST_MAX;
    output_reduced(l, ph_reduce(l, op, x, 1U << axis), 1U << axis);
}

static void cumulative(ph_lowering *l)
{
    int64_t axis = ph_input_int(l, 1);
    const ph_view *x = ph_input(l, 0);
    ph_scan_params scan = {ph_variant(l), ph_axis(l, axis, x->shape.rank),
                           ph_attr_int(l, "exclusive", 0) != 0};
    bool backwards = ph_attr_int(l, "reverse", 0);
    if (backwards)
        x = ph_reverse(l, x, scan.axis);
    const ph_view *y = ph_emit(
        l, &(ph_emission){PH_SCAN, PH_PARAMS(scan), PH_INPUTS(x), PH_OUTPUT(x->type, x->shape)})[0];
    ph_output(l, 0, backwards ? ph_reverse(l, y, scan.axis) : y);
}

#define REDUCTION(name, types, function, which)                                                    \
    {                                                                                              \
        name, 1, 1, 2, 1, types, PH_WIDENS, function, .variant = (which)                           \
    }

const ph_operator ph_reduce_operators[] = {
    REDUCTION("ReduceSum", PH_NUMBERS, plain, PH_REDUCE_SUM),
    REDUCTION("ReduceMean", PH_NUMBERS, plain, PH_REDUCE_MEAN),
    REDUCTION("ReduceSumSquare", PH_NUMBERS, plain, PH_REDUCE_SUM_SQUARE),
    REDUCTION("ReduceProd", PH_NUMBERS, plain, PH_REDUCE_PRODUCT),
    REDUCTION("ReduceMin", PH_ANY_TYPE, plain, PH_REDUCE_MIN),
    REDUCTION("ReduceMax", PH_ANY_TYPE, plain, PH_REDUCE_MAX),
    REDUCTION("ReduceL1", PH_NUMBERS, l1_norm, 0),
    REDUCTION("ReduceL2", PH_NUMBERS, real_valued, L2_NORM),
    REDUCTION("ReduceLogSum", PH_NUMBERS, real_valued, LOG_SUM),
    REDUCTION("ReduceLogSumExp", PH_NUMBERS, real_valued, LOG_SUM_EXP),
    {"ArgMin", 1, 1, 1, 1, PH_NUMBERS, PH_WIDENS, position, .variant = PH_REDUCE_ARG_FIRST_MIN},
    {"ArgMax", 1, 1, 1, 1, PH_NUMBERS, PH_WIDENS, position, .variant = PH_REDUCE_ARG_FIRST_MAX},
    {"CumSum", 11, 2, 2, 1, PH_NUMBERS, PH_WIDENS, cumulative, .variant = PH_REDUCE_SUM},
    {"CumProd", 26, 2, 2, 1, PH_NUMBERS, PH_WIDENS, cumulative, .variant = PH_REDUCE_PRODUCT},
    {0},
};
