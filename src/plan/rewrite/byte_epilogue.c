/* Makes one step of a product of bytes, and of the quantising before it and all that follows. */
#include "plan/rewrite/quantized.h"

/* A step about to be emitted again. */
typedef struct product {
    const ph_step *step;
    const ph_view *inputs[PH_Y];
    ph_byte_product_params params;
    phasor_type type;
} product;

static bool open_product(const ph_step *step, product *p)
{
    if (!step ||
        (step->primitive != PH_BYTE_PRODUCT &&
         (step->primitive != PH_GEMM || !ph_type_in(step->operands[PH_A]->type, PH_BYTES))))
        return false;
    *p = (product){step, .params = ph_byte_params_of(step), .type = ph_step_output(step, 0)->type};
    for (int i = 0; i < PH_Y; i++)
        p->inputs[i] = ph_step_input(step, i);
    return true;
}

static const ph_view *emit_again(ph_draft *draft, const product *p)
{
    ph_inherit(draft, p->step);
    return ph_byte_product(&draft->lowering, &p->params, p->step->extents, p->inputs,
                           (ph_result){p->type, ph_step_output(p->step, 0)->shape});
}

static bool fold_term(product *p, const ph_view *term)
{
    const ph_role role = p->inputs[PH_ADDEND] ? PH_RESIDUAL : PH_ADDEND;
    if (p->inputs[role] || (role == PH_RESIDUAL && p->type == PHASOR_INT32))
        return false;
    p->inputs[role] = term;
    return true;
}

/* Folds `y op other`, where `other` has the product's shape. */
static bool fold_arithmetic(ph_lowering *l, product *p, ph_map_op op, const ph_view *other)
{
    double value;
    if (op == PH_MAP_MIN || op == PH_MAP_MAX || op == PH_MAP_LEAKY)
        return p->type == PHASOR_FLOAT32 && ph_known_scalar(l, other, &value) &&
               ph_fold_activation(&p->params.activation, op, value);
    if (p->params.activation.kind != PH_ACTIVATION_NONE ||
        (ph_moves_along(other, -1) && !ph_equal(ph_stride(other, -1), 1)))
        return false;
    if (op == PH_MAP_ADD)
        return fold_term(p, other);
    const ph_view *addend = p->inputs[PH_ADDEND];
    if (op != PH_MAP_MUL || p->type != PHASOR_FLOAT32 || p->inputs[PH_SCALE] ||
        p->inputs[PH_RESIDUAL] || (addend && addend->type == PHASOR_FLOAT32))
        return false;
    p->inputs[PH_SCALE] = other;
    return true;
}

static bool fold(ph_draft *draft, product *p, const ph_step *step, int side)
{
    ph_lowering *l = &draft->lowering;
    const ph_map_op op = ph_only_op(step);
    const phasor_type from = p->type;
    const ph_view *other = ph_pull_back(draft, step->operands[side],
                                        step->operands[step->input_count == 2 ? 1 - side : 0]);
    if (!other || ph_type_in(from, PH_BYTES))
        return false;
    if (step->input_count == 2)
        return fold_arithmetic(l, p, op, other);
    p->type = ph_step_output(step, 0)->type;
    if (op == PH_MAP_CAST)
        return from == PHASOR_INT32 && p->type == PHASOR_FLOAT32;
    return op == PH_MAP_QUANTIZE && ph_known_scalar(l, step->operands[1], &p->params.y_scale) &&
           ph_known_scalar(l, step->operands[2], &p->params.y_zero);
}

const ph_view *ph_fold_byte_epilogue(ph_draft *draft, ph_step *step)
{
    const ph_map_op op = ph_only_op(step);
    for (int side = 0; op != PH_MAP_OP_COUNT && side <= ph_map_commutes(op); side++) {
        const ph_view *y = step->operands[side];
        product p;
        if (open_product(ph_producer(y), &p) && p.type == y->type && ph_is_read_once(y) &&
            !(p.step->rewrites & PH_PLACED_ON_DEVICE) && fold(draft, &p, step, side))
            return ph_moved_to(draft, y, emit_again(draft, &p));
    }
    return NULL;
}

/* Has the product quantise a factor itself, if nothing else wants the bytes. */
static bool fold_fit(ph_lowering *l, product *p, ph_role role)
{
    const ph_role zero = role == PH_A ? PH_A_ZERO : PH_B_ZERO;
    const ph_view *levels = p->inputs[role], *scale = p->inputs[PH_SCALE];
    const ph_step *fit = ph_fit_behind(levels, PH_FITTED_LEVELS);
    if (!fit || fit->uses != fit->output_count || !scale || !ph_producer(scale) ||
        !ph_is_read_once(scale) || ph_fit_behind(p->inputs[zero], PH_FITTED_ZERO) != fit ||
        !ph_is_dense(levels) || !ph_equal(ph_size(levels), ph_size(fit->operands[0])))
        return false;
    p->inputs[PH_SCALE] = ph_beside_fitted_scale(l, scale, fit);
    p->inputs[role] = ph_reshape(l, fit->operands[0], levels->shape);
    p->inputs[zero] = NULL;
    return p->inputs[PH_SCALE];
}

const ph_view *ph_fold_byte_prologue(ph_draft *draft, ph_step *step)
{
    product p;
    for (ph_role role = PH_A; role <= PH_B && open_product(step, &p); role++)
        if (fold_fit(&draft->lowering, &p, role))
            return emit_again(draft, &p);
    return NULL;
}
