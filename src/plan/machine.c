#include "plan/machine.h"

#include <string.h>

#include "plan/loop.h"

/* A session that alternates between this many shapes never takes the model's lock. */
enum { HELD_PER_SITE = 8 };

typedef struct held_segment {
    int32_t site;
    uint64_t last_used;
    ph_segment *segment;
} held_segment;

/* The first entry of this site or of a later one. */
static size_t first_held(const ph_machine *m, int32_t site)
{
    const held_segment *held = m->held.data;
    size_t low = 0, high = m->held_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (held[middle].site < site)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The site's entries are from *index to `end`. Adds one there, or replaces the stalest. */
static phasor_status *acquire(ph_machine *m, const ph_request *request, size_t *index, size_t end)
{
    bool adds = end - *index < HELD_PER_SITE;
    size_t used = m->held_count * sizeof(held_segment);
    if (adds)
        PH_TRY(ph_block_reserve(&m->held, m->heap, used + sizeof(held_segment), used));
    ph_segment *segment = NULL;
    PH_TRY(ph_planner_acquire(m->planner, request, &segment));
    held_segment *held = m->held.data;
    if (adds) {
        memmove(&held[*index + 1], &held[*index], (m->held_count++ - *index) * sizeof *held);
    } else {
        for (size_t i = *index; i < end; i++)
            *index = held[i].last_used < held[*index].last_used ? i : *index;
        ph_planner_let_go(m->planner, held[*index].segment);
    }
    held[*index] = (held_segment){.site = request->site, .segment = segment};
    return NULL;
}

static phasor_status *find_segment(ph_machine *m, int32_t site, size_t *index)
{
    ph_measured measured;
    measured.count = 0;
    const ph_request request = {site,       m->overrides, m->heap,  &m->slots,
                                &m->memory, &m->stop,     &measured};
    const held_segment *held = m->held.data;
    size_t first = first_held(m, site), end = first;
    for (; end < m->held_count && held[end].site == site; end++) {
        bool fits = false;
        PH_TRY(ph_try_segment(held[end].segment, &request, &fits));
        *index = end;
        if (fits)
            return NULL;
    }
    *index = first;
    return acquire(m, &request, index, end);
}

static phasor_status *run_segment(ph_machine *m, const ph_segment *segment)
{
    PH_TRY(ph_segment_bind_exports(segment, m->slots.data, m->heap, m->memory.data));
    ph_run run = {.pool = m->planner->pool,
                  .stop = &m->stop,
                  .seed = m->seed,
                  .draws = &m->draws,
                  .queue = m->queue};
    if (m->profile)
        return ph_profile_run(m->profile, segment, m->memory.data, run);
    return ph_segment_run(segment, 0, segment->call_count, m->memory.data, run);
}

static phasor_status *run_with_device(ph_machine *m, const ph_segment *segment)
{
    phasor_status *status = m->queue->device->reserve_arena(m->queue, segment->device_arena_bytes);
    return ph_finish_queue(m->queue, status ? status : run_segment(m, segment));
}

phasor_status *ph_machine_run(ph_machine *machine)
{
    const ph_script *script = &machine->planner->script;
    size_t index = 0;
    for (int32_t site = 0;;) {
        PH_TRY(find_segment(machine, site, &index));
        held_segment *held = (held_segment *)machine->held.data + index;
        held->last_used = ++machine->clock;
        PH_TRY((machine->queue ? run_with_device : run_segment)(machine, held->segment));
        site = held->segment->end;
        if (held->segment->is_cut)
            continue;
        if (script->sites.items[site].kind == PH_SITE_FINISH)
            return NULL;
        PH_TRY(ph_loop_advance(script, machine->slots.data, machine->heap, &site));
    }
}

void ph_machine_trim(ph_machine *machine, size_t kept_slots)
{
    const held_segment *held = machine->held.data;
    while (machine->held_count)
        ph_planner_let_go(machine->planner, held[--machine->held_count].segment);
    ph_block_release(&machine->held, machine->heap);
    ph_block_release(&machine->memory, machine->heap);
    for (size_t i = kept_slots; i < machine->slots.capacity / sizeof(ph_slot); i++)
        ph_slot_clear((ph_slot *)machine->slots.data + i, machine->heap);
}
