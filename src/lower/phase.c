#include "lower/phase.h"

#include <math.h>

/* The step that makes exactly this view by one operation on two operands, or NULL. */
static const ph_step *made_by(const ph_view *view, ph_map_op op)
{
    const ph_step *step = view->buffer->producer;
    bool matches = step && step->primitive == PH_MAP && step->input_count == 2 &&
                   step->params_size == sizeof(ph_instruction) &&
                   ((const ph_instruction *)step->params)->op == op && ph_is_dense(view) &&
                   ph_shape_equal(&view->shape, &ph_step_output(step, 0)->shape);
    return matches ? step : NULL;
}

/* The transform whose result this is part of, or NULL. */
static const ph_fft_params *transform_behind(const ph_view *view)
{
    const ph_step *step = view->buffer->producer;
    while (step && step->primitive == PH_COPY)
        step = step->operands[0]->buffer->producer;
    return step && step->primitive == PH_FFT ? step->params : NULL;
}

const ph_view *ph_arctangent(ph_lowering *l, const ph_view *x)
{
    const ph_view *angle = ph_unary(l, PH_MAP_ATAN, x);
    const ph_step *quotient = made_by(x, PH_MAP_DIV);
    if (!quotient || !transform_behind(quotient->operands[0]) ||
        !transform_behind(quotient->operands[1]))
        return angle;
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

const ph_view *ph_with_upper_cut(ph_lowering *l, const ph_view *condition, const ph_view *if_true,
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
        return condition;
    return ph_binary(l, PH_MAP_LESS_EQUAL, less->operands[0], less->operands[1]);
}
