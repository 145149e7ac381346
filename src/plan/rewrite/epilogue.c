/* Folds a scale, a bias, a residual or an activation into the product or convolution before it,
 * and an activation into the convolutions after it. */
#include <math.h>

#include "base/subset.h"
#include "kernel/filter.h"
#include "plan/rewrite/quantized.h"

enum { BIAS = 2, ADDEND = 3, INPUTS = 4 };

/* A pass over fewer stays in the cache, and costs no more than it would inside a convolution. */
enum { LEAST_ELEMENTS = 1 << 13 };

/* A step about to be emitted again. */
typedef struct product {
    const ph_step *step;
    const ph_view *inputs[INPUTS];
    union {
        ph_gemm_params gemm;
        ph_conv_params conv;
    } params;
    ph_activation *activation;
    bool needs_exact_sums;
} product;

static bool open_product(const ph_view *view, product *p)
{
    const ph_step *step = ph_producer(view);
    if (!step || !ph_is_read_once(view) || !ph_type_in(view->type, PH_REALS) ||
        ph_step_output(step, 0)->type != view->type)
        return false;
    if (step->primitive == PH_GEMM) {
        p->params.gemm = *(const ph_gemm_params *)step->params;
        p->activation = &p->params.gemm.activation;
    } else if (step->primitive == PH_CONV || step->primitive == PH_CONV_TRANSPOSE) {
        p->params.conv = *(const ph_conv_params *)step->params;
        p->activation = &p->params.conv.activation;
    } else {
        return false;
    }
    p->step = step;
    p->needs_exact_sums = ph_needs(step, PH_NEEDS_EXACT_SUMS);
    for (int i = 0; i < INPUTS; i++)
        p->inputs[i] = ph_step_input(step, i);
    return true;
}

bool ph_fold_activation(ph_activation *activation, ph_map_op op, double value)
{
    if (isnan(value))
        return false;
    if (op == PH_MAP_LEAKY && activation->kind == PH_ACTIVATION_NONE) {
        *activation = (ph_activation){.kind = PH_ACTIVATION_LEAKY, .slope = value};
        return true;
    }
    if (activation->kind == PH_ACTIVATION_NONE)
        *activation = (ph_activation){PH_ACTIVATION_CLAMP, -INFINITY, INFINITY, 0};
    if (op == PH_MAP_LEAKY || activation->kind != PH_ACTIVATION_CLAMP ||
        (op == PH_MAP_MAX && value > activation->high))
        return false;
    if (op == PH_MAP_MAX)
        activation->low = fmax(activation->low, value);
    else
        activation->high = fmin(activation->high, value);
    return true;
}

static bool fold_residual(product *p, const ph_view *addend)
{
    if (p->step->primitive != PH_CONV || p->inputs[ADDEND] || !ph_is_dense(addend) ||
        ph_less(ph_size(addend), LEAST_ELEMENTS))
        return false;
    p->inputs[ADDEND] = addend;
    return true;
}

static bool fold_addend(ph_draft *draft, product *p, const ph_view *addend)
{
    if (p->step->primitive != PH_GEMM) {
        if (!ph_is_constant(addend) || !ph_varies_only_along(addend, 1))
            return fold_residual(p, addend);
        addend = ph_line_of(draft, addend, 1);
    }
    const ph_view *bias = p->inputs[BIAS];
    if (bias && !(ph_is_constant(bias) && ph_is_constant(addend)))
        return false;
    p->inputs[BIAS] = bias ? ph_binary(&draft->lowering, PH_MAP_ADD, bias, addend) : addend;
    return true;
}

/* Scales each output channel of a convolution's weights. */
static const ph_view *scaled_filters(ph_lowering *l, const product *p, const ph_view *factors)
{
    const ph_view *weights = p->inputs[1];
    int64_t groups = p->params.conv.groups, rows = ph_dim(weights, 0) / groups;
    int64_t columns = ph_dim(weights, 1),
            taps = ph_pin(ph_extents_product(&weights->shape, 2, weights->shape.rank));
    factors = ph_reshape(l, factors,
                         p->step->primitive == PH_CONV ? PH_EXTENTS(groups, rows, 1, 1)
                                                       : PH_EXTENTS(groups, 1, columns, 1));
    const ph_view *grouped = ph_reshape(l, weights, PH_EXTENTS(groups, rows, columns, taps));
    return ph_reshape(l, ph_binary(l, PH_MAP_MUL, grouped, factors), weights->shape);
}

static bool counts(ph_lowering *l, const ph_view *weights, int axis)
{
    const ph_array filters = ph_pinned_array(weights);
    return ph_examine_filters(l->planning, &filters, axis) & PH_FILTER_COUNTS;
}

static bool fold_factor(ph_draft *draft, product *p, const ph_view *factor)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *bias = p->inputs[BIAS];
    bool is_gemm = p->step->primitive == PH_GEMM;
    int weights = is_gemm && !ph_is_constant(p->inputs[1]) ? 0 : 1;
    int axis = is_gemm ? factor->shape.rank - 2 + weights : 1;
    double value = 1;
    (void)ph_known_scalar(l, factor, &value);
    if (!ph_is_constant(factor) || !ph_is_constant(p->inputs[weights]) || !isfinite(value) ||
        (bias && !ph_is_constant(bias)) || p->inputs[ADDEND] ||
        !ph_varies_only_along(factor, axis) || !ph_is_number(ph_length(factor, axis)))
        return false;
    if (is_gemm && ph_may_rewrite(draft, PH_REWRITE_PACKED_WEIGHTS) &&
        (PH_HAS_QUANTISATION && ph_has_packed_weights(l, p->step)))
        return false;
    /* Integers that are scaled one by one do not add up to their scaled sum. */
    int filters = is_gemm ? axis : p->step->primitive == PH_CONV_TRANSPOSE;
    if (p->needs_exact_sums && counts(l, p->inputs[weights], filters))
        return false;
    const ph_view *line = ph_line_of(draft, factor, axis);
    if (is_gemm && weights == 0)
        line = ph_insert_axis(l, line, -1);
    p->inputs[weights] =
        is_gemm ? ph_binary(l, PH_MAP_MUL, p->inputs[weights], line) : scaled_filters(l, p, line);
    if (bias)
        p->inputs[BIAS] = ph_binary(l, PH_MAP_MUL, bias, line);
    return true;
}

/* Folds `y op other`, where `other` has the product's shape. */
static bool fold(ph_draft *draft, product *p, ph_map_op op, const ph_view *other)
{
    ph_lowering *l = &draft->lowering;
    double value;
    if (op == PH_MAP_MIN || op == PH_MAP_MAX || op == PH_MAP_LEAKY)
        return ph_known_scalar(l, other, &value) && ph_fold_activation(p->activation, op, value);
    if (p->activation->kind != PH_ACTIVATION_NONE)
        return false;
    if (op == PH_MAP_SUB)
        return ph_is_constant(other) && fold_addend(draft, p, ph_unary(l, PH_MAP_NEG, other));
    return op == PH_MAP_ADD ? fold_addend(draft, p, other) : fold_factor(draft, p, other);
}

const ph_view *ph_fold_epilogue(ph_draft *draft, ph_step *step)
{
    ph_map_op op = ph_only_op(step);
    bool commutes = ph_map_commutes(op);
    if (!commutes && op != PH_MAP_SUB && op != PH_MAP_LEAKY)
        return NULL;
    for (int side = 0; side <= commutes; side++) {
        const ph_view *y = step->operands[side];
        product p;
        const ph_view *other =
            open_product(y, &p) ? ph_pull_back(draft, y, step->operands[1 - side]) : NULL;
        if (other && fold(draft, &p, op, other))
            return ph_moved_to(draft, y,
                               ph_emit_like(draft, p.step, &p.params, p.inputs,
                                            p.inputs[ADDEND] ? INPUTS : ADDEND,
                                            &ph_step_output(p.step, 0)->shape));
    }
    return NULL;
}

static bool only_convolutions_read(const ph_view *view)
{
    ph_readers readers = ph_readers_of(view->buffer);
    for (size_t i = 0; i < readers.count; i++) {
        ph_primitive reader = readers.items[i].step->primitive;
        if ((reader != PH_CONV && reader != PH_CONV_TRANSPOSE) || readers.items[i].input != 0)
            return false;
    }
    return readers.count > 0;
}

const ph_view *ph_fold_prologue(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    if (step->primitive != PH_CONV && step->primitive != PH_CONV_TRANSPOSE)
        return NULL;
    const ph_step *map = ph_made_by(step->operands[0], PH_MAP);
    ph_map_op op = ph_only_op(map);
    if (op != PH_MAP_LEAKY && op != PH_MAP_MAX)
        return NULL;
    const ph_view *source = map->operands[0];
    ph_conv_params params = *(const ph_conv_params *)step->params;
    bool ends_a_chain = ph_made_by(source, PH_MAP) && ph_is_read_once(source); /* so it is free */
    double value;
    ph_view x;
    if (ends_a_chain || params.before.kind != PH_ACTIVATION_NONE || !ph_is_dense(source) ||
        !ph_known_scalar(l, map->operands[1], &value) || (op == PH_MAP_MAX && value > 0) ||
        !ph_fold_activation(&params.before, op, value) ||
        !only_convolutions_read(step->operands[0]) ||
        ph_less(ph_size(step->operands[0]), LEAST_ELEMENTS) ||
        !ph_look_through(step->operands[0], source, &x))
        return NULL;
    const ph_view *inputs[INPUTS] = {ph_keep_view(l, &x)};
    for (int i = 1; i < step->input_count; i++)
        inputs[i] = step->operands[i];
    return ph_emit_like(draft, step, &params, inputs, step->input_count,
                        &ph_step_output(step, 0)->shape);
}
