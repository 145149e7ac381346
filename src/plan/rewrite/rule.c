#include "plan/rewrite/rule.h"

void ph_substitute(ph_draft *draft, ph_step *step, const ph_view *view)
{
    ph_view output = ph_dense_view(ph_step_output(step, 0)->buffer, view->type, &view->shape);
    ph_draft_replace(draft, step, &(ph_emission){PH_COPY, PH_INPUTS(view)},
                     ph_keep_view(&draft->lowering, &output));
}

ph_step *ph_made_by(const ph_view *view, ph_primitive primitive)
{
    ph_step *step = ph_producer(view);
    bool matches =
        step && step->primitive == primitive && ph_step_output(step, 0)->type == view->type;
    return matches ? step : NULL;
}

bool ph_is_read_once(const ph_view *view)
{
    return view->buffer->storage && view->buffer->storage->uses == 1;
}

bool ph_is_all(ph_lowering *l, const ph_view *view, double wanted)
{
    double value = 0;
    return (!view || ph_known_scalar(l, view, &value)) && value == wanted;
}

void ph_inherit(ph_draft *draft, const ph_step *absorbed)
{
    draft->lowering.node = absorbed->node;
    draft->lowering.rewrites |= absorbed->rewrites;
}

const ph_view *ph_emit_like(ph_draft *draft, const ph_step *model, const void *params,
                            const ph_view *const *inputs, int input_count, const ph_extents *shape)
{
    ph_inherit(draft, model);
    return ph_emit(&draft->lowering,
                   &(ph_emission){model->primitive, params, model->params_size, inputs, input_count,
                                  PH_OUTPUT(ph_step_output(model, 0)->type, *shape), model->extents,
                                  model->extent_count})[0];
}

const ph_view *ph_moved_to(ph_draft *draft, const ph_view *view, const ph_view *tensor)
{
    ph_view moved = *view;
    moved.buffer = tensor->buffer;
    moved.type = tensor->type;
    return ph_keep_view(&draft->lowering, &moved);
}

const ph_view *ph_pull_back(ph_draft *draft, const ph_view *view, const ph_view *other)
{
    ph_view ordered, result;
    if (!ph_in_memory_order(view, other, &ordered) ||
        !ph_try_reshape(&ordered, &ph_step_output(ph_producer(view), 0)->shape, &result))
        return NULL;
    return ph_keep_view(&draft->lowering, &result);
}

const ph_view *ph_line_of(ph_draft *draft, const ph_view *view, int axis)
{
    ph_view line = {view->buffer,
                    view->type,
                    PH_EXTENTS(ph_length(view, axis)),
                    view->offset,
                    {ph_stride(view, axis)}};
    return ph_keep_view(&draft->lowering, &line);
}

void ph_move_readers(ph_draft *draft, ph_readers readers, const ph_view *tensor)
{
    for (size_t i = 0; i < readers.count; i++) {
        ph_reader reader = readers.items[i];
        const ph_view *view = ph_read_view(reader);
        ph_walk walk;
        (void)ph_find_walk(view, &tensor->shape, &walk);
        ph_view moved = ph_walk_over(view, &walk, tensor);
        moved.type = view->type;
        ph_draft_set_input(draft, reader.step, reader.input,
                           ph_keep_view(&draft->lowering, &moved));
    }
}
