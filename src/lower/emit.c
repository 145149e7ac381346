/* A step is worked out at once if it is arithmetic on shapes, and is otherwise recorded. */
#include "lower/context.h"

const ph_view *const *ph_emit(ph_lowering *l, const ph_emission *emission)
{
    const ph_view *traced = ph_trace_step(l, emission);
    return traced ? ph_region_copy(ph_work(l), &traced, sizeof(void *))
                  : ph_record_step(l, emission);
}

const ph_view *ph_dense(ph_lowering *l, const ph_view *x)
{
    if (ph_is_dense(x))
        return x;
    return ph_emit(l, &(ph_emission){PH_COPY, PH_INPUTS(x), PH_OUTPUT(x->type, x->shape)})[0];
}
