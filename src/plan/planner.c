#include "plan/planner.h"

#include "plan/compile.h"
#include "plan/trace.h"

/* Audio comes in every length, so only this many segments are kept for a site. */
enum { SHELF_SIZE = 16 };

typedef struct ph_shelf {
    ph_segment *segments[SHELF_SIZE]; /* NULL past the last */
    uint64_t last_used[SHELF_SIZE];
} shelf;

void ph_planner_init(ph_planner *planner, ph_region *region, const ph_program *program)
{
    ph_script_build(&planner->script, region, program);
    planner->store.heap = planner->heap;
    planner->shelves = ph_region_alloc(region, planner->script.sites.count * sizeof(void *));
}

void ph_planner_release(ph_planner *planner)
{
    if (!planner->shelves)
        return;
    for (size_t site = 0; site < planner->script.sites.count; site++) {
        shelf *kept = planner->shelves[site];
        for (int i = 0; kept && i < SHELF_SIZE && kept->segments[i]; i++)
            ph_segment_release(kept->segments[i], &planner->store);
        ph_free(planner->heap, kept);
    }
}

static phasor_status *bind_imports(const ph_segment *segment, const ph_request *request)
{
    PH_TRY(ph_block_reserve(request->memory, request->heap, segment->memory_bytes, 0));
    ph_segment_bind_imports(segment, request->slots->data, request->memory->data);
    return NULL;
}

phasor_status *ph_try_segment(const ph_segment *segment, const ph_request *request, bool *fits)
{
    *fits = false;
    if (segment->start != request->site || !ph_hash_equal(segment->overrides, request->overrides) ||
        !ph_segment_fits_shapes(segment, request->slots->data))
        return NULL;
    PH_TRY(bind_imports(segment, request));
    *fits = ph_guards_hold(segment, request->memory->data, request->measured, request->stop);
    return *fits ? NULL : ph_check_stop(request->stop);
}

typedef struct making {
    ph_planning planning;
    ph_script *script;
    const ph_request *request;
    ph_segment segment;
    ph_draft *draft;
    ph_segment *made;
} making;

static void make(void *argument)
{
    making *work = argument;
    ph_segment *place = PH_NEW(&work->segment.memory, ph_segment);
    ph_trace(&work->draft, &work->planning, work->script, work->request->slots->data,
             &work->segment);
    ph_compile(work->draft, &work->segment);
    *place = work->segment;
    work->made = place;
}

static phasor_status *plan_segment(ph_planner *planner, const ph_request *request,
                                   ph_segment **segment)
{
    ph_trap trap = {0};
    ph_region scratch = {.heap = planner->heap, .trap = &trap};
    ph_holdings passing = {0};
    making work = {
        .planning = {planner->provider, planner->isa, ph_pool_threads(planner->pool),
                     planner->flags, &trap, &work.segment.memory, &scratch, &planner->store,
                     &work.segment.holdings, &passing, request->stop, planner->device},
        .script = &planner->script,
        .request = request,
        .segment = {.start = request->site,
                    .overrides = request->overrides,
                    .serial = planner->segments_made++,
                    .holders = 1,
                    .memory = scratch},
    };
    phasor_status *status = ph_catch(&trap, make, &work);
    if (status && work.draft && work.draft->lowering.node)
        status = ph_error_prefix(status, "%s", ph_node_text(work.draft->lowering.node).text);
    if (status)
        ph_segment_release(&work.segment, &planner->store);
    ph_store_release(&planner->store, &passing);
    ph_region_release(&scratch);
    *segment = work.made;
    return status;
}

static phasor_status *reserve_slots(const ph_planner *planner, const ph_request *request)
{
    return ph_reserve_slots(request->slots, request->heap, (size_t)planner->script.slot_count);
}

/* With the lock held. Leaves *found as it is if none fits. */
static phasor_status *find(ph_planner *planner, const ph_request *request, ph_segment **found)
{
    shelf *kept = planner->shelves[request->site];
    PH_TRY(reserve_slots(planner, request));
    for (int i = 0; kept && i < SHELF_SIZE && kept->segments[i]; i++) {
        bool fits;
        PH_TRY(ph_try_segment(kept->segments[i], request, &fits));
        if (fits) {
            kept->last_used[i] = ++planner->clock;
            *found = kept->segments[i];
            (*found)->holders++;
            break;
        }
    }
    return NULL;
}

/* With the lock held. The shelf takes over *segment, and leaves there the one that made way. */
static phasor_status *shelve(ph_planner *planner, const ph_request *request, ph_segment **segment)
{
    PH_TRY(bind_imports(*segment, request));
    shelf *kept = planner->shelves[request->site];
    if (!kept && !(kept = ph_alloc_zeroed(planner->heap, sizeof *kept)))
        return ph_out_of_memory(planner->heap, sizeof *kept);
    int stalest = 0;
    for (int i = 1; i < SHELF_SIZE; i++)
        stalest = kept->last_used[i] < kept->last_used[stalest] ? i : stalest;
    ph_segment *evicted = kept->segments[stalest];
    ph_publish();
    planner->shelves[request->site] = kept;
    kept->segments[stalest] = *segment;
    kept->last_used[stalest] = ++planner->clock;
    *segment = evicted;
    return NULL;
}

phasor_status *ph_planner_acquire(ph_planner *planner, const ph_request *request,
                                  ph_segment **segment)
{
    *segment = NULL;
    ph_lock_take(&planner->lock);
    phasor_status *status = find(planner, request, segment);
    ph_lock_give(&planner->lock);
    if (status || *segment)
        return status;

    ph_segment *made;
    PH_TRY(plan_segment(planner, request, &made));
    ph_segment *spare = made;
    ph_lock_take(&planner->lock);
    status = find(planner, request, segment); /* another session may have been quicker */
    if (!status && !*segment && !(status = shelve(planner, request, &spare))) {
        made->holders++;
        *segment = made;
    }
    ph_lock_give(&planner->lock);
    /* Only now, so that the weights which both use stay in the store. */
    if (spare)
        ph_planner_let_go(planner, spare);
    return status;
}

void ph_planner_let_go(ph_planner *planner, ph_segment *segment)
{
    ph_segment_release(segment, &planner->store);
}
