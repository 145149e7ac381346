#include "tests/support/kernel.h"

#include <string.h>

#include "providers/cpu/cpu.h"

void rig_open(kernel_rig *rig, ph_isa isa, int threads)
{
    *rig = (kernel_rig){.region = {.heap = &rig->heap, .trap = &rig->trap}, .random = 1};
    ph_heap_init(&rig->heap, NULL, 0);
    rig->store.heap = rig->store.table_heap = &rig->heap;
    rig->planning = (ph_planning){.provider = ph_cpu_provider(),
                                  .threads = threads,
                                  .trap = &rig->trap,
                                  .plan = &rig->region,
                                  .work = &rig->region,
                                  .passing = &rig->region,
                                  .store = &rig->store,
                                  .holdings = &rig->holdings,
                                  .passing_holdings = &rig->holdings};
    rig->holdings.memory = &rig->region;
    assert_ok(ph_processor_choose(ph_isa_name(isa), &rig->planning.processor));
    assert_ok(ph_pool_create(&rig->heap, threads, &rig->pool));
}

void rig_use_byte_dots(kernel_rig *rig)
{
    ph_processor with_dots = {rig->planning.processor.isa, .has_byte_dots = true};
    for (size_t i = 0; ph_processor_name(&with_dots) && phasor_isa_name(i); i++)
        if (strcmp(phasor_isa_name(i), ph_processor_name(&with_dots)) == 0)
            rig->planning.processor.has_byte_dots = true;
}

void rig_close(kernel_rig *rig)
{
    for (size_t i = 0; i < rig->buffers.count; i++)
        guarded_free((void *)rig->buffers.items[i]->data, rig->buffers.items[i]->bytes);
    ph_pool_free(rig->pool);
    ph_store_release(&rig->store, &rig->holdings);
    ph_region_release(&rig->region);
    assert_int_equal(atomic_load(&rig->heap.used), 0);
}

ph_array *rig_tensor(kernel_rig *rig, phasor_type type, ph_shape shape)
{
    ph_buffer *buffer = PH_NEW(&rig->region, ph_buffer);
    ph_array *view = PH_NEW(&rig->region, ph_array);
    *view = ph_dense_array(buffer, type, &shape);
    buffer->id = ph_hash_pair((ph_hash){0}, rig->buffers.count, 0);
    buffer->bytes = ph_array_bytes(view);
    void *data = guarded_alloc(buffer->bytes);
    buffer->data = data;
    PH_APPEND(&rig->region, rig->buffers, buffer);
    for (int64_t i = 0, count = ph_array_count(view); i < count; i++) {
        if (ph_type_in(type, PH_FLOATS))
            ph_store_double(type, data, i, random_signed(&rig->random));
        else
            ph_store_int(type, data, i,
                         (int64_t)(random_bits(&rig->random) >> (type == PHASOR_BOOL ? 63 : 0)));
    }
    return view;
}

void *view_element(const ph_array *view, int64_t index)
{
    int64_t offset = view->offset;
    for (int axis = view->shape.rank - 1; axis >= 0 && index; axis--) {
        offset += index % view->shape.dims[axis] * view->strides[axis];
        index /= view->shape.dims[axis];
    }
    return (char *)view->buffer->data + offset * (int64_t)phasor_type_size(view->type);
}

double view_get(const ph_array *view, int64_t index)
{
    return ph_load_double(view->type, view_element(view, index), 0);
}

void view_set(const ph_array *view, int64_t index, double value)
{
    ph_store_double(view->type, view_element(view, index), 0, value);
}

static void copy_elements(const ph_array *from, const ph_array *to)
{
    for (int64_t i = 0, count = ph_array_count(from); i < count; i++)
        memcpy(view_element(to, i), view_element(from, i), phasor_type_size(from->type));
}

typedef struct preparation {
    ph_planning *planning;
    const ph_bound_step *step;
    ph_kernel kernel;
} preparation;

static void prepare(void *argument)
{
    preparation *work = argument;
    work->kernel = ph_prepare(work->planning, work->step);
}

static phasor_status *prepare_and_run(kernel_rig *rig, const ph_bound_step *step)
{
    preparation work = {&rig->planning, step, {0}};
    PH_TRY(ph_catch(&rig->trap, prepare, &work));
    rig->kernel_name = work.kernel.name;
    int count = step->input_count + step->output_count;
    void **pointers = PH_NEW_ARRAY(&rig->region, void *, (size_t)count);
    for (int i = 0; i < count; i++)
        if (step->operands[i] && !(i < 32 && work.kernel.packed_inputs >> i & 1))
            pointers[i] = view_element(step->operands[i], 0);
    size_t size = ph_scratch_bytes(&work.kernel, rig->planning.threads);
    ph_run run = {.scratch = memset(guarded_alloc(size), 0xff, size),
                  .pool = rig->pool,
                  .stop = rig->planning.stop};
    phasor_status *status = work.kernel.run(work.kernel.state, pointers, &run);
    guarded_free(run.scratch, size);
    return status;
}

phasor_status *rig_run(kernel_rig *rig, ph_bound_step step)
{
    int count = step.input_count + step.output_count;
    const ph_array *const *given = step.operands;
    step.operands = ph_region_copy(&rig->region, given, (size_t)count * sizeof(void *));
    for (int i = 0; i < count; i++) {
        if (!given[i] || ph_takes_view(&rig->planning, &step, i, given[i]))
            continue;
        step.operands[i] = rig_tensor(rig, given[i]->type, given[i]->shape);
        step.operands[i]->buffer->constant = given[i]->buffer->constant;
        copy_elements(given[i], step.operands[i]);
    }
    PH_TRY(prepare_and_run(rig, &step));
    for (int i = step.input_count; i < count; i++)
        if (step.operands[i] != given[i])
            copy_elements(step.operands[i], given[i]);
    return NULL;
}
