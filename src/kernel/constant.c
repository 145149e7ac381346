/* Constants are evaluated only when something reads them, by the kernels that a run would use. So
 * weights that are already packed in the store cost a new plan nothing. */
#include "kernel/provider.h"

static void *first_element(const ph_view *view, const void *buffer)
{
    return (char *)buffer + view->offset * (int64_t)phasor_type_size(view->type);
}

static const ph_view *dense_copy(ph_planning *planning, const ph_view *view);

/* NOLINTBEGIN(misc-no-recursion): ph_emit bounds the depth of a constant */
static void evaluate(ph_planning *planning, const ph_step *original)
{
    ph_planning passing = ph_passing(planning);
    passing.threads = 1;
    size_t count = (size_t)original->input_count + (size_t)original->output_count;
    ph_step step = *original;
    step.operands = ph_region_copy(planning->work, original->operands, count * sizeof(void *));
    for (int i = 0; i < step.input_count; i++)
        if (step.operands[i] && !ph_takes_view(&passing, &step, i, step.operands[i]))
            step.operands[i] = dense_copy(planning, step.operands[i]);
    ph_kernel kernel = ph_prepare(&passing, &step);

    void **pointers = PH_NEW_ARRAY(planning->work, void *, count);
    for (int i = 0; i < step.input_count; i++)
        if (step.operands[i])
            pointers[i] = (void *)ph_constant_data(planning, step.operands[i]);
    for (int i = 0; i < step.output_count; i++) {
        const ph_view *output = ph_step_output(&step, i);
        void *data = ph_region_alloc_data(planning->work, output->buffer->bytes);
        output->buffer->data = data;
        pointers[step.input_count + i] = first_element(output, data);
    }
    ph_block scratch = {0};
    ph_heap *heap = planning->work->heap;
    phasor_status *status = ph_block_reserve(&scratch, heap, ph_scratch_bytes(&kernel, 1), 0);
    if (!status)
        status = kernel.run(kernel.state, pointers,
                            &(ph_run){.scratch = scratch.data, .stop = planning->stop});
    ph_block_release(&scratch, heap);
    if (status && step.node)
        status = ph_error_prefix(status, "%s", ph_node_text(step.node).text);
    ph_throw_if(planning->trap, status);
}

static const ph_view *dense_copy(ph_planning *planning, const ph_view *view)
{
    ph_buffer *buffer = PH_NEW(planning->work, ph_buffer);
    buffer->id = ph_hash_view(ph_hash_string((ph_hash){0}, "dense"), view);
    buffer->bytes = ph_bytes(view);
    buffer->constant = true;
    ph_view *copy = PH_NEW(planning->work, ph_view);
    *copy = ph_dense_view(buffer, view->type, &view->shape);
    evaluate(planning, &(ph_step){.primitive = PH_COPY,
                                  .input_count = 1,
                                  .output_count = 1,
                                  .operands = (const ph_view *[]){view, copy}});
    return copy;
}

const void *ph_constant_data(ph_planning *planning, const ph_view *view)
{
    if (!view->buffer->data)
        evaluate(planning, view->buffer->producer);
    return first_element(view, view->buffer->data);
}
/* NOLINTEND(misc-no-recursion) */

const void *ph_constant_elements(ph_planning *planning, const ph_view *view)
{
    return ph_constant_data(planning, ph_is_dense(view) ? view : dense_copy(planning, view));
}
