/* A stream's life: settling its shapes by a trial run, and freeing it. */
#include <string.h>

#include "stream/exact.h"
#include "stream/links.h"
#include "stream/settings.h"
#include "stream/trial.h"

typedef struct creation {
    phasor_stream *stream;
    const phasor_stream_options *given;
    ph_region scratch;
} creation;

/* A free dimension is 1, unless it shares its name with the axis that holds the channels. */
static ph_shape zero_state_shape(const phasor_stream *stream, const phasor_port *port)
{
    ph_trap *trap = stream->region.trap;
    if (port->rank < 0 || port->rank > PH_MAX_RANK)
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT,
                  "state '%s' declares no shape, so it needs a first value", port->name);
    ph_shape shape = {.rank = port->rank};
    for (int axis = 0; axis < port->rank; axis++) {
        shape.dims[axis] = port->shape[axis] < 0 ? 1 : port->shape[axis];
        for (int other = 0; port->shape[axis] < 0 && other < stream->input->rank; other++)
            if (other != stream->layout.time_axis && *port->dim_names[axis] &&
                !strcmp(port->dim_names[axis], stream->input->dim_names[other]))
                shape.dims[axis] = stream->layout.shape.dims[other];
    }
    if (!ph_shape_valid(&shape))
        ph_throwf(trap, PHASOR_INVALID_MODEL, "state '%s' has the impossible shape %s", port->name,
                  ph_shape_text(&shape).text);
    return shape;
}

static ph_tensor initial_state(phasor_stream *stream, const phasor_port *port, const ph_slot *slot)
{
    if (!ph_slot_is_set(slot))
        return (ph_tensor){port->type ? port->type : PHASOR_FLOAT32, zero_state_shape(stream, port),
                           NULL};
    uint64_t bytes = ph_tensor_bytes(&slot->tensor);
    return (ph_tensor){slot->tensor.type, slot->tensor.shape,
                       bytes ? ph_region_copy(&stream->region, slot->bound, bytes) : NULL};
}

static void add_states(creation *work, const phasor_stream_options *settings)
{
    phasor_stream *stream = work->stream;
    const ph_graph *graph = ph_session_graph(stream->session);
    const ph_slot *slots = ph_input_slots(stream->session);
    const ptrdiff_t *sources = ph_link_state(&work->scratch, stream->session->model, slots,
                                             settings->links, settings->link_count);
    phasor_stream_link *links =
        PH_NEW_ARRAY(&stream->region, phasor_stream_link, graph->inputs.count);
    stream->info.links = links;
    stream->states = PH_NEW_ARRAY(&stream->region, ph_stream_state, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        if (sources[i] == PH_UNLINKED)
            continue;
        const phasor_port *port = &graph->inputs.items[i].declared;
        *links++ = (phasor_stream_link){graph->outputs.items[sources[i]].declared.name, port->name};
        ph_stream_state *state = &stream->states[stream->state_count];
        *state = (ph_stream_state){port, i, (size_t)sources[i],
                                   .initial = initial_state(stream, port, &slots[i])};
        stream->info.link_count = ++stream->state_count;
        ph_throw_if(stream->region.trap, ph_state_reserve(stream, state, &state->initial.shape));
    }
}

static void add_signal(phasor_stream *stream, phasor_stream_options *settings)
{
    ph_region *region = &stream->region;
    const phasor_port *port = phasor_model_input(stream->session->model, 0);
    if (!port)
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT, "the model has no input for a signal");
    stream->layout = ph_input_layout(region->trap, port, settings);
    stream->input = port;
    stream->input_type = port->type ? port->type : PHASOR_FLOAT32;
    stream->window = ph_region_alloc_data(region, ph_window_bytes(stream));
    stream->info = (phasor_stream_info){
        .type = settings->stft_size ? PHASOR_FLOAT32 : stream->input_type,
        .channels = settings->channels,
        .chunk = settings->chunk,
        .context = settings->context,
        .delay = settings->delay,
        .stft_size = settings->stft_size,
        .stft_hop = settings->stft_hop,
        .stft_window = ph_region_string(region, settings->stft_size ? settings->stft_window : ""),
        .step = settings->chunk * ph_max(settings->stft_hop, 1)};
    stream->signal = (phasor_stream_input_info){
        port->name, stream->info.type, settings->channels, stream->layout.time_axis, {1, 1}};
    if (!settings->stft_size)
        return;
    if (!ph_type_in(stream->input_type, PH_FLOATS))
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT,
                  "input '%s' is %s, so it takes no spectrum", port->name,
                  phasor_type_name(port->type));
    ph_stft_init(&stream->stft, region, stream->session->model->info.isa, settings->stft_size,
                 settings->stft_hop, settings->stft_window);
    stream->flow.stft = &stream->stft;
    stream->bins = PH_NEW_ARRAY(region, double, settings->stft_size + 2);
}

static size_t links_from(const phasor_stream *stream, size_t output)
{
    size_t count = 0;
    for (size_t i = 0; i < stream->state_count; i++)
        count += stream->states[i].output == output;
    return count;
}

/* A state that cannot change its size need not be copied. */
static void add_spare(phasor_stream *stream, ph_stream_state *state)
{
    bool is_fixed = state->input->rank >= 0;
    for (int axis = 0; axis < state->input->rank; axis++)
        is_fixed &= state->input->shape[axis] >= 0;
    if (!is_fixed || !state->memory.capacity || links_from(stream, state->output) > 1)
        return;
    ph_throw_if(stream->region.trap,
                ph_block_reserve(&state->spare, stream->flow.heap, state->memory.capacity, 0));
    ph_output_slots(stream->session)[state->output].lent = state->spare;
}

/* The first output is a signal, and so is another with as many values as it or as the chunk. */
static bool find_signal(const phasor_stream *stream, size_t output, ph_frame_layout *layout)
{
    const ph_slot *slots = ph_output_slots(stream->session);
    const ph_tensor *tensor = &slots[output].tensor;
    int64_t count = ph_shape_count(&tensor->shape), chunk = stream->info.chunk;
    if (links_from(stream, output))
        return false;
    if (stream->flow.stft)
        return ph_type_in(tensor->type, PH_FLOATS) &&
               ph_spectrum_layout(&tensor->shape, &stream->layout, chunk, layout);
    *layout = ph_signal_layout(&ph_session_graph(stream->session)->outputs.items[output].declared,
                               &tensor->shape, &stream->layout, chunk);
    return (!slots[0].is_sequence && count == ph_shape_count(&slots[0].tensor.shape)) ||
           count == chunk * stream->info.channels || count == ph_shape_count(&stream->layout.shape);
}

static void name_outlets(phasor_stream *stream, const phasor_stream_options *settings)
{
    ph_region *region = &stream->region;
    const ph_graph *graph = ph_session_graph(stream->session);
    const char *const first[] = {graph->outputs.items[0].declared.name, NULL};
    const char *const *names = settings->outputs && *settings->outputs ? settings->outputs : first;
    size_t count = 0;
    while (names[count])
        count++;
    stream->outlets = PH_NEW_ARRAY(region, ph_outlet, count);
    stream->outlet_count = count;
    for (ph_outlet *outlet = stream->outlets; *names; outlet++, names++) {
        outlet->port = ph_output_index(region->trap, graph, *names);
        outlet->info.name = graph->outputs.items[outlet->port].declared.name;
    }
}

static void settle_outlets(phasor_stream *stream, const phasor_stream_options *settings)
{
    ph_region *region = &stream->region;
    for (ph_outlet *outlet = stream->outlets; outlet < stream->outlets + stream->outlet_count;
         outlet++) {
        const ph_slot *slot = &ph_output_slots(stream->session)[outlet->port];
        ph_frame_layout layout;
        if (slot->is_sequence)
            ph_throwf(region->trap, PHASOR_UNSUPPORTED,
                      "output '%s' is a sequence, which a stream cannot stack", outlet->info.name);
        if (settings->join && find_signal(stream, outlet->port, &layout))
            ph_outlet_join(outlet, region, &slot->tensor, &layout,
                           ph_fresh_frames(stream, outlet->port, &layout), &stream->flow);
        else
            ph_outlet_stack(outlet, region, &slot->tensor);
        ph_throw_if(region->trap, ph_outlet_reserve(outlet, &stream->flow, 1));
    }
}

static int64_t lookahead_of(const phasor_stream *stream, const ph_outlet *outlet)
{
    const phasor_stream_info *info = &stream->info;
    if (outlet->overlap.sums)
        return info->stft_size - info->stft_hop + info->delay;
    if (stream->flow.stft)
        return ph_max(ph_stft_samples_for(&stream->stft, 0) - info->stft_hop, 0);
    return outlet->info.is_joined ? ph_ceil_div(info->delay * info->chunk, outlet->fresh) : 0;
}

static void describe_calls(phasor_stream *stream)
{
    phasor_stream_info *info = &stream->info;
    info->state_size =
        ph_window_bytes(stream) / (size_t)stream->layout.length * (size_t)info->context +
        (size_t)info->stft_size * sizeof(float);
    for (size_t i = 0; i < stream->state_count; i++)
        info->state_size += ph_tensor_bytes(&stream->states[i].initial);
    for (ph_outlet *outlet = stream->outlets; outlet < stream->outlets + stream->outlet_count;
         outlet++) {
        const int64_t common = ph_gcd(outlet->info.rows_per_call, info->step);
        outlet->info.rate =
            (phasor_stream_rate){outlet->info.rows_per_call / common, info->step / common};
        outlet->info.lookahead = lookahead_of(stream, outlet);
        outlet->info.state_size = info->state_size;
    }
    info->latency = info->step - 1 + stream->outlets->info.lookahead;
}

static void settle_calls(phasor_stream *stream, const phasor_stream_options *settings)
{
    ph_try_first_call(stream);
    /* State that cannot be fed back would otherwise fail at the second call. */
    ph_throw_if(stream->region.trap, ph_stream_bind(stream));
    settle_outlets(stream, settings);
    for (size_t i = 0; i < stream->state_count; i++)
        add_spare(stream, &stream->states[i]);
    describe_calls(stream);
}

static void create(void *argument)
{
    creation *work = argument;
    phasor_stream *stream = work->stream;
    phasor_stream_options settings =
        ph_stream_settings(&work->scratch, stream->session->model, work->given);
    add_signal(stream, &settings);
    add_states(work, &settings);
    name_outlets(stream, &settings);
    ph_try_exact(stream, &settings);
    if (!stream->exact)
        settle_calls(stream, &settings);
    phasor_stream_reset(stream);
}

phasor_status *phasor_stream_create(phasor_session *session, const phasor_stream_options *options,
                                    phasor_stream **stream)
{
    if (stream)
        *stream = NULL;
    if (!session || !stream)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the session or the place for the stream is NULL");
    phasor_stream *made = ph_alloc_zeroed(&session->heap, sizeof *made);
    if (!made)
        return ph_out_of_memory(&session->heap, sizeof *made);
    ph_trap trap = {0};
    made->session = session;
    if (session->model->streams_alone)
        session->machine.pool = NULL;
    made->region = (ph_region){.heap = &session->heap, .trap = &trap};
    made->flow = (ph_outflow){&made->info, NULL, &session->heap};
    creation work = {made, options, made->region};
    phasor_status *status = ph_catch(&trap, create, &work);
    ph_region_release(&work.scratch);
    made->region.trap = NULL;
    if (status)
        phasor_stream_free(made);
    else
        *stream = made;
    return status;
}

void phasor_stream_free(phasor_stream *stream)
{
    if (!stream)
        return;
    phasor_session *session = stream->session;
    if (stream->input)
        phasor_status_free(phasor_session_set_input(session, stream->input->name, NULL));
    for (size_t i = 0; i < stream->state_count; i++) {
        ph_stream_state *state = &stream->states[i];
        phasor_status_free(phasor_session_set_input(session, state->input->name, NULL));
        if (state->spare.data)
            ph_output_slots(session)[state->output].lent = (ph_block){0};
        ph_block_release(&state->memory, &session->heap);
        ph_block_release(&state->spare, &session->heap);
    }
    session->has_outputs = false;
    session->machine.pool = session->model->planner.pool;
    if (PH_HAS_PIPELINES && stream->exact)
        ph_exact_free(stream);
    for (size_t i = 0; i < stream->outlet_count; i++)
        ph_block_release(&stream->outlets[i].rows, &session->heap);
    ph_stft_release(&stream->stft);
    ph_region_release(&stream->region);
    ph_free(&session->heap, stream);
}

const phasor_stream_info *phasor_stream_inspect(const phasor_stream *stream)
{
    return &stream->info;
}

const phasor_stream_input_info *phasor_stream_input(const phasor_stream *stream, size_t input)
{
    if (stream->exact)
        return input < stream->exact->request.input_count ? &stream->exact->inlets[input].info
                                                          : NULL;
    return input ? NULL : &stream->signal;
}

const phasor_stream_output_info *phasor_stream_output(const phasor_stream *stream, size_t output)
{
    return output < stream->outlet_count ? &stream->outlets[output].info : NULL;
}
