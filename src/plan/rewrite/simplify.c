/* Identities, and one spelling for what exporters spell in several ways. */
#include <math.h>

#include "plan/rewrite/rule.h"

static bool is_scalar(ph_lowering *l, const ph_view *view, double wanted)
{
    double value;
    return ph_known_scalar(l, view, &value) && value == wanted;
}

static const ph_view *simplify_map(ph_lowering *l, const ph_step *step)
{
    ph_map_op op = ph_only_op(step);
    if (op != PH_MAP_MUL && op != PH_MAP_DIV)
        return NULL;
    const ph_view *a = step->operands[0], *b = step->operands[1];
    if (is_scalar(l, b, 1))
        return a;
    if (op == PH_MAP_MUL)
        return is_scalar(l, a, 1) ? b : NULL;
    /* Only a power of two has an exact reciprocal. */
    double divisor;
    int exponent;
    if (ph_type_in(b->type, PH_REALS) && ph_known_scalar(l, b, &divisor) &&
        fabs(frexp(divisor, &exponent)) == 0.5 && exponent > -100 && exponent < 100)
        return ph_with_scalar(l, PH_MAP_MUL, a, 1 / divisor);
    return NULL;
}

/* What `view` is the square of, or NULL. */
static const ph_view *root_of(ph_lowering *l, const ph_view *view)
{
    const ph_step *square = ph_made_by(view, PH_MAP);
    ph_view root;
    if (ph_only_op(square) != PH_MAP_MUL || !ph_is_read_once(view) ||
        !ph_same_view(square->operands[0], square->operands[1]) ||
        !ph_look_through(view, square->operands[0], &root))
        return NULL;
    return ph_keep_view(l, &root);
}

/* A sum over two elements, as over the parts of a complex number, is element-wise work. */
static const ph_view *simplify_reduce(ph_lowering *l, const ph_step *step)
{
    ph_reduce_op op = ((const ph_reduce_params *)step->params)->op;
    const ph_view *x = step->operands[0], *y = ph_step_output(step, 0);
    const ph_view *root = op == PH_REDUCE_SUM ? root_of(l, x) : NULL;
    if (op != PH_REDUCE_SUM && op != PH_REDUCE_SUM_SQUARE)
        return NULL;
    uint32_t axes = 0;
    for (int axis = 0; axis < x->shape.rank; axis++)
        axes |= (uint32_t)(x->shape.dims[axis] != y->shape.dims[axis]) << axis;
    if (ph_count(x) != 2 * ph_count(y))
        return root ? ph_reduce(l, PH_REDUCE_SUM_SQUARE, root, axes) : NULL;

    const ph_view *terms[2];
    for (int i = 0; i < 2; i++) {
        terms[i] = ph_pick(l, root ? root : x, __builtin_ctz(axes), i);
        if (root || op == PH_REDUCE_SUM_SQUARE)
            terms[i] = ph_binary(l, PH_MAP_MUL, terms[i], terms[i]);
    }
    return ph_binary(l, PH_MAP_ADD, terms[0], terms[1]);
}

/* With one term to a sum, a product is an outer product, which fuses with what follows. */
static const ph_view *simplify_gemm(ph_lowering *l, const ph_step *step)
{
    const ph_view *a = step->operands[0], *addend = ph_step_input(step, 2);
    if (ph_dim(a, -1) != 1 || !ph_type_in(a->type, PH_REALS))
        return NULL;
    const ph_view *y = ph_binary(l, PH_MAP_MUL, a, step->operands[1]);
    return addend ? ph_binary(l, PH_MAP_ADD, y, addend) : y;
}

const ph_view *ph_simplify(ph_draft *draft, ph_step *step)
{
    switch (step->primitive) {
    case PH_MAP:
        return simplify_map(&draft->lowering, step);
    case PH_REDUCE:
        return simplify_reduce(&draft->lowering, step);
    case PH_GEMM:
        return simplify_gemm(&draft->lowering, step);
    default:
        return NULL;
    }
}
