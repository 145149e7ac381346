/* ONNX has no atan2, so exporters spell the phase of a bin as
 *
 *   a = Atan(im / re);  Where(re < 0, Where(im > 0, a + pi, a - pi), a)
 *
 * That goes wrong where im is exactly 0. Published models get by on the rounding noise of a less
 * exact transform, which ours does not leave. This gives such bins the phase that atan2 does. It is
 * no matter of speed, so it is off only by name. */
#include <math.h>

#include "plan/rewrite/rule.h"

/* The step that makes exactly this view by one operation on two operands, or NULL. */
static const ph_step *made_by(const ph_view *view, ph_map_op op)
{
    const ph_step *step = view->buffer->producer;
    bool matches = ph_only_op(step) == op && ph_is_dense(view) &&
                   ph_extents_equal(&view->shape, &ph_step_output(step, 0)->shape);
    return matches ? step : NULL;
}

/* The input whose zeros a step passes on, as a copy or a gain does; or NULL. */
static const ph_view *carried_by(const ph_step *step)
{
    if (step->primitive == PH_COPY)
        return step->operands[0];
    ph_map_op op =
        step->primitive == PH_MAP ? ((const ph_instruction *)step->params)->op : PH_MAP_OP_COUNT;
    if (op == PH_MAP_MUL && step->operands[0]->buffer->fixed)
        return step->operands[1];
    bool scales = op == PH_MAP_MUL || op == PH_MAP_DIV || op == PH_MAP_NEG || op == PH_MAP_CAST;
    return scales ? step->operands[0] : NULL;
}

/* The transform whose result this is part of, or NULL. */
static const ph_fft_params *transform_behind(const ph_view *view)
{
    enum { MOST_STEPS = 16 };
    for (int i = 0; i < MOST_STEPS && view && view->buffer->producer; i++) {
        const ph_step *step = view->buffer->producer;
        if (step->primitive == PH_FFT)
            return step->params;
        view = carried_by(step);
    }
    return NULL;
}

/* An empty bin has an angle of 0, rather than the NaN of 0 / 0. */
static const ph_view *defined_angle(ph_lowering *l, const ph_view *x)
{
    const ph_step *quotient = made_by(x, PH_MAP_DIV);
    if (!quotient || !transform_behind(quotient->operands[0]) ||
        !transform_behind(quotient->operands[1]))
        return NULL;
    const ph_view *angle = ph_unary(l, PH_MAP_ATAN, x);
    const ph_view *is_empty =
        ph_binary(l, PH_MAP_AND, ph_with_scalar(l, PH_MAP_EQUAL, quotient->operands[0], 0),
                  ph_with_scalar(l, PH_MAP_EQUAL, quotient->operands[1], 0));
    return ph_select(l, is_empty, ph_scalar(l, angle->type, 0), angle);
}

static bool is_near(ph_lowering *l, const ph_view *view, double wanted)
{
    double value;
    return ph_known_scalar(l, view, &value) && fabs(value - wanted) <= 1e-6 * wanted;
}

/* A bin on the negative real axis has an angle of pi, rather than -pi. */
static const ph_view *upper_cut(ph_lowering *l, const ph_view *condition, const ph_view *if_true,
                                const ph_view *if_false)
{
    const ph_step *less = made_by(condition, PH_MAP_LESS);
    const ph_step *above = made_by(if_true, PH_MAP_ADD), *below = made_by(if_false, PH_MAP_SUB);
    const ph_fft_params *fft = less ? transform_behind(less->operands[1]) : NULL;
    /* At a power of two other runtimes are exact as well, and users have what the graph says. */
    if (!fft || (fft->length & (fft->length - 1)) == 0 || !above || !below ||
        above->operands[0]->buffer != below->operands[0]->buffer ||
        !is_near(l, less->operands[0], 0) || !is_near(l, above->operands[1], PH_PI) ||
        !is_near(l, below->operands[1], PH_PI))
        return NULL;
    return ph_select(l, ph_binary(l, PH_MAP_LESS_EQUAL, less->operands[0], less->operands[1]),
                     if_true, if_false);
}

const ph_view *ph_mend_phase(ph_draft *draft, ph_step *step)
{
    const ph_view *const *x = step->operands;
    const ph_map_op op = ph_only_op(step);
    return op == PH_MAP_ATAN     ? defined_angle(&draft->lowering, x[0])
           : op == PH_MAP_SELECT ? upper_cut(&draft->lowering, x[0], x[1], x[2])
                                 : NULL;
}
