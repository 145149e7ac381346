/* Whether a model streams exactly, and the making of its pipeline. */
#include <string.h>

#include "plan/pipeline/schedule.h"
#include "stream/exact.h"
#include "stream/trial.h"

const ph_pipeline_request *ph_exact_request(const phasor_stream *stream)
{
    ph_machine *machine = &stream->session->machine;
    ph_pipeline_request *request = &stream->exact->request;
    request->overrides = machine->overrides;
    request->slots = machine->slots.data;
    request->slot_count = ph_session_graph(stream->session)->inputs.count;
    return request;
}

/* ---- Inputs ---- */

static bool is_signal(const ph_exact *exact, size_t port)
{
    for (size_t i = 0; i < exact->request.input_count; i++)
        if (exact->request.inputs[i].port == port)
            return true;
    return false;
}

/* The first input, and each other that is not bound. False if one of them has no free time axis. */
static bool find_signals(phasor_stream *stream, ph_pipeline_request *request)
{
    ph_terminal *inputs = PH_NEW_ARRAY(&stream->region, ph_terminal,
                                       phasor_model_input_count(stream->session->model));
    const phasor_port *port;
    request->inputs = inputs;
    for (size_t i = 0; (port = phasor_model_input(stream->session->model, i)); i++) {
        size_t number;
        ph_throw_if(stream->region.trap,
                    ph_find_port(stream->session, PH_INPUT_PORT, port->name, &number));
        ph_frame_layout layout = stream->layout;
        if (i && ph_slot_is_set(&ph_input_slots(stream->session)[number]))
            continue;
        if (i ? !ph_layout_beside(port, stream->input, &stream->layout, &layout)
              : layout.time_axis < 0 || (port->rank >= 0 && port->shape[layout.time_axis] >= 0))
            return false;
        if (request->input_count == PH_MOST_SIGNALS)
            ph_throwf(stream->region.trap, PHASOR_LIMIT_EXCEEDED,
                      "a stream takes at most %d signals", PH_MOST_SIGNALS);
        inputs[request->input_count++] =
            (ph_terminal){number, port->type ? port->type : PHASOR_FLOAT32, .shape = layout.shape,
                          layout.time_axis};
    }
    return true;
}

static phasor_status *note_bound_inputs(phasor_stream *stream)
{
    for (size_t i = 0; i < ph_session_graph(stream->session)->inputs.count; i++) {
        const ph_slot *slot = &ph_input_slots(stream->session)[i];
        ph_slot *copy = &stream->exact->bound[i];
        copy->tensor.type = PHASOR_UNDEFINED;
        if (is_signal(stream->exact, i) || !ph_slot_is_set(slot))
            continue;
        PH_TRY(ph_slot_hold_tensor(copy, stream->flow.heap, slot->tensor.type, &slot->tensor.shape,
                                   0));
        if (ph_tensor_bytes(&slot->tensor))
            memcpy((void *)copy->tensor.data, slot->bound, ph_tensor_bytes(&slot->tensor));
    }
    return NULL;
}

static bool has_changed(const ph_slot *slot, const ph_tensor *copy)
{
    if (!ph_slot_is_set(slot) || slot->tensor.type != copy->type)
        return ph_slot_is_set(slot) || copy->type != PHASOR_UNDEFINED;
    return !ph_shape_equal(&slot->tensor.shape, &copy->shape) ||
           (ph_tensor_bytes(copy) && memcmp(slot->bound, copy->data, ph_tensor_bytes(copy)) != 0);
}

/* ---- The pipeline ---- */

/* What is bound is a constant to it, and its first stage runs now. */
static phasor_status *make_pipeline(phasor_stream *stream, ph_pipeline **pipeline)
{
    phasor_session *session = stream->session;
    const ph_graph *graph = ph_session_graph(session);
    *pipeline = NULL;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        ph_slot *slot = &ph_input_slots(session)[i];
        const char *name = graph->inputs.items[i].declared.name;
        slot->tensor.data = slot->bound;
        if (is_signal(stream->exact, i))
            continue;
        if (!ph_slot_is_set(slot) &&
            !session->model->program.values[graph->inputs.items[i].id].overridable)
            return ph_error(PHASOR_INVALID_ARGUMENT, "input '%s' is not set", name);
        if (ph_is_device_address(slot->bound))
            return ph_error(PHASOR_INVALID_ARGUMENT,
                            "input '%s' of a stream must be in the host's memory", name);
    }
    const ph_float_mode callers = ph_enter_run(session);
    phasor_status *status =
        ph_pipeline_create(&session->model->planner, ph_exact_request(stream), pipeline);
    bool has_moved;
    if (*pipeline &&
        !(status = ph_pipeline_advance(*pipeline, ph_run_of(&session->machine), NULL, &has_moved)))
        ph_pipeline_reset(*pipeline);
    ph_leave_run(session, callers);
    return status;
}

static void describe_delays(phasor_stream *stream)
{
    const ph_pipeline *p = stream->exact->pipeline;
    for (size_t i = p->outputs.count; i-- > 0;) {
        const ph_terminal *output = &p->outputs.items[i];
        const int64_t delay =
            ph_ceil_div(stream->info.delay * output->rate.under, output->rate.over);
        stream->outlets[i].info.lookahead = output->lookahead + delay;
        stream->outlets[i].info.state_size = output->state_bytes;
        stream->info.latency = p->chunk - 1 + output->lag + delay;
    }
    stream->info.state_size = p->state_bytes;
}

static bool are_alike(const ph_terminal *a, const ph_terminal *b)
{
    return a->type == b->type && a->line->rows == b->line->rows &&
           a->line->frame == b->line->frame && a->rate.over == b->rate.over &&
           a->rate.under == b->rate.under;
}

static phasor_status *carry_over(phasor_stream *stream, ph_pipeline **other)
{
    ph_pipeline *ours = stream->exact->pipeline;
    bool is_alike = *other;
    for (size_t i = 0; is_alike && i < ours->inputs.count; i++)
        is_alike = are_alike(&ours->inputs.items[i], &(*other)->inputs.items[i]);
    for (size_t i = 0; is_alike && i < ours->outputs.count; i++)
        is_alike = are_alike(&ours->outputs.items[i], &(*other)->outputs.items[i]);
    if (!is_alike)
        return ph_error(PHASOR_INVALID_ARGUMENT, "it gives the signals other shapes or rates");
    ph_block state = {0};
    size_t size;
    PH_TRY(phasor_stream_save(stream, NULL, 0, &size));
    PH_TRY(ph_block_reserve(&state, stream->flow.heap, size, 0));
    phasor_status *status = phasor_stream_save(stream, state.data, size, &size);
    stream->exact->pipeline = *other;
    status = status ? status : phasor_stream_restore(stream, state.data, size);
    stream->exact->pipeline = status ? ours : *other;
    *other = status ? *other : ours;
    ph_block_release(&state, stream->flow.heap);
    return status;
}

phasor_status *ph_follow_bound_inputs(phasor_stream *stream)
{
    const ph_graph *graph = ph_session_graph(stream->session);
    size_t i = 0;
    while (i < graph->inputs.count &&
           (is_signal(stream->exact, i) ||
            !has_changed(&ph_input_slots(stream->session)[i], &stream->exact->bound[i].tensor)))
        i++;
    if (i == graph->inputs.count)
        return NULL;
    ph_pipeline *other;
    phasor_status *status = make_pipeline(stream, &other);
    status = status ? status : carry_over(stream, &other);
    ph_pipeline_free(other);
    PH_TRY(ph_error_prefix(status, "the stream cannot go on with the new value of input '%s'",
                           graph->inputs.items[i].declared.name));
    describe_delays(stream);
    return note_bound_inputs(stream);
}

/* ---- Its ends ---- */

static void add_inlets(phasor_stream *stream)
{
    ph_exact *exact = stream->exact;
    const ph_pipeline *p = exact->pipeline;
    const ph_terminal *inputs = p->inputs.items;
    int64_t short_length = p->shortest;
    for (const ph_terminal *t = inputs; t < inputs + p->inputs.count; t++)
        short_length = ph_max(short_length, ph_span_of(t, p->sheet.formulas.items[t->symbol]->low));
    exact->inlets = PH_NEW_ARRAY(&stream->region, ph_inlet, p->inputs.count);
    for (size_t i = 0; i < p->inputs.count; i++) {
        const ph_terminal *t = &inputs[i];
        const int64_t channels = t->line->rows * t->line->frame;
        ph_inlet *inlet = &exact->inlets[i];
        *inlet = (ph_inlet){{ph_session_graph(stream->session)->inputs.items[t->port].declared.name,
                             t->type,
                             channels,
                             t->time_axis,
                             {t->rate.over, t->rate.under}},
                            channels * phasor_type_size(t->type),
                            .short_length = ph_share(t->rate, 2 * (short_length + p->period)) + 1};
        const int64_t frames = inlet->short_length + 2 * (ph_share(t->rate, p->chunk) + 1);
        ph_throw_if(stream->region.trap,
                    ph_block_reserve(&inlet->frames, stream->flow.heap,
                                     ph_size_mul(frames, inlet->frame_size), 0));
    }
    for (size_t i = 0; i < p->lines.count; i++)
        exact->has_carries |= p->lines.items[i]->is_carried;
}

static void add_outlets(phasor_stream *stream)
{
    const ph_pipeline *p = stream->exact->pipeline;
    for (size_t i = 0; i < p->outputs.count; i++) {
        const ph_terminal *t = &p->outputs.items[i];
        ph_outlet *outlet = &stream->outlets[i];
        const ph_frame_layout layout = ph_layout_along(&t->shape, t->time_axis);
        const int64_t rows = ph_ceil_div(p->chunk * t->rate.over, t->rate.under);
        ph_outlet_join(outlet, &stream->region, &(ph_tensor){t->type, t->shape, NULL}, &layout,
                       rows, &stream->flow);
        outlet->info.rate = (phasor_stream_rate){t->rate.over, t->rate.under};
        ph_throw_if(stream->region.trap, ph_outlet_reserve(outlet, &stream->flow, 1));
    }
    describe_delays(stream);
}

void ph_try_exact(phasor_stream *stream, const phasor_stream_options *settings)
{
    ph_region *region = &stream->region;
    size_t *outputs = PH_NEW_ARRAY(region, size_t, stream->outlet_count);
    for (size_t i = 0; i < stream->outlet_count; i++)
        outputs[i] = stream->outlets[i].port;
    ph_pipeline_request request = {.heap = stream->flow.heap,
                                   &stream->session->machine.stop,
                                   .outputs = outputs,
                                   stream->outlet_count,
                                   stream->info.chunk};
    if (settings->separate || settings->stft_size || stream->state_count ||
        !find_signals(stream, &request))
        return;
    if (!PH_HAS_PIPELINES)
        ph_throwf(region->trap, PHASOR_UNSUPPORTED, "this needs an exact stream" PH_NOT_IN_SUBSET);
    ph_exact *exact = stream->exact = PH_NEW(region, ph_exact);
    exact->request = request;
    exact->bound = PH_NEW_ARRAY(region, ph_slot, ph_session_graph(stream->session)->inputs.count);
    phasor_status *status = make_pipeline(stream, &exact->pipeline);
    const phasor_code code = phasor_status_code(status);
    const bool is_refusal = code == PHASOR_UNSUPPORTED || code == PHASOR_INVALID_ARGUMENT ||
                            code == PHASOR_INVALID_MODEL;
    if (!exact->pipeline && request.input_count == 1 &&
        (!status || (is_refusal && ph_lacks_time(stream)))) {
        phasor_status_free(status);
        stream->exact = NULL;
        return;
    }
    if (code == PHASOR_UNSUPPORTED && request.input_count == 1) {
        phasor_status *advised =
            ph_error(code, "%s; with `separate`, a stream calls the model on each chunk alone",
                     phasor_status_message(status));
        phasor_status_free(status);
        status = advised;
    }
    ph_throw_if(region->trap, status);
    if (!exact->pipeline)
        ph_throwf(region->trap, PHASOR_UNSUPPORTED,
                  "the outputs have no time axis, so they need the whole of each signal");
    ph_throw_if(region->trap, note_bound_inputs(stream));
    add_inlets(stream);
    add_outlets(stream);
}

void ph_exact_free(phasor_stream *stream)
{
    ph_exact *exact = stream->exact;
    for (size_t i = 0; exact->inlets && i < exact->request.input_count; i++)
        ph_block_release(&exact->inlets[i].frames, stream->flow.heap);
    for (size_t i = 0; exact->bound && i < ph_session_graph(stream->session)->inputs.count; i++)
        ph_slot_clear(&exact->bound[i], stream->flow.heap);
    ph_pipeline_free(exact->pipeline);
}
