/* Finds normalisations that are spelled out, as exporters do before opset 17. */
#include "plan/rewrite/rule.h"

enum { X, SCALE, BIAS, INPUTS };

/* If `view` is all of a step's result, broadcast or as it stands: that step. */
static const ph_step *plainly_made_by(const ph_view *view, ph_primitive primitive)
{
    const ph_step *step = ph_made_by(view, primitive);
    const ph_view *result = step ? ph_step_output(step, 0) : NULL;
    if (!result || !ph_equal(view->offset, 0) || view->shape.rank != result->shape.rank)
        return NULL;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        bool is_same = ph_equal(ph_length(result, axis), 1)
                           ? !ph_moves_along(view, axis)
                           : ph_equal(ph_length(view, axis), ph_length(result, axis)) &&
                                 ph_equal(view->strides[axis], result->strides[axis]);
        if (!is_same)
            return NULL;
    }
    return step;
}

static const ph_step *operation(const ph_view *view, ph_map_op op)
{
    const ph_step *step = plainly_made_by(view, PH_MAP);
    return ph_only_op(step) == op ? step : NULL;
}

static const ph_step *mean(const ph_view *view)
{
    const ph_step *step = plainly_made_by(view, PH_REDUCE);
    return step && ((const ph_reduce_params *)step->params)->op == PH_REDUCE_MEAN ? step : NULL;
}

/* If `spread` is sqrt(mean(x * x) + epsilon): the shape of that mean. */
static const ph_extents *spread_of(ph_lowering *l, const ph_view *spread, const ph_view *x,
                                   double *epsilon)
{
    const ph_step *root = operation(spread, PH_MAP_SQRT);
    const ph_step *sum = root ? operation(root->operands[0], PH_MAP_ADD) : NULL;
    const ph_step *variance = sum ? mean(sum->operands[0]) : NULL;
    const ph_step *square = variance ? operation(variance->operands[0], PH_MAP_MUL) : NULL;
    if (!square || !ph_known_scalar(l, sum->operands[1], epsilon) ||
        !ph_extents_equal(&variance->operands[0]->shape, &x->shape) ||
        !ph_same_view(square->operands[0], x) || !ph_same_view(square->operands[1], x))
        return NULL;
    return &ph_step_output(variance, 0)->shape;
}

/* What `centred` is the deviations of, from means of this shape; or NULL. */
static const ph_view *uncentred(const ph_view *centred, const ph_extents *means)
{
    const ph_step *difference = operation(centred, PH_MAP_SUB);
    const ph_step *centre = difference ? mean(difference->operands[1]) : NULL;
    bool matches = centre && ph_extents_equal(&ph_step_output(centre, 0)->shape, means) &&
                   ph_extents_equal(&centre->operands[0]->shape, &centred->shape) &&
                   ph_same_view(centre->operands[0], difference->operands[0]);
    return matches ? centre->operands[0] : NULL;
}

/* [outer, n, inner], if the reduced axes are neighbours. */
static bool find_lines(const ph_extents *all, const ph_extents *means, ph_extents *lines)
{
    *lines = PH_EXTENTS(1, 1, 1);
    for (int axis = 0; axis < all->rank; axis++) {
        bool is_reduced = !ph_equal(all->dims[axis], means->dims[axis]);
        if (is_reduced && ph_less(1, lines->dims[2]))
            return false;
        ph_extent *part = &lines->dims[is_reduced ? 1 : ph_less(1, lines->dims[1]) ? 2 : 0];
        *part = ph_mul(*part, all->dims[axis]);
    }
    return true;
}

static const ph_view *find(ph_lowering *l, const ph_view *x, const ph_view *spread)
{
    ph_normalize_params params = {.op = PH_ROOT_MEAN_SQUARE};
    const ph_extents *means = spread_of(l, spread, x, &params.epsilon);
    ph_extents lines;
    /* With no epsilon, a constant line is finite or not by the rounding of its mean. */
    if (!means || !(params.epsilon > 0) || !find_lines(&x->shape, means, &lines))
        return NULL;
    const ph_view *source = uncentred(x, means);
    params.op = source ? PH_STANDARDIZE : params.op;
    return ph_emit(l, &(ph_emission){PH_NORMALIZE, PH_PARAMS(params),
                                     PH_INPUTS(ph_reshape(l, source ? source : x, lines)),
                                     PH_OUTPUT(x->type, lines)})[0];
}

/* Gives a normalisation the scale, or the bias, that follows it. */
static const ph_view *fold(ph_draft *draft, int role, const ph_view *y, const ph_view *other)
{
    const ph_step *norm = ph_made_by(y, PH_NORMALIZE);
    if (!norm || !ph_is_read_once(y) || ph_step_input(norm, role) || ph_step_input(norm, BIAS) ||
        ((const ph_normalize_params *)norm->params)->op < PH_STANDARDIZE || !ph_is_constant(other))
        return NULL;
    const ph_view *inputs[INPUTS] = {norm->operands[X], ph_step_input(norm, SCALE)};
    inputs[role] = ph_pull_back(draft, y, other);
    if (!inputs[role])
        return NULL;
    const ph_extents *shape = &ph_step_output(norm, 0)->shape;
    return ph_moved_to(draft, y, ph_emit_like(draft, norm, norm->params, inputs, INPUTS, shape));
}

const ph_view *ph_find_normalization(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    ph_map_op op = ph_only_op(step);
    if (op == PH_MAP_DIV)
        return find(l, step->operands[0], step->operands[1]);
    const ph_view *found = NULL;
    for (int side = 0; (op == PH_MAP_MUL || op == PH_MAP_ADD) && side < 2 && !found; side++) {
        const ph_view *x = step->operands[side], *other = step->operands[1 - side];
        const ph_step *inverse = op == PH_MAP_MUL ? operation(other, PH_MAP_DIV) : NULL;
        double one;
        found = inverse && ph_known_scalar(l, inverse->operands[0], &one) && one == 1
                    ? find(l, x, inverse->operands[1])
                    : fold(draft, op == PH_MAP_MUL ? SCALE : BIAS, x, other);
    }
    return found;
}
