#include "plan/planner.h"

#include "plan/bind/compile.h"
#include "plan/rewrite/rewrite.h"
#include "plan/trace/trace.h"

/* A search tries every segment of its statement, so there are no more than this. */
enum { SHELF_SIZE = 32 };

typedef struct ph_shelf {
    struct ph_shelf *older;
    int count;
    ph_segment *segments[SHELF_SIZE];
    uint64_t last_used[SHELF_SIZE];
} shelf;

void ph_planner_init(ph_planner *planner, ph_region *region, const ph_program *program)
{
    ph_script_build(&planner->script, region, program);
    ph_heap_init_child(&planner->cache, planner->heap);
    ph_heap_init_child(&planner->packed, planner->heap);
    planner->store.heap = &planner->packed;
    planner->store.table_heap = &planner->cache;
    planner->shelves = ph_region_alloc(region, planner->script.statements.count * sizeof(void *));
}

void ph_planner_release(ph_planner *planner)
{
    for (shelf *kept; (kept = planner->newest_shelf);) {
        planner->newest_shelf = kept->older;
        for (int i = 0; i < kept->count; i++)
            ph_planner_let_go(planner, kept->segments[i]);
        ph_free(planner->heap, kept);
    }
}

void ph_planner_let_go(ph_planner *planner, ph_segment *segment)
{
    if (--segment->holders > 0)
        return;
    ph_store_release(&planner->store, &segment->holdings);
    ph_region_release(&segment->memory);
}

ph_planning ph_planning_of(ph_planner *planner, ph_trap *trap, const ph_stop *stop)
{
    return (ph_planning){planner->provider,
                         planner->processor,
                         ph_pool_threads(planner->pool),
                         planner->flags,
                         trap,
                         .store = &planner->store,
                         .stop = stop,
                         .device = planner->device};
}

/* ---- Making a segment ---- */

typedef struct making {
    ph_planner *planner;
    ph_planning planning;
    const ph_request *request;
    ph_segment segment;
    ph_draft *draft;
    ph_segment *made;
} making;

uint64_t ph_allowed_rewrites(const ph_planner *planner)
{
    const uint64_t all = ph_rewrite_bit(PH_REWRITE_COUNT) - 1;
    return (planner->flags & PHASOR_NO_OPTIMIZE ? ph_rewrite_bit(PH_REWRITE_PHASE) : all) &
           ~planner->disabled_rewrites;
}

static void make(void *argument)
{
    making *work = argument;
    ph_script *script = &work->planner->script;
    ph_segment *place = PH_NEW(&work->segment.memory, ph_segment);
    ph_trace(&work->draft, &work->planning, script, work->request->slots->data, NULL,
             &work->segment);
    work->draft->allowed_rewrites = ph_allowed_rewrites(work->planner);
    ph_rewrite_draft(work->draft);
    ph_write_in_place(work->draft);
    ph_compile(work->draft, &work->segment);
    ph_find_takeovers(script, &work->segment);
    *place = work->segment;
    place->holdings.memory = NULL;
    work->made = place;
}

static phasor_status *plan_segment(ph_planner *planner, const ph_request *request,
                                   ph_segment **segment)
{
    ph_trap trap = {0};
    ph_region scratch = {.heap = planner->heap, .trap = &trap}, passing = scratch;
    making work = {planner, ph_planning_of(planner, &trap, request->stop), request,
                   .segment = {.start = request->statement,
                               .overrides = request->overrides,
                               .serial = planner->segments_made++,
                               .holders = 1,
                               .holdings.memory = &work.segment.memory,
                               .memory = {.heap = &planner->cache, .trap = &trap}}};
    ph_holdings passing_holdings = {.memory = &passing};
    work.planning.plan = &work.segment.memory;
    work.planning.work = &scratch;
    work.planning.passing = &passing;
    work.planning.holdings = &work.segment.holdings;
    work.planning.passing_holdings = &passing_holdings;
    ph_float_mode runs = ph_keep_denormals();
    phasor_status *status = ph_catch(&trap, make, &work);
    ph_float_mode_set(runs);
    if (status && work.draft && work.draft->lowering.node)
        status = ph_error_prefix(status, "%s", ph_node_text(work.draft->lowering.node).text);
    if (status)
        ph_planner_let_go(planner, &work.segment);
    ph_store_release(&planner->store, &passing_holdings);
    ph_region_release(&passing);
    ph_region_release(&scratch);
    *segment = work.made;
    return status;
}

/* ---- The shelves ---- */

static phasor_status *reserve_slots(const ph_planner *planner, const ph_request *request)
{
    return ph_reserve_slots(request->slots, request->heap, (size_t)planner->script.slot_count);
}

/* With the lock held. Leaves *found as it is if none fits. */
static phasor_status *find(ph_planner *planner, const ph_request *request, ph_segment **found)
{
    shelf *kept = planner->shelves[request->statement];
    PH_TRY(reserve_slots(planner, request));
    for (int i = 0; kept && i < kept->count && !*found; i++) {
        ph_fit fit;
        PH_TRY(ph_try_segment(kept->segments[i], request, NULL, &fit));
        if (fit != PH_MISFIT) {
            kept->last_used[i] = ++planner->clock;
            *found = kept->segments[i];
            (*found)->holders++;
        }
    }
    return NULL;
}

/* With the lock held. The shelf takes over *segment, and leaves there the one that made way. */
static phasor_status *shelve(ph_planner *planner, const ph_request *request, ph_segment **segment)
{
    shelf *kept = planner->shelves[request->statement];
    if (!kept && !(kept = ph_alloc_zeroed(planner->heap, sizeof *kept)))
        return ph_out_of_memory(planner->heap, sizeof *kept);
    const bool is_full = kept->count == SHELF_SIZE;
    int place = is_full ? 0 : kept->count;
    for (int i = 1; is_full && i < SHELF_SIZE; i++)
        place = kept->last_used[i] < kept->last_used[place] ? i : place;
    ph_segment *evicted = is_full ? kept->segments[place] : NULL;
    if (!planner->shelves[request->statement])
        kept->older = planner->newest_shelf;
    ph_publish();
    kept->segments[place] = *segment;
    kept->last_used[place] = ++planner->clock;
    ph_publish();
    kept->count += !is_full;
    if (!planner->shelves[request->statement])
        planner->shelves[request->statement] = planner->newest_shelf = kept;
    *segment = evicted;
    return NULL;
}

phasor_status *ph_planner_acquire(ph_planner *planner, const ph_request *request, bool anew,
                                  ph_segment **segment)
{
    *segment = NULL;
    ph_lock_take(&planner->lock);
    phasor_status *status = anew ? NULL : find(planner, request, segment);
    ph_lock_give(&planner->lock);
    if (status || *segment)
        return status;

    ph_segment *made;
    PH_TRY(plan_segment(planner, request, &made));
    ph_segment *spare = made;
    ph_lock_take(&planner->lock);
    /* Another session may have been quicker. */
    status = anew ? reserve_slots(planner, request) : find(planner, request, segment);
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

size_t ph_planner_budget(const ph_planner *planner)
{
    const size_t usual = 32 << 20;
    const size_t share =
        ph_heap_limit(planner->heap, ph_size_mul(atomic_load(&planner->cache.used), 4)) / 4;
    return share < usual ? share : usual;
}

/* The middle of the span of ages of the segments that no session holds. */
static uint64_t middle_age(const ph_planner *planner)
{
    uint64_t oldest = UINT64_MAX, newest = 0;
    for (const shelf *kept = planner->newest_shelf; kept; kept = kept->older) {
        for (int i = 0; i < kept->count; i++) {
            const uint64_t used = kept->last_used[i];
            if (kept->segments[i]->holders > 1)
                continue;
            oldest = used < oldest ? used : oldest;
            newest = used > newest ? used : newest;
        }
    }
    return oldest / 2 + newest / 2 + 1;
}

/* With the lock held, under which alone a segment gains holders. Takes off the shelves those that
 * no session holds, and that were last used by then. */
static ph_segment *take_stale(ph_planner *planner, uint64_t used_by)
{
    ph_segment *taken = NULL;
    for (shelf *kept = planner->newest_shelf; kept; kept = kept->older) {
        for (int i = 0; i < kept->count; i++) {
            ph_segment *segment = kept->segments[i];
            if (segment->holders > 1 || kept->last_used[i] > used_by)
                continue;
            kept->count--;
            ph_publish();
            kept->segments[i] = kept->segments[kept->count];
            kept->last_used[i--] = kept->last_used[kept->count];
            segment->next_evicted = taken;
            taken = segment;
        }
    }
    return taken;
}

void ph_planner_evict(ph_planner *planner, uint64_t bytes)
{
    while (atomic_load(&planner->cache.used) > bytes) {
        ph_lock_take(&planner->lock);
        ph_segment *taken = take_stale(planner, bytes ? middle_age(planner) : UINT64_MAX);
        ph_lock_give(&planner->lock);
        if (!taken)
            return;
        for (ph_segment *next; taken; taken = next) {
            next = taken->next_evicted;
            ph_planner_let_go(planner, taken);
        }
    }
}
