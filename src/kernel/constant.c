/* Constants are evaluated only when something reads them, by the kernels that a run would use. So
 * weights that are already packed in the store cost a new plan nothing. */
#include "kernel/provider.h"

static void *first_element(const ph_view *view)
{
    return (char *)view->buffer->data + view->offset * (int64_t)phasor_type_size(view->type);
}

/* Every input has its data, in a layout that the kernel takes. */
static void run_now(ph_planning *planning, const ph_step *step)
{
    ph_planning passing = ph_passing(planning);
    passing.threads = 1;
    ph_kernel kernel = ph_prepare(&passing, step);

    int count = step->input_count + step->output_count;
    void **pointers = PH_NEW_ARRAY(planning->work, void *, (size_t)count);
    for (int i = 0; i < count; i++) {
        const ph_view *view = step->operands[i];
        if (i >= step->input_count)
            view->buffer->data = ph_region_alloc_data(planning->work, view->buffer->bytes);
        if (view)
            pointers[i] = first_element(view);
    }
    ph_block scratch = {0};
    /* Even of no bytes, since C allows no offset from NULL. */
    ph_throw_if(planning->trap,
                ph_block_reserve(&scratch, planning->work->heap, ph_scratch_bytes(&kernel, 1), 0));
    phasor_status *status = kernel.run(kernel.state, pointers,
                                       &(ph_run){.scratch = scratch.data, .stop = planning->stop});
    ph_block_release(&scratch, planning->work->heap);
    if (status && step->node)
        status = ph_error_prefix(status, "constant from %s", ph_node_text(step->node).text);
    ph_throw_if(planning->trap, status);
}

static const ph_view *dense_copy(ph_planning *planning, const ph_view *view)
{
    ph_buffer *buffer = PH_NEW(planning->work, ph_buffer);
    buffer->id = ph_hash_view(ph_hash_string((ph_hash){0}, "dense"), view);
    buffer->bytes = ph_bytes(view);
    buffer->fixed = buffer->constant = true;
    ph_view *copy = PH_NEW(planning->work, ph_view);
    *copy = ph_dense_view(buffer, view->type, &view->shape);
    run_now(planning, &(ph_step){.primitive = PH_COPY,
                                 .input_count = 1,
                                 .output_count = 1,
                                 .operands = (const ph_view *[]){view, copy}});
    return copy;
}

static void evaluate(ph_planning *planning, const ph_step *original)
{
    size_t count = (size_t)original->input_count + (size_t)original->output_count;
    ph_step step = *original;
    step.operands = ph_region_copy(planning->work, original->operands, count * sizeof(void *));
    for (int i = 0; i < step.input_count; i++)
        if (step.operands[i] && !ph_takes_view(planning, &step, i, step.operands[i]))
            step.operands[i] = dense_copy(planning, step.operands[i]);
    run_now(planning, &step);
}

const void *ph_constant_data(ph_planning *planning, const ph_view *view)
{
    /* A stack of our own, since a chain of constants may be as long as the graph. */
    PH_LIST(const ph_buffer *) wanted = {0};
    if (!view->buffer->data)
        PH_APPEND(planning->work, wanted, view->buffer);
    while (wanted.count) {
        const ph_buffer *top = wanted.items[wanted.count - 1];
        size_t before = wanted.count;
        for (int i = 0; !top->data && i < top->producer->input_count; i++) {
            const ph_view *input = top->producer->operands[i];
            if (input && !input->buffer->data)
                PH_APPEND(planning->work, wanted, input->buffer);
        }
        if (wanted.count > before)
            continue;
        if (!top->data)
            evaluate(planning, top->producer);
        wanted.count--;
    }
    return first_element(view);
}

const void *ph_constant_elements(ph_planning *planning, const ph_view *view)
{
    const void *data = ph_constant_data(planning, view);
    return ph_is_dense(view) ? data : first_element(dense_copy(planning, view));
}
