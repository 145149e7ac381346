#include "plan/bind/held.h"

phasor_status *ph_hold(ph_planner *planner, ph_heap *heap, ph_segment *segment, ph_held **held)
{
    ph_held *made = *held = ph_alloc_zeroed(heap, sizeof *made);
    if (!made) {
        ph_planner_let_go(planner, segment);
        return ph_out_of_memory(heap, sizeof *made);
    }
    made->segment = segment;
    made->binding = segment->binding;
    made->memory.heap = made->lasting.heap = heap;
    made->holdings = (ph_holdings){.memory = &made->lasting, &segment->holdings};
    return NULL;
}

static void forget_holdings(ph_planner *planner, ph_held *held)
{
    ph_store_release(&planner->store, &held->holdings);
    ph_region_release(&held->lasting);
}

void ph_release_held(ph_planner *planner, ph_held *held)
{
    ph_heap *heap = held->memory.heap;
    ph_region_release(&held->memory);
    ph_block_release(&held->settled, heap);
    forget_holdings(planner, held);
    ph_planner_let_go(planner, held->segment);
    ph_free(heap, held);
}

/* For a table that follows a length's remainder, and may be longer at a shorter length. */
enum { SPARE_BYTES = 8 << 10 };

typedef struct rebinding {
    ph_held *held;
    ph_planning planning;
    const int64_t *values;
    const ph_node *node;
} rebinding;

static void bind_again(void *argument)
{
    rebinding *work = argument;
    ph_held *held = work->held;
    ph_region_reuse(&held->memory, held->segment->binding_bytes);
    const ph_binding *binding =
        ph_bind_segment(&work->planning, held->segment, work->values, &work->node);
    if (binding && binding->settled_bytes)
        ph_throw_if(work->planning.trap,
                    ph_block_reserve_ample(&held->settled, held->memory.heap,
                                           binding->settled_bytes, 0,
                                           ph_size_add(binding->settled_bytes, SPARE_BYTES)));
    held->binding = binding;
}

static phasor_status *rebind(ph_planner *planner, ph_held *held, const ph_request *request)
{
    held->binding = NULL;
    held->has_settled = false;
    /* A kernel has a few ways to pack its weights. Any more are of one length each. */
    if (held->holdings.entries.count > 4 * held->segment->step_count)
        forget_holdings(planner, held);
    ph_trap trap = {0};
    ph_region passing = {.heap = request->heap, .trap = &trap};
    ph_holdings passing_holdings = {.memory = &passing};
    rebinding work = {held, ph_planning_of(planner, &trap, request->stop), request->values->data,
                      NULL};
    work.planning.plan = work.planning.work = &held->memory;
    work.planning.passing = &passing;
    work.planning.holdings = &held->holdings;
    work.planning.passing_holdings = &passing_holdings;
    held->memory.trap = held->lasting.trap = &trap;
    ph_float_mode runs = ph_keep_denormals();
    phasor_status *status = ph_catch(&trap, bind_again, &work);
    ph_float_mode_set(runs);
    held->memory.trap = held->lasting.trap = NULL;
    ph_store_release(&planner->store, &passing_holdings);
    ph_region_release(&passing);
    return status && work.node ? ph_error_prefix(status, "%s", ph_node_text(work.node).text)
                               : status;
}

phasor_status *ph_try_held(ph_planner *planner, ph_held *held, const ph_request *request,
                           bool *fits)
{
    ph_fit fit;
    *fits = false;
    PH_TRY(
        ph_try_segment(held->segment, request, held->binding ? held->binding->values : NULL, &fit));
    if (fit == PH_NEW_LENGTHS)
        PH_TRY(rebind(planner, held, request));
    *fits = fit != PH_MISFIT && held->binding;
    return NULL;
}
