/* A session's life, and its runs. */
#include "session/session.h"

#include "base/clock.h"
#include "session/device.h"

static uint64_t fresh_seed(const phasor_session *session)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_REALTIME, &now);
    return ph_hash_pair((ph_hash){(uintptr_t)session, 0}, (uint64_t)now.tv_sec,
                        (uint64_t)now.tv_nsec)
        .low;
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
    made->model = model;
    ph_heap_init_child(&made->heap, &model->heap);
    made->machine.planner = &model->planner;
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
    phasor_session_trim(session);
    if (session->machine.queue)
        ph_close_queue(session);
    ph_release_slots(&session->machine.slots, &session->heap);
    ph_profile_clear(&session->profile);
    ph_free(&model->heap, session);
    phasor_model_free(model);
}

phasor_status *phasor_session_run(phasor_session *session)
{
    if (!session)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the session is NULL");
    ph_stop *stop = &session->machine.stop;
    atomic_store_explicit(&stop->cancelled, false, memory_order_relaxed);
    stop->deadline = session->timeout > 0 ? ph_now() + session->timeout : 0;
    PH_TRY(ph_ready_inputs(session));
    if (session->machine.queue)
        PH_TRY(ph_shield_device_inputs(session));
    session->has_outputs = false;

    ph_float_mode callers = ph_float_mode_get();
    ph_float_mode_set(
        ph_float_mode_for_kernels(!(session->model->planner.flags & PHASOR_KEEP_DENORMALS)));
    phasor_status *status = ph_machine_run(&session->machine);
    ph_float_mode_set(callers);
    return status ? status : ph_ready_outputs(session);
}

void phasor_session_cancel(phasor_session *session)
{
    atomic_store_explicit(&session->machine.stop.cancelled, true, memory_order_relaxed);
}

void phasor_session_set_timeout(phasor_session *session, double seconds)
{
    session->timeout = seconds;
}

size_t phasor_session_memory(const phasor_session *session)
{
    return sizeof *session + atomic_load(&session->heap.used);
}

void phasor_session_trim(phasor_session *session)
{
    session->has_outputs = false;
    ph_block_release(&session->listed_items, &session->heap);
    if (session->machine.queue)
        ph_trim_queue(session);
    ph_machine_trim(&session->machine, ph_session_graph(session)->inputs.count);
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
