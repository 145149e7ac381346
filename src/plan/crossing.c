/* Imports, exports and guards. */
#include "kernel/device.h"
#include "plan/tracer.h"

/* Shapes, axes and the like. */
enum { MOST_KNOWN_ELEMENTS = 2 * PH_MAX_RANK };

static ph_region *plan_of(ph_tracer *t)
{
    return t->draft.lowering.planning->plan;
}

static bool is_small_and_known(const ph_view *view)
{
    return ph_is_constant(view) && ph_count(view) <= MOST_KNOWN_ELEMENTS;
}

static ph_side side_of(const void *address)
{
    return ph_is_device_address(address) ? PH_SIDE_DEVICE : PH_SIDE_CPU;
}

/* The elements of an imported view as they are in this run, and where later runs will find them.
 * Anything else has yet to be computed, and the segment ends before this node. */
static const void *peek(ph_tracer *t, const ph_view *view, ph_address *address)
{
    const ph_residence *residence = view->buffer->residence;
    if (!residence || residence->home != PH_HOME_IMPORT || !ph_is_dense(view)) {
        t->segment->is_cut = true;
        ph_throw(t->draft.lowering.planning->trap, NULL);
    }
    const ph_crossing *import = &t->segment->imports.items[residence->crossing];
    if (residence->side == PH_SIDE_DEVICE)
        ph_throwf(t->draft.lowering.planning->trap, PHASOR_INVALID_ARGUMENT,
                  "input '%s' decides a shape or a branch, so it must be in the host's memory",
                  t->script->program->graph->inputs.items[import->slot].declared.name);
    const ph_slot *slot = &t->slots[import->slot];
    if (import->item != PH_WHOLE_SLOT)
        slot = &ph_slot_items(slot)[import->item];
    *address = (ph_address){PH_FIRST_CROSSING_BASE + residence->crossing,
                            (uintptr_t)view->offset * phasor_type_size(view->type)};
    return (const char *)slot->tensor.data + address->offset;
}

static const ph_view *key_on_value(ph_tracer *t, const ph_view *view)
{
    ph_address address;
    const void *elements = peek(t, view, &address);
    PH_APPEND(plan_of(t), t->segment->guards,
              (ph_guard){.expected = ph_region_copy(plan_of(t), elements, ph_bytes(view)),
                         .bytes = ph_bytes(view),
                         .addresses = ph_region_copy(plan_of(t), &address, sizeof address)});
    return ph_literal(&t->draft.lowering, view->type, &view->shape, elements);
}

static const ph_view *reveal(ph_lowering *l, int input)
{
    ph_tracer *t = (ph_tracer *)l;
    const ph_view *known = key_on_value(t, l->inputs[input].view);
    l->inputs[input].view = ph_traced(t, l->node->inputs[input].id)->view = known;
    return known;
}

static const int64_t *measure_inputs(ph_lowering *l, const ph_measure *measure)
{
    ph_tracer *t = (ph_tracer *)l;
    size_t count = (size_t)measure->input_count;
    ph_tensor *inputs = PH_NEW_ARRAY(plan_of(t), ph_tensor, count);
    ph_address *addresses = PH_NEW_ARRAY(plan_of(t), ph_address, count);
    bool varies = false;
    for (int i = 0; i < measure->input_count; i++) {
        if (!ph_has_input(l, measure->first_input + i))
            continue;
        const ph_view *view = l->inputs[measure->first_input + i].view;
        bool is_fixed = view->buffer->fixed;
        inputs[i] = (ph_tensor){view->type, view->shape,
                                is_fixed ? ph_elements(l, view) : peek(t, view, &addresses[i])};
        varies |= !is_fixed;
    }
    int64_t *results = PH_NEW_ARRAY(plan_of(t), int64_t, PH_MAX_RANK);
    void *scratch = ph_region_alloc_data(ph_work(l), measure->scratch_bytes);
    ph_host_call call = {measure->arguments, inputs, .scratch = scratch, .stop = l->planning->stop};
    ph_throw_if(l->planning->trap, measure->function(&call, results));
    if (!varies)
        return results;

    for (size_t i = 0; i < count; i++)
        if (inputs[i].data && addresses[i].base == PH_BASE_ABSOLUTE)
            addresses[i].offset =
                (uintptr_t)ph_region_copy(plan_of(t), inputs[i].data, ph_tensor_bytes(&inputs[i]));
    ph_guard guard = {results, (size_t)measure->result_count * sizeof *results, addresses, *measure,
                      inputs};
    guard.measure.arguments =
        ph_region_copy(plan_of(t), measure->arguments, measure->arguments_size);
    PH_APPEND(plan_of(t), t->segment->guards, guard);
    return results;
}

const ph_oracle ph_tracer_oracle = {reveal, measure_inputs};

static const ph_view *import_tensor(ph_tracer *t, const ph_slot *held, int32_t slot, int32_t item)
{
    size_t index = t->segment->imports.count;
    const ph_tensor *tensor = &held->tensor;
    PH_APPEND(
        plan_of(t), t->segment->imports,
        (ph_crossing){.slot = slot, .item = item, .type = tensor->type, .shape = tensor->shape});
    const ph_view *view = ph_new_tensor(&t->draft.lowering, tensor->type, &tensor->shape,
                                        ph_hash_pair((ph_hash){0}, index, 2));
    if (ph_count(view) == 0)
        return view;
    *ph_residence_of(&t->draft, view->buffer) =
        (ph_residence){.home = PH_HOME_IMPORT, .crossing = index, .side = side_of(tensor->data)};
    return held->is_known ? key_on_value(t, view) : view;
}

static ph_crossing sequence_crossing(int32_t slot, phasor_type type, size_t count, const char *name)
{
    return (ph_crossing){slot,         PH_WHOLE_SLOT, .is_sequence = true,
                         .type = type, count,         .name = name};
}

ph_value ph_import_slot(ph_tracer *t, int32_t slot)
{
    const ph_slot *held = &t->slots[slot];
    if (!held->is_sequence)
        return (ph_value){.view = import_tensor(t, held, slot, PH_WHOLE_SLOT)};

    PH_APPEND(plan_of(t), t->segment->imports,
              sequence_crossing(slot, held->tensor.type, held->count, NULL));
    ph_region *work = ph_work(&t->draft.lowering);
    const ph_view **items = ph_region_alloc(work, held->count * sizeof(void *));
    for (size_t i = 0; i < held->count; i++)
        items[i] = import_tensor(t, &ph_slot_items(held)[i], slot, (int32_t)i);
    ph_sequence sequence = {held->tensor.type, (int64_t)held->count, items, 0};
    return (ph_value){.sequence = ph_region_copy(work, &sequence, sizeof sequence)};
}

static void export_tensor(ph_tracer *t, const ph_view *view, ph_crossing export)
{
    export.type = view->type;
    export.shape = view->shape;
    const ph_graph *graph = t->script->program->graph;
    bool is_port = (size_t) export.slot < graph->inputs.count + graph->outputs.count;
    ph_draft_export(&t->draft, view, t->segment->exports.count,
                    side_of(is_port ? t->slots[export.slot].lent.data : NULL));
    PH_APPEND(plan_of(t), t->segment->exports, export);
}

void ph_export_value(ph_tracer *t, ph_value value, int32_t slot, const char *name,
                     bool may_be_known)
{
    if (value.view) {
        bool is_known = may_be_known && is_small_and_known(value.view);
        export_tensor(t, value.view,
                      (ph_crossing){slot, PH_WHOLE_SLOT, .is_known = is_known, .name = name});
        return;
    }
    const ph_sequence *sequence = value.sequence;
    PH_APPEND(plan_of(t), t->segment->exports,
              sequence_crossing(slot, sequence->type, (size_t)sequence->count, name));
    for (int64_t i = 0; i < sequence->count; i++)
        export_tensor(t, sequence->items[i], (ph_crossing){slot, (int32_t)i, .name = name});
}
