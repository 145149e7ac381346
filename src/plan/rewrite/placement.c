/* Transforms, products and recurrences go to the device if it takes them, and what it does not take
 * goes to the CPU. The rest go where the fewest tensors have to cross: a minimum cut, with the CPU
 * as the source. */
#include "plan/rewrite/placement.h"

#include "plan/rewrite/min_cut.h"
#include "plan/rewrite/needs.h"

/* A model's signals are expected to cross at its edges, so those crossings only break ties. So does
 * a step's own leaning, which is worth just more than they are. */
enum { CROSSING_PRICE = 1 << 16, EDGE_PRICE = 1 };
enum { CPU = PH_SOURCE, DEVICE = PH_SINK };

static ph_storage *storage_of_result(const ph_step *step)
{
    return ph_step_output(step, 0)->buffer->storage;
}

static bool runs_on_device(const ph_step *step)
{
    return ph_lies_on_device(ph_step_output(step, 0)->buffer);
}

static bool is_transfer(const ph_step *step)
{
    if (step->primitive != PH_COPY)
        return false;
    const ph_storage *storage = storage_of_result(step);
    return storage && storage->is_transferred;
}

bool ph_involves_device(const ph_step *step)
{
    return runs_on_device(step) || is_transfer(step);
}

bool ph_placed_takes_view(const ph_planning *planning, const ph_step *step,
                          const ph_bound_step *bound, int operand, const ph_array *view)
{
    if (!planning->device || !ph_involves_device(step))
        return ph_takes_view(planning, bound, operand, view);
    return is_transfer(step) ? ph_array_is_dense(view)
                             : planning->device->takes_view(planning, bound, operand, view);
}

ph_kernel ph_placed_prepare(ph_planning *planning, const ph_step *step, const ph_bound_step *bound)
{
    if (!planning->device || !ph_involves_device(step))
        return ph_prepare(planning, bound);
    if (!is_transfer(step))
        return planning->device->prepare(planning, bound);
    bool is_import = step->operands[0]->buffer->storage->home == PH_HOME_IMPORT;
    ph_transfer transfer = !runs_on_device(step) ? PH_DOWNLOAD
                           : is_import           ? PH_LAZY_UPLOAD
                                                 : PH_UPLOAD;
    return planning->device->prepare_transfer(planning, transfer,
                                              ph_array_bytes(bound->operands[0]));
}

/* ---- Choosing sides ---- */

/* As opposed to shapes, counters and conditions. */
static bool is_signal(const ph_view *view)
{
    enum { MOST_SHAPE_LIKE_ELEMENTS = 64 };
    return ph_type_in(view->type, PH_FLOATS) || ph_count(view) > MOST_SHAPE_LIKE_ELEMENTS;
}

static bool computes_on_signals(const ph_step *step)
{
    if (step->primitive == PH_COPY || step->primitive == PH_ASSEMBLE)
        return false;
    for (int i = 0; i < step->input_count + step->output_count; i++)
        if (step->operands[i] && is_signal(step->operands[i]))
            return true;
    return false;
}

static bool is_heavy(ph_primitive primitive)
{
    return primitive == PH_FFT || primitive == PH_GEMM || primitive == PH_CONV ||
           primitive == PH_CONV_TRANSPOSE || primitive == PH_RECURRENT;
}

static int node_of_step(ph_network *network, const ph_planning *planning, const ph_step *step)
{
    ph_side side = storage_of_result(step)->side;
    ph_step_room room;
    const ph_bound_step bound = ph_bind_step(step, NULL, &room, planning->work);
    if (side == PH_SIDE_CPU || !planning->device->runs(planning, &bound)) {
        if (side == PH_SIDE_DEVICE)
            ph_throwf(planning->trap, PHASOR_UNSUPPORTED,
                      "the device cannot write %s%s to a buffer",
                      phasor_type_name(ph_step_output(step, 0)->type),
                      ph_extents_text(&ph_step_output(step, 0)->shape).text);
        return CPU;
    }
    bool leans_to_device = computes_on_signals(step);
    if (side == PH_SIDE_DEVICE || (leans_to_device && is_heavy(step->primitive)))
        return DEVICE;
    int node = ph_network_add_node(network);
    if (leans_to_device)
        ph_network_add_arc(network, node, DEVICE, (step->input_count + 2) * (int64_t)EDGE_PRICE);
    else if (!is_signal(ph_step_output(step, 0)))
        ph_network_add_arc(network, CPU, node, EDGE_PRICE);
    return node;
}

/* A buffer crosses once, if its writer and readers are not all on one side. An arc of its own bears
 * that price, and each of them is tied to both ends. */
static void tie(ph_network *network, int entrance, int node)
{
    ph_network_add_arc(network, node, entrance, PH_UNCUTTABLE);
    ph_network_add_arc(network, entrance + 1, node, PH_UNCUTTABLE);
}

static int add_crossing(ph_network *network, int owner, int64_t price)
{
    int entrance = ph_network_add_node(network);
    ph_network_add_arc(network, entrance, ph_network_add_node(network), price);
    tie(network, entrance, owner);
    return entrance;
}

static void add_reading(ph_network *network, const ph_step *step, const ph_view *input, int node)
{
    ph_storage *storage = input->buffer->storage;
    bool is_import = storage->home == PH_HOME_IMPORT;
    int owner = !is_import ? storage->writer_node : ph_lies_on_device(input->buffer) ? DEVICE : CPU;
    if (storage_of_result(step)->home == PH_HOME_EXPORT && node == CPU && is_signal(input)) {
        tie(network, add_crossing(network, owner, EDGE_PRICE), node);
        return;
    }
    if (!storage->crossing_node) {
        bool is_edge = is_import && owner == CPU && is_signal(input);
        storage->crossing_node =
            add_crossing(network, owner, is_edge ? EDGE_PRICE : CROSSING_PRICE);
    }
    tie(network, storage->crossing_node, node);
}

static bool is_read_at_run_time(const ph_view *input)
{
    return input && !input->buffer->constant;
}

static ph_network cut_network(ph_draft *draft)
{
    ph_network network = ph_network_of(ph_work(&draft->lowering));
    ph_step **steps = draft->steps.items;
    for (size_t s = 0; s < draft->steps.count; s++)
        for (int i = 0; i < steps[s]->input_count + steps[s]->output_count; i++)
            if (steps[s]->operands[i])
                ph_storage_of(draft, steps[s]->operands[i]->buffer)->crossing_node = 0;
    for (size_t s = 0; s < draft->steps.count; s++) {
        int node = node_of_step(&network, draft->lowering.planning, steps[s]);
        for (int i = 0; i < steps[s]->input_count; i++)
            if (is_read_at_run_time(steps[s]->operands[i]))
                add_reading(&network, steps[s], steps[s]->operands[i], node);
        for (int i = 0; i < steps[s]->output_count; i++)
            ph_step_output(steps[s], i)->buffer->storage->writer_node = node;
    }
    ph_network_cut(&network);
    return network;
}

void ph_forecast_sides(ph_draft *draft)
{
    ph_network network = cut_network(draft);
    for (size_t s = 0; s < draft->steps.count; s++)
        if (!ph_is_with_source(&network, storage_of_result(draft->steps.items[s])->writer_node))
            draft->steps.items[s]->rewrites |= PH_PLACED_ON_DEVICE;
}

static void choose_sides(ph_draft *draft)
{
    ph_network network = cut_network(draft);
    ph_step **steps = draft->steps.items;
    for (size_t s = 0; s < draft->steps.count; s++)
        for (int i = 0; i < steps[s]->output_count; i++) {
            ph_storage *storage = ph_step_output(steps[s], i)->buffer->storage;
            bool is_on_cpu = ph_is_with_source(&network, storage->writer_node);
            storage->side = is_on_cpu ? PH_SIDE_CPU : PH_SIDE_DEVICE;
        }
}

void ph_place_steps(ph_draft *draft)
{
    /* An export's side is given. What gathers its elements may run on either. */
    for (size_t i = 0; i < draft->exports.count; i++) {
        ph_step *copy = draft->exports.items[i]->producer;
        draft->lowering.node = copy->node;
        ph_draft_set_input(draft, copy, 0, ph_dense(&draft->lowering, copy->operands[0]));
    }
    draft->lowering.node = NULL;
    ph_draft_schedule(draft);
    choose_sides(draft);
}

/* ---- Transfers ---- */

/* The bytes of a buffer that the other side reads, and their copy there. */
typedef struct ph_twin {
    int64_t first, end;
    ph_buffer *buffer;
} twin;

static bool crosses(const ph_step *step, int input)
{
    const ph_view *view = step->operands[input];
    return is_read_at_run_time(view) && ph_lies_on_device(view->buffer) != runs_on_device(step);
}

static void extend_twin(ph_draft *draft, const ph_view *view)
{
    int64_t size = (int64_t)phasor_type_size(view->type), first = ph_pin(view->offset),
            last = first;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int64_t reach = (ph_dim(view, axis) - 1) * ph_pin(view->strides[axis]);
        first += ph_min(reach, 0);
        last += ph_max(reach, 0);
    }
    twin **known = &view->buffer->storage->twin;
    if (!*known)
        *known =
            ph_region_copy(ph_work(&draft->lowering), &(twin){.first = INT64_MAX}, sizeof(twin));
    (*known)->first = ph_min((*known)->first, first * size);
    (*known)->end = ph_max((*known)->end, (last + 1) * size);
}

static ph_buffer *add_transfer(ph_draft *draft, const ph_view *view, const twin *range)
{
    ph_lowering *l = &draft->lowering;
    int64_t size = (int64_t)phasor_type_size(view->type);
    ph_view source =
        ph_dense_view(view->buffer, view->type, &PH_EXTENTS((range->end - range->first) / size));
    source.offset = ph_number(range->first / size);
    const ph_view *copy = ph_draft_new_copy(draft, ph_keep_view(l, &source),
                                            ph_hash_view(ph_name_key("transfer"), &source));
    ph_storage *storage = ph_storage_of(draft, copy->buffer);
    storage->side = ph_lies_on_device(view->buffer) ? PH_SIDE_CPU : PH_SIDE_DEVICE;
    storage->is_transferred = true;
    /* It may report an earlier step's failure, which names that step's node. */
    copy->buffer->producer->node = NULL;
    return copy->buffer;
}

static void read_twin(ph_draft *draft, ph_step *step, int input)
{
    ph_view view = *step->operands[input];
    twin *other = view.buffer->storage->twin;
    if (!other->buffer)
        other->buffer = add_transfer(draft, &view, other);
    view.buffer = other->buffer;
    view.offset = ph_sub(view.offset, other->first / (int64_t)phasor_type_size(view.type));
    ph_draft_set_input(draft, step, input, ph_keep_view(&draft->lowering, &view));
}

void ph_add_transfers(ph_draft *draft)
{
    choose_sides(draft);
    ph_step **steps = draft->steps.items;
    for (size_t s = 0; s < draft->steps.count; s++)
        for (int i = 0; i < steps[s]->input_count; i++)
            if (crosses(steps[s], i))
                extend_twin(draft, steps[s]->operands[i]);
    for (size_t s = 0; s < draft->steps.count; s++)
        for (int i = 0; i < steps[s]->input_count; i++)
            if (crosses(steps[s], i))
                read_twin(draft, steps[s], i);
    ph_draft_schedule(draft);
}
