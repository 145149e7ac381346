#include "plan/run/machine.h"

#include <string.h>

#include "base/subset.h"
#include "plan/run/loop.h"
#include "plan/run/pieces.h"

/* A session that alternates between this many plans never takes the model's lock. */
enum { HELD_PER_STATEMENT = 16 };
enum { SPARE_SCRATCH = 256 << 10 };

typedef struct held_statement {
    int32_t statement;
    ph_held *latest;
} held_statement;

/* ---- The segments that it holds ---- */

static phasor_status *find_statement(ph_machine *m, int32_t statement, held_statement **found)
{
    held_statement *statements = m->statements.data;
    size_t low = 0, high = m->statement_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (statements[middle].statement < statement)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == m->statement_count || statements[low].statement != statement) {
        const size_t used = m->statement_count * sizeof *statements;
        PH_TRY(ph_block_reserve(&m->statements, m->heap, used + sizeof *statements, used));
        statements = m->statements.data;
        memmove(&statements[low + 1], &statements[low],
                (m->statement_count++ - low) * sizeof *statements);
        statements[low] = (held_statement){statement, NULL};
    }
    *found = &statements[low];
    return NULL;
}

static void keep_latest(held_statement *statement, ph_planner *planner, int count)
{
    ph_held **link = &statement->latest;
    for (int kept = 0; *link && kept < count; kept++)
        link = &(*link)->next;
    for (ph_held *held; (held = *link); ph_release_held(planner, held))
        *link = held->next;
}

static void keep_latest_everywhere(ph_machine *m, int count)
{
    for (size_t i = 0; i < m->statement_count; i++)
        keep_latest((held_statement *)m->statements.data + i, m->planner, count);
}

/* The segments that nobody holds go first, and then its own stale ones. */
static void keep_to_budget(ph_machine *m)
{
    const size_t budget = ph_planner_budget(m->planner);
    const atomic_size_t *cached = &m->planner->cache.used;
    /* Where what is in use passes the budget by itself, each look has to be paid for by growth. */
    if (atomic_load(cached) <=
        (m->left_cached > budget ? m->left_cached + m->left_cached / 4 : budget))
        return;
    ph_planner_evict(m->planner, budget);
    for (int most = HELD_PER_STATEMENT / 2; most > 0 && atomic_load(cached) > budget; most /= 2) {
        keep_latest_everywhere(m, most);
        ph_planner_evict(m->planner, budget);
    }
    m->left_cached = atomic_load(cached);
}

static phasor_status *acquire(ph_machine *m, held_statement *statement, const ph_request *request,
                              bool anew, bool *fits)
{
    ph_segment *segment;
    ph_held *held;
    PH_TRY(ph_planner_acquire(m->planner, request, anew, &segment));
    keep_latest(statement, m->planner, HELD_PER_STATEMENT - 1);
    PH_TRY(ph_hold(m->planner, m->heap, segment, &held));
    held->next = statement->latest;
    statement->latest = held;
    keep_to_budget(m);
    return ph_try_held(m->planner, held, request, fits);
}

/* Leaves one that is bound to the slots as the statement's latest. */
static phasor_status *find_segment(ph_machine *m, int32_t at, ph_held **found)
{
    ph_measured measured;
    measured.count = 0;
    const ph_request request = {at,         m->overrides, m->heap,  &m->slots,
                                &m->memory, &m->values,   &m->stop, &measured};
    held_statement *statement;
    PH_TRY(find_statement(m, at, &statement));
    bool fits = false;
    for (ph_held **link = &statement->latest, *held; !fits && (held = *link); link = &held->next) {
        PH_TRY(ph_try_held(m->planner, held, &request, &fits));
        if (fits && held != statement->latest) {
            *link = held->next;
            held->next = statement->latest;
            statement->latest = held;
        }
    }
    /* A segment may pass its guards and yet have a kernel that refuses these lengths. */
    for (int anew = 0; !fits && anew <= 1; anew++)
        PH_TRY(acquire(m, statement, &request, anew, &fits));
    *found = statement->latest;
    return fits ? NULL : ph_error(PHASOR_INVALID_ARGUMENT, "an input changed during the run");
}

/* ---- Running ---- */

static bool grows_in_place(const ph_segment *segment, int32_t input, int32_t output)
{
    for (size_t i = 0; !segment->is_cut && i < segment->exports.count; i++) {
        const ph_crossing *export = &segment->exports.items[i];
        if (export->slot == output && export->part == PH_WHOLE_SLOT)
            return export->grows && segment->imports.items[export->start].slot == input;
    }
    return false;
}

/* An output that was fed back is copied out of the way, unless the run only adds to it. */
static phasor_status *shield_inputs(ph_machine *m, const ph_segment *first)
{
    ph_slot *slots = m->slots.data;
    for (size_t i = 0; i < m->planner->script.program->graph->inputs.count; i++)
        if (slots[i].lies_in && !grows_in_place(first, (int32_t)i, slots[i].lies_in))
            PH_TRY(ph_slot_shield(&slots[i], m->heap));
    return NULL;
}

static phasor_status *run_segment(ph_machine *m, ph_held *held)
{
    /* A kernel may ask for more scratch at a shorter length. */
    const uint64_t bytes = held->binding->memory_bytes,
                   scratch = bytes - held->binding->scratch_offset;
    const uint64_t spare =
        held->segment->binding
            ? 0
            : (scratch < SPARE_SCRATCH ? scratch : SPARE_SCRATCH) + scratch / 8 + 1024;
    PH_TRY(ph_block_reserve_ample(&m->memory, m->heap, bytes, 0, ph_size_add(bytes, spare)));
    const ph_frame frame = {held->segment, held->binding, m->memory.data, held->settled.data};
    PH_TRY(ph_enter_frame(&frame, m->slots.data, m->heap));
    const ph_run run = ph_run_of(m);
    const size_t first = held->has_settled ? held->segment->settling_count : 0;
    PH_TRY(m->profile ? ph_profile_run(m->profile, &frame, first, run)
                      : ph_run_calls(&frame, first, held->segment->step_count, run));
    held->has_settled = true;
    return NULL;
}

static phasor_status *run_with_device(ph_machine *m, ph_held *held)
{
    phasor_status *status = m->queue->device->reserve_arena(m->queue, held->binding->device_bytes);
    return ph_finish_queue(m->queue, status ? status : run_segment(m, held));
}

/* Each block reads all the weights again, so a large model goes whole for longer. */
static bool is_long(const ph_machine *m, const ph_held *held)
{
    enum { LONG_BYTES = 64 << 20, LEAST_BYTES = 1 << 20 };
    const uint64_t bytes = held->binding->memory_bytes;
    return (bytes > LONG_BYTES && bytes / 4 > m->planner->weight_bytes) ||
           (bytes > LEAST_BYTES && bytes > m->memory.capacity &&
            bytes > ph_heap_limit(m->planner->heap, 2 * bytes) / 2);
}

static phasor_status *run_script(ph_machine *m, bool in_pieces)
{
    const ph_script *script = &m->planner->script;
    for (int32_t statement = 0, is_first = true;; is_first = false) {
        ph_held *held;
        PH_TRY(find_segment(m, statement, &held));
        if (is_first)
            PH_TRY(shield_inputs(m, held->segment));
        const bool is_last =
            !held->segment->is_cut &&
            script->statements.items[held->segment->end].kind == PH_STATEMENT_FINISH;
        if (PH_HAS_PIPELINES && is_last && (in_pieces || is_long(m, held)))
            PH_TRY(ph_open_pieces(m, held, !in_pieces));
        if (PH_HAS_PIPELINES && m->pieces.is_open)
            return in_pieces ? NULL : ph_join_pieces(m, held);
        PH_TRY((m->queue ? run_with_device : run_segment)(m, held));
        statement = held->segment->end;
        if (held->segment->straightens)
            PH_TRY(ph_slot_straighten((ph_slot *)m->slots.data + held->segment->straightens,
                                      m->heap, &m->memory));
        if (is_last)
            return NULL;
        if (!held->segment->is_cut)
            PH_TRY(ph_loop_advance(script, m->slots.data, m->heap, &statement));
    }
}

phasor_status *ph_machine_run(ph_machine *machine, bool in_pieces)
{
    const uint64_t draws = machine->draws;
    const size_t kept = atomic_load_explicit(&machine->planner->cache.used, memory_order_relaxed);

    machine->pieces.is_open = false;
    phasor_status *status = run_script(machine, in_pieces);
    if (!status || phasor_status_code(status) != PHASOR_LIMIT_EXCEEDED || !kept)
        return status;
    /* Nothing is refused for the sake of what earlier runs left behind. */
    phasor_status_free(status);
    const ph_graph *graph = machine->planner->script.program->graph;
    ph_slot *slots = machine->slots.data;
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (slots[i].lies_in)
            PH_TRY(ph_slot_shield(&slots[i], machine->heap));
    ph_machine_trim(machine, graph->inputs.count);
    ph_planner_evict(machine->planner, 0);
    machine->draws = draws;
    return run_script(machine, in_pieces);
}

void ph_machine_trim(ph_machine *machine, size_t kept_slots)
{
    ph_release_pieces(machine);
    keep_latest_everywhere(machine, 0);
    machine->statement_count = machine->left_cached = 0;
    ph_block_release(&machine->statements, machine->heap);
    ph_block_release(&machine->memory, machine->heap);
    ph_block_release(&machine->values, machine->heap);
    for (size_t i = kept_slots; i < machine->slots.capacity / sizeof(ph_slot); i++)
        ph_slot_clear((ph_slot *)machine->slots.data + i, machine->heap);
}
