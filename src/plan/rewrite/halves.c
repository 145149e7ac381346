/* On a device, where memory is what a transform waits for, it reads and writes halves itself. */
#include "kernel/device.h"
#include "plan/rewrite/rule.h"

static bool is_cast(const ph_step *step, ph_types from, ph_types to)
{
    return ph_only_op(step) == PH_MAP_CAST && ph_type_in(step->operands[0]->type, from) &&
           ph_type_in(ph_step_output(step, 0)->type, to);
}

/* NULL unless the device is sure to get the step, since no other provider could take it. */
static const ph_view *with_storage(ph_draft *draft, const ph_step *fft, const ph_view *x,
                                   phasor_type type)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *inputs[] = {x, ph_step_input(fft, 1), ph_step_input(fft, 2)};
    if (ph_step_output(fft, 0)->buffer->fixed)
        return NULL;
    ph_inherit(draft, fft);
    const ph_view *y =
        ph_emit(l, &(ph_emission){PH_FFT, fft->params, fft->params_size, inputs, 3,
                                  PH_OUTPUT(type, ph_step_output(fft, 0)->shape)})[0];
    ph_step_room room;
    const ph_bound_step bound = ph_bind_step(y->buffer->producer, NULL, &room, ph_work(l));
    return l->planning->device->runs(l->planning, &bound) ? y : NULL;
}

static const ph_view *load_halves(ph_draft *draft, const ph_step *fft)
{
    const ph_step *cast = ph_made_by(fft->operands[0], PH_MAP);
    ph_view x;
    if (!is_cast(cast, PH_HALVES, PH_TYPE(FLOAT32)) ||
        !ph_look_through(fft->operands[0], cast->operands[0], &x))
        return NULL;
    return with_storage(draft, fft, ph_keep_view(&draft->lowering, &x),
                        ph_step_output(fft, 0)->type);
}

static const ph_view *store_halves(ph_draft *draft, const ph_step *cast)
{
    if (!is_cast(cast, PH_TYPE(FLOAT32), PH_HALVES))
        return NULL;
    ph_view read = *cast->operands[0];
    const ph_step *fft = ph_made_by(&read, PH_FFT);
    if (!fft || !ph_is_read_once(&read))
        return NULL;
    read.type = ph_step_output(cast, 0)->type;
    const ph_view *y = with_storage(draft, fft, fft->operands[0], read.type);
    return y ? ph_moved_to(draft, &read, y) : NULL;
}

const ph_view *ph_fold_halves(ph_draft *draft, ph_step *step)
{
    if (!draft->lowering.planning->device)
        return NULL;
    return step->primitive == PH_FFT ? load_halves(draft, step) : store_halves(draft, step);
}
