/* Constants are evaluated only when something reads them, by the kernels that a run would use. So
 * weights that are already packed in the store cost a new plan nothing. */
#include "kernel/step.h"

static void *first_element(const ph_array *array)
{
    return (char *)array->buffer->data + array->offset * (int64_t)phasor_type_size(array->type);
}

/* Every input has its data, in a layout that the kernel takes. */
static void run_now(ph_planning *planning, const ph_bound_step *step)
{
    ph_planning passing = ph_passing(planning);
    passing.threads = 1;
    passing.processor = ph_processor_for_denormals(passing.processor);
    ph_kernel kernel = ph_prepare(&passing, step);

    int count = step->input_count + step->output_count;
    void **pointers = PH_NEW_ARRAY(passing.work, void *, count);
    for (int i = 0; i < count; i++) {
        const ph_array *array = step->operands[i];
        if (i >= step->input_count)
            array->buffer->data = ph_region_alloc_data(passing.work, array->buffer->bytes);
        if (array)
            pointers[i] = first_element(array);
    }
    ph_block scratch = {0};
    /* Even of no bytes, since C allows no offset from NULL. */
    ph_throw_if(planning->trap,
                ph_block_reserve(&scratch, passing.work->heap, ph_scratch_bytes(&kernel, 1), 0));
    phasor_status *status = kernel.run(kernel.state, pointers,
                                       &(ph_run){.scratch = scratch.data, .stop = planning->stop});
    ph_block_release(&scratch, passing.work->heap);
    if (status && step->node)
        status = ph_error_prefix(status, "constant from %s", ph_node_text(step->node).text);
    ph_throw_if(planning->trap, status);
}

static const ph_array *dense_copy(ph_planning *planning, const ph_array *array)
{
    ph_buffer *buffer = PH_NEW(planning->passing, ph_buffer);
    buffer->id = ph_hash_array(ph_hash_string((ph_hash){0}, "dense"), array);
    buffer->bytes = ph_array_bytes(array);
    buffer->constant = true;
    ph_array *copy = PH_NEW(planning->passing, ph_array);
    *copy = ph_dense_array(buffer, array->type, &array->shape);
    run_now(planning, &(ph_bound_step){.primitive = PH_COPY,
                                       .input_count = 1,
                                       .output_count = 1,
                                       .operands = (const ph_array *[]){array, copy}});
    return copy;
}

/* To look at a value that depends on lengths is to pin them. */
static void evaluate(ph_planning *planning, const ph_step *original)
{
    for (int i = 0; i < ph_operand_count(original); i++)
        if (original->operands[i] && ph_has_formulas(original->operands[i]))
            (void)ph_pinned_array(original->operands[i]);
    for (size_t i = 0; i < original->extent_count; i++)
        (void)ph_pin(original->extents[i]);
    ph_step_room room;
    ph_bound_step step = ph_bind_step(original, NULL, &room, planning->passing);
    for (int i = 0; i < step.input_count; i++)
        if (step.operands[i] && !ph_takes_view(planning, &step, i, step.operands[i]))
            step.operands[i] = dense_copy(planning, step.operands[i]);
    run_now(planning, &step);
}

static void evaluate_buffer(ph_planning *planning, const ph_buffer *buffer)
{
    /* A stack of our own, since a chain of constants may be as long as the graph. */
    PH_LIST(const ph_buffer *) wanted = {0};
    PH_APPEND(planning->passing, wanted, buffer);
    while (wanted.count) {
        const ph_buffer *top = wanted.items[wanted.count - 1];
        size_t before = wanted.count;
        for (int i = 0; !top->data && i < top->producer->input_count; i++) {
            const ph_view *input = top->producer->operands[i];
            if (input && !input->buffer->data)
                PH_APPEND(planning->passing, wanted, input->buffer);
        }
        if (wanted.count > before)
            continue;
        if (!top->data)
            evaluate(planning, top->producer);
        wanted.count--;
    }
}

static ph_array evaluated(ph_planning *planning, const ph_array *array)
{
    ph_array own = *array;
    if (own.buffer->data)
        return own;
    if (own.buffer->is_shared)
        own.buffer = ph_copy_constant(&(ph_step_copier){.to = planning->passing, planning->passing},
                                      own.buffer);
    evaluate_buffer(planning, own.buffer);
    return own;
}

const void *ph_constant_data(ph_planning *planning, const ph_array *array)
{
    ph_array own = evaluated(planning, array);
    return first_element(&own);
}

const void *ph_constant_elements(ph_planning *planning, const ph_array *array)
{
    ph_array own = evaluated(planning, array);
    return first_element(ph_array_is_dense(&own) ? &own : dense_copy(planning, &own));
}
