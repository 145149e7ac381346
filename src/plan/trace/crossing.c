/* Imports, exports and guards, and the free lengths that they bring in. */
#include "kernel/device.h"
#include "lower/packed.h"
#include "plan/rewrite/needs.h"
#include "plan/trace/tracer.h"

/* Shapes, axes and the like. */
enum { MOST_KNOWN_ELEMENTS = 2 * PH_MAX_RANK, ALL = 0xffff };

static ph_region *plan_of(ph_tracer *t)
{
    return t->draft.lowering.planning->plan;
}

static ph_side side_of(const void *address)
{
    return ph_is_device_address(address) ? PH_SIDE_DEVICE : PH_SIDE_CPU;
}

static ph_slot *slot_of(const ph_tracer *t, size_t import)
{
    return ph_crossed_slot(t->segment, &t->segment->imports.items[import], t->slots);
}

/* A device's programs and memory are made for one size. */
static ph_extent length_of(ph_tracer *t, int64_t example, bool may_vary, const char *name)
{
    ph_lowering *l = &t->draft.lowering;
    bool is_free = !ph_is_streamed(l);
    for (size_t i = 0; !is_free && i < l->algebra.symbols.count; i++)
        is_free = l->algebra.symbols.items[i]->example == example;
    return may_vary && is_free && !l->planning->device ? ph_new_symbol(&l->algebra, example, name)
                                                       : ph_number(example);
}

/* ---- Guards ---- */

/* An imported view as it is in this run, and where later runs will find it. Anything else has yet
 * to be computed, and the segment ends before this node. */
static ph_source peek(ph_tracer *t, const ph_view *view)
{
    const ph_storage *storage = view->buffer->storage;
    const ph_crossing *import = storage && storage->home == PH_HOME_IMPORT
                                    ? &t->segment->imports.items[storage->crossing]
                                    : NULL;
    /* An endless signal's example has no elements. */
    if (!import || !ph_is_dense(view) ||
        (ph_is_endless(&t->draft.lowering) && !slot_of(t, storage->crossing)->tensor.data)) {
        t->segment->straightens = import && import->outer_axis ? import->slot : 0;
        t->segment->is_cut = true;
        ph_leave(t->draft.lowering.planning->trap);
    }
    if (storage->side == PH_SIDE_DEVICE)
        ph_throwf(t->draft.lowering.planning->trap, PHASOR_INVALID_ARGUMENT,
                  "input '%s' decides a shape or a branch, so it must be in the host's memory",
                  t->script->program->graph->inputs.items[import->slot].declared.name);
    ph_source source = {.is_imported = true, .import = storage->crossing};
    source.is_whole = view->type == import->type && ph_extents_equal(&view->shape, &import->shape);
    source.offset = (size_t)ph_pin(view->offset) * phasor_type_size(view->type);
    source.tensor = (ph_tensor){
        view->type, source.is_whole ? ph_shape_at(&view->shape, NULL) : ph_pinned_array(view).shape,
        (const char *)slot_of(t, source.import)->tensor.data + source.offset};
    return source;
}

/* The results with a bit in `varying` become free lengths. */
static const ph_extent *measure(ph_tracer *t, const ph_measure *measure, ph_source *sources,
                                unsigned varying)
{
    ph_lowering *l = &t->draft.lowering;
    ph_tensor *inputs = PH_NEW_ARRAY(ph_work(l), ph_tensor, measure->input_count);
    bool is_imported = false;
    for (int i = 0; i < measure->input_count; i++) {
        inputs[i] = sources[i].tensor;
        is_imported |= sources[i].is_imported;
    }
    int64_t found[PH_MAX_RANK] = {0};
    void *scratch = ph_region_alloc_data(ph_work(l), measure->scratch_bytes);
    ph_host_call call = {measure->arguments, inputs, .scratch = scratch, .stop = l->planning->stop};
    ph_throw_if(l->planning->trap, measure->function(&call, found));
    ph_extent *results = PH_NEW_ARRAY(ph_work(l), ph_extent, PH_MAX_RANK);
    for (int i = 0; i < measure->result_count; i++)
        results[i] = length_of(t, found[i], is_imported && varying >> i & 1, NULL);
    if (!is_imported)
        return results;

    for (int i = 0; i < measure->input_count; i++)
        if (inputs[i].data && !sources[i].is_imported)
            sources[i].tensor.data =
                ph_region_copy(plan_of(t), inputs[i].data, ph_tensor_bytes(&inputs[i]));
    ph_guard guard = {
        ph_region_copy(plan_of(t), sources, (size_t)measure->input_count * sizeof *sources), NULL,
        *measure,
        ph_region_copy(plan_of(t), results, (size_t)measure->result_count * sizeof *results)};
    guard.measure.arguments =
        ph_region_copy(plan_of(t), measure->arguments, measure->arguments_size);
    PH_APPEND(plan_of(t), t->segment->guards, guard);
    return results;
}

static const ph_extent *measure_inputs(ph_lowering *l, const ph_measure *wanted)
{
    ph_tracer *t = (ph_tracer *)l;
    ph_source *sources = PH_NEW_ARRAY(ph_work(l), ph_source, wanted->input_count);
    for (int i = 0; i < wanted->input_count; i++) {
        const ph_view *view = ph_has_input(l, wanted->first_input + i)
                                  ? l->inputs[wanted->first_input + i].view
                                  : NULL;
        if (view && !view->buffer->fixed)
            sources[i] = peek(t, view);
        else if (view)
            sources[i].tensor =
                (ph_tensor){view->type, ph_pinned_array(view).shape, ph_elements(l, view)};
    }
    return measure(t, wanted, sources, ALL);
}

static phasor_status *read_integers(const ph_host_call *call, int64_t *results)
{
    for (int64_t i = 0; i < ph_shape_count(&call->inputs->shape); i++)
        results[i] = ph_load_int(call->inputs->type, call->inputs->data, i);
    return NULL;
}

static const ph_view *key_on_value(ph_tracer *t, const ph_view *view, unsigned varying)
{
    ph_lowering *l = &t->draft.lowering;
    ph_source source = peek(t, view);
    const ph_shape shape = ph_pinned_array(view).shape;
    const int64_t count = ph_shape_count(&shape);
    source.is_whole = false;
    if (varying && ph_type_in(view->type, PH_INDICES) && count <= PH_MAX_RANK) {
        const ph_measure reading = {read_integers, .input_count = 1, .result_count = (int)count};
        return ph_traced_literal(l, view->type, &shape, measure(t, &reading, &source, varying));
    }
    const ph_guard guard = {
        ph_region_copy(plan_of(t), &source, sizeof source),
        .bytes = ph_region_copy(plan_of(t), source.tensor.data, ph_tensor_bytes(&source.tensor))};
    PH_APPEND(plan_of(t), t->segment->guards, guard);
    return ph_literal(l, view->type, &shape, source.tensor.data);
}

static const ph_view *reveal(ph_lowering *l, int input, bool as_lengths)
{
    ph_tracer *t = (ph_tracer *)l;
    const ph_view *known = key_on_value(t, l->inputs[input].view, as_lengths ? ALL : 0);
    l->inputs[input].view = ph_traced(t, l->node->inputs[input].id)->view = known;
    return known;
}

/* ---- Imports ---- */

static const phasor_port *input_port(const ph_tracer *t, const ph_crossing *import)
{
    const ph_graph *graph = t->script->program->graph;
    const bool is_input =
        import->part == PH_WHOLE_SLOT && (size_t)import->slot < graph->inputs.count;
    return is_input ? &graph->inputs.items[import->slot].declared : NULL;
}

static const ph_view *import_tensor(ph_tracer *t, ph_crossing import, unsigned varying_axes)
{
    const size_t index = t->segment->imports.count;
    const ph_slot *held = ph_crossed_slot(t->segment, &import, t->slots);
    const phasor_port *port = input_port(t, &import);
    import.type = held->tensor.type;
    import.half = held->half;
    import.outer_axis = held->outer_axis;
    import.shape.rank = held->tensor.shape.rank;
    for (int axis = 0; axis < import.shape.rank; axis++) {
        const bool is_declared = port && port->rank >= 0;
        const bool may_vary = port ? !is_declared || port->shape[axis] < 0
                                   : (varying_axes | held->hints.varying_axes) >> axis & 1;
        import.shape.dims[axis] =
            length_of(t, held->tensor.shape.dims[axis], may_vary,
                      is_declared && *port->dim_names[axis] ? port->dim_names[axis] : NULL);
    }
    PH_APPEND(plan_of(t), t->segment->imports, import);
    const ph_view *view = ph_new_tensor(&t->draft.lowering, ph_element_type(import.type),
                                        &import.shape, ph_hash_pair((ph_hash){0}, index, 2));
    if (ph_is_empty(view))
        return view;
    *ph_storage_of(&t->draft, view->buffer) =
        (ph_storage){.home = PH_HOME_IMPORT, .crossing = index, .side = side_of(held->tensor.data)};
    return held->hints.is_known ? key_on_value(t, view, held->hints.varying_elements) : view;
}

ph_value ph_import_slot(ph_tracer *t, int32_t slot)
{
    const ph_slot *held = &t->slots[slot];
    const phasor_type type = held->tensor.type;
    if (ph_type_in(type, PH_NIBBLES)) {
        ph_lowering *l = &t->draft.lowering;
        if (held->is_sequence)
            ph_refuse(l, "a sequence of %s is not supported", phasor_type_name(type));
        const ph_view *bytes = import_tensor(t, (ph_crossing){.slot = slot}, 0);
        return (ph_value){.view = ph_cast_to_nibbles(l, bytes, type), .half = type};
    }
    if (!held->is_sequence) {
        const ph_view *view = import_tensor(t, (ph_crossing){.slot = slot}, 0);
        if (held->outer_axis)
            view = ph_move_axis(&t->draft.lowering, view, 0, held->outer_axis);
        return (ph_value){.view = view, .half = held->half};
    }
    PH_APPEND(
        plan_of(t), t->segment->imports,
        (ph_crossing){slot, .is_sequence = true, .type = held->tensor.type, .half = held->half});
    const ph_sequence unopened = {held->tensor.type, .count = -1};
    return (ph_value){.sequence =
                          ph_region_copy(ph_work(&t->draft.lowering), &unopened, sizeof unopened),
                      .import = (int32_t)t->segment->imports.count - 1,
                      .half = held->half};
}

static ph_extent sequence_length(ph_lowering *l, int32_t import)
{
    ph_tracer *t = (ph_tracer *)l;
    ph_extents *shape = &t->segment->imports.items[import].shape;
    if (!shape->rank)
        *shape = PH_EXTENTS(length_of(t, (int64_t)slot_of(t, (size_t)import)->count, true, NULL));
    return shape->dims[0];
}

static const ph_sequence *open_sequence(ph_lowering *l, int32_t import)
{
    ph_tracer *t = (ph_tracer *)l;
    const ph_hash key = ph_hash_pair((ph_hash){0}, (uint64_t)import, 0);
    ph_sequence *opened = ph_table_get(&t->opened, key);
    if (opened)
        return opened;
    ph_crossing *whole = &t->segment->imports.items[import];
    const int32_t slot = whole->slot;
    const int64_t count =
        whole->shape.rank ? ph_pin(whole->shape.dims[0]) : (int64_t)t->slots[slot].count;
    whole->shape = PH_EXTENTS(count);
    const ph_view **items = ph_region_alloc(ph_work(l), count * sizeof(void *));
    opened =
        ph_region_copy(ph_work(l), &(ph_sequence){whole->type, count, items, 0}, sizeof *opened);
    for (int64_t i = 0; i < count; i++)
        items[i] = import_tensor(t, (ph_crossing){slot, PH_ITEM, .item = i}, 0);
    ph_table_put(&t->opened, ph_work(l), key, opened);
    return opened;
}

/* The axes on which an item differs from the first or the last of its sequence. */
static unsigned uneven_axes(const ph_slot *sequence, const ph_shape *shape)
{
    unsigned axes = 0;
    for (int64_t end = -1; end <= 0; end++) {
        const ph_shape *other = &ph_slot_item(sequence, end)->tensor.shape;
        for (int axis = 0; axis < shape->rank && other->rank == shape->rank; axis++)
            axes |= (unsigned)(other->dims[axis] != shape->dims[axis]) << axis;
    }
    return axes;
}

static const ph_view *sequence_item(ph_lowering *l, int32_t import, const ph_view *position)
{
    ph_tracer *t = (ph_tracer *)l;
    ph_crossing item = {.slot = t->segment->imports.items[import].slot, .part = PH_ITEM};
    if (position->buffer->fixed) {
        item.item = ph_pin(ph_known_extent(l, position));
    } else {
        const ph_source source = peek(t, position);
        const ph_crossing *holder = &t->segment->imports.items[source.import];
        if (holder->part != PH_WHOLE_SLOT || holder->type != position->type || source.offset)
            return NULL;
        item.part = PH_PICKED_ITEM;
        item.item = (int64_t)source.import;
    }
    const ph_slot *held = ph_crossed_slot(t->segment, &item, t->slots);
    return held ? import_tensor(t, item, uneven_axes(&t->slots[item.slot], &held->tensor.shape))
                : NULL;
}

const ph_oracle ph_tracer_oracle = {reveal, measure_inputs, open_sequence, sequence_length,
                                    sequence_item};

/* ---- Exports ---- */

static bool is_port(const ph_tracer *t, int32_t slot)
{
    const ph_graph *graph = t->script->program->graph;
    return (size_t)slot < graph->inputs.count + graph->outputs.count;
}

static void note_if_known(ph_lowering *l, const ph_view *view, ph_hints *hints)
{
    if (ph_has_formulas(view) || ph_count(view) > MOST_KNOWN_ELEMENTS)
        return;
    const bool is_shape = view->buffer->elements && ph_type_in(view->type, PH_INDICES) &&
                          ph_count(view) <= PH_MAX_RANK;
    const ph_extent *elements = is_shape ? ph_traced_elements(l, view) : NULL;
    hints->is_known = view->buffer->constant || elements;
    for (int i = 0; elements && i < ph_count(view); i++)
        hints->varying_elements |= (uint16_t)(!ph_is_number(elements[i]) << i);
}

/* The axis that has to come first for a view to be dense; or 0. */
static int outer_axis_of(ph_lowering *l, const ph_view *view)
{
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (ph_is_dense(ph_move_axis(l, view, axis, 0)))
            return axis;
    return 0;
}

static void export_tensor(ph_tracer *t, const ph_view *view, ph_crossing export, unsigned needs)
{
    const bool gives_nibbles = is_port(t, export.slot) && ph_type_in(export.half, PH_NIBBLES);
    export.type = gives_nibbles ? export.half : view->type;
    export.shape = view->shape;
    for (int axis = 0; axis < view->shape.rank; axis++)
        export.hints.varying_axes |= (uint16_t)(!ph_is_number(view->shape.dims[axis]) << axis);
    ph_draft_export(&t->draft, view, t->segment->exports.count,
                    side_of(is_port(t, export.slot) ? t->slots[export.slot].lent.data : NULL),
                    needs);
    PH_APPEND(plan_of(t), t->segment->exports, export);
}

void ph_export_value(ph_tracer *t, ph_value value, int32_t slot, const char *name,
                     ph_purpose purpose)
{
    ph_lowering *l = &t->draft.lowering;
    const bool outlives_a_cut = purpose == PH_FOR_LATER;
    /* A later segment may need anything. But what a loop carries is state, which may decay. */
    unsigned needs = is_port(t, slot) ? 0 : PH_NEEDS_EXACT_SUMS | PH_NEEDS_ITS_NOISE;
    needs |= outlives_a_cut ? PH_NEEDS_DENORMALS : 0;
    value = ph_open_value(l, value);
    /* Every turn of a loop must give its halves in one form. */
    if (!outlives_a_cut)
        value = (is_port(t, slot) ? ph_narrow_value : ph_widen_value)(l, value);
    ph_crossing export = {slot, .half = value.half, .name = name};
    if (value.view) {
        if (outlives_a_cut)
            note_if_known(l, value.view, &export.hints);
        if (purpose == PH_FOR_GROWTH)
            export.outer_axis = outer_axis_of(l, value.view);
        export_tensor(
            t, export.outer_axis ? ph_move_axis(l, value.view, export.outer_axis, 0) : value.view,
            export, needs);
        return;
    }
    export.is_sequence = true;
    export.type = value.sequence->type;
    export.shape = PH_EXTENTS(value.sequence->count);
    PH_APPEND(plan_of(t), t->segment->exports, export);
    for (int64_t i = 0; i < value.sequence->count; i++)
        export_tensor(t, value.sequence->items[i], (ph_crossing){slot, PH_ITEM, i, .name = name},
                      needs);
}
