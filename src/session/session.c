/* A session's life, and its runs. */
#include "session/session.h"

#include "base/subset.h"
#include "base/system.h"
#include "session/device.h"

static uint64_t fresh_seed(const phasor_session *session)
{
    const double now = ph_now();
    const ph_hash place = ph_hash_pair(ph_secret_seed(), (uintptr_t)session, 0);
    return ph_hash_bytes(place, &now, sizeof now).low;
}

static void give_back(phasor_session *session)
{
    session->has_outputs = false;
    ph_block_release(&session->listed_items, &session->heap);
    if (session->machine.queue)
        ph_trim_queue(session);
    ph_machine_trim(&session->machine, ph_session_graph(session)->inputs.count);
}

phasor_status *phasor_session_create(phasor_model *model, phasor_session **session)
{
    if (session)
        *session = NULL;
    if (!model || !session)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the model or the place for the session is NULL");
    PH_TRY(ph_model_refusal(model));
    phasor_session *made = ph_alloc_zeroed(&model->heap, sizeof *made);
    if (!made)
        return ph_out_of_memory(&model->heap, sizeof *made);
    atomic_fetch_add(&model->holders, 1);
    atomic_fetch_add(&model->session_count, 1);
    made->model = model;
    ph_heap_init_child(&made->heap, &model->heap);
    made->machine.planner = &model->planner;
    made->machine.pool = model->planner.pool;
    made->machine.heap = &made->heap;
    made->machine.seed = model->seed ? model->seed : fresh_seed(made);
    made->profile.region.heap = &made->heap;
    made->profile.provider = model->planner.provider->name;

    const ph_graph *graph = ph_session_graph(made);
    phasor_status *status = ph_reserve_slots(&made->machine.slots, &made->heap,
                                             graph->inputs.count + graph->outputs.count);
    if (!status && model->planner.device)
        status = ph_open_queue(made);
    if (status)
        phasor_session_free(made);
    else
        *session = made;
    return status;
}

void phasor_session_free(phasor_session *session)
{
    if (!session)
        return;
    phasor_model *model = session->model;
    give_back(session);
    ph_planner_evict(&model->planner, ph_planner_budget(&model->planner));
    atomic_fetch_sub(&model->session_count, 1);
    if (session->machine.queue)
        ph_close_queue(session);
    ph_release_slots(&session->machine.slots, &session->heap);
    ph_profile_clear(&session->profile);
    ph_free(&model->heap, session);
    phasor_model_free(model);
}

ph_float_mode ph_enter_run(phasor_session *session)
{
    const ph_float_mode callers = ph_float_mode_get();
    session->machine.stop.deadline = session->timeout > 0 ? ph_now() + session->timeout : 0;
    ph_float_mode_set(ph_float_mode_for_kernels(true));
    return callers;
}

void ph_leave_run(phasor_session *session, ph_float_mode callers)
{
    ph_pool_rest(session->machine.pool);
    ph_float_mode_set(callers);
}

static phasor_status *start(phasor_session *session, bool in_pieces)
{
    const ph_stop *stop = &session->machine.stop;
    PH_TRY(ph_ready_inputs(session));
    if (session->machine.queue)
        PH_TRY(ph_shield_device_inputs(session));
    session->has_outputs = false;
    if (atomic_load_explicit(&stop->cancelled, memory_order_relaxed))
        return ph_check_stop(stop);
    return ph_machine_run(&session->machine, in_pieces);
}

static phasor_status *run(phasor_session *session, bool in_pieces)
{
    ph_pieces *pieces = &session->machine.pieces;
    const ph_float_mode callers = ph_enter_run(session);
    phasor_status *status = in_pieces && pieces->is_open ? NULL : start(session, in_pieces);
    pieces->has_served = !status && pieces->is_open;
    if (PH_HAS_PIPELINES && pieces->has_served) {
        session->has_outputs = false;
        status = ph_machine_next_piece(&session->machine);
    }
    pieces->is_open &= !status;
    ph_leave_run(session, callers);
    phasor_session_withdraw_cancel(session);
    return status ? status : ph_ready_outputs(session);
}

phasor_status *phasor_session_run(phasor_session *session)
{
    return session ? run(session, false) : ph_error(PHASOR_INVALID_ARGUMENT, "the session is NULL");
}

phasor_status *phasor_session_run_piece(phasor_session *session, bool *is_last)
{
    if (!session || !is_last)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the session or the place for is_last is NULL");
    phasor_status *status = run(session, true);
    *is_last = !session->machine.pieces.is_open;
    return status;
}

int phasor_session_piece_axis(const phasor_session *session, const char *name, int64_t *length)
{
    size_t index;
    phasor_status *status = ph_find_port(session, PH_OUTPUT_PORT, name, &index);
    const bool is_piece = !status && session->machine.pieces.has_served;
    phasor_status_free(status);
    const ph_terminal *output =
        is_piece ? &session->machine.pieces.pipeline->outputs.items[index] : NULL;
    if (!output || output->time_axis < 0)
        return -1;
    if (length)
        *length = output->shape.dims[output->time_axis];
    return output->time_axis;
}

void phasor_session_cancel(phasor_session *session)
{
    atomic_store_explicit(&session->machine.stop.cancelled, true, memory_order_relaxed);
}

void phasor_session_withdraw_cancel(phasor_session *session)
{
    atomic_store_explicit(&session->machine.stop.cancelled, false, memory_order_relaxed);
}

void phasor_session_set_timeout(phasor_session *session, double seconds)
{
    session->timeout = seconds;
}

size_t phasor_session_memory(const phasor_session *session)
{
    const ph_planner *planner = &session->model->planner;
    const size_t cached = atomic_load(&planner->cache.used) + atomic_load(&planner->packed.used);
    return sizeof *session + atomic_load(&session->heap.used) +
           cached / atomic_load(&session->model->session_count);
}

void phasor_session_trim(phasor_session *session)
{
    give_back(session);
    ph_planner_evict(&session->model->planner, 0);
}

void phasor_session_profile(phasor_session *session, bool record)
{
    if (record)
        ph_profile_clear(&session->profile);
    session->machine.profile = record ? &session->profile : NULL;
}

const phasor_step_info *phasor_session_step(const phasor_session *session, size_t index)
{
    return index < session->profile.steps.count ? session->profile.steps.items[index] : NULL;
}
