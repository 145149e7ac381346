/* Phasor's exact stream. A call pushes a chunk of each input, and pulls every output. */
#include <phasor/stream.h>
#include <string.h>

#include "engine.h"

static const workload *work;
static phasor_stream *stream;
static const void **frames;
static void *rows;

enum { ROW_BYTES = 1 << 20 };

static bool start(const char *library)
{
    (void)library;
    return true;
}

/* The first chunk of a tensor: in its own layout, or with `by_frames` frame after frame. */
static const void *first_chunk(const phasor_tensor *x, int time, bool by_frames)
{
    size_t outer = 1, inner = phasor_type_size(x->type);
    const size_t chunk = (size_t)work->chunk, length = (size_t)x->shape[time];
    for (int axis = 0; axis < (int)x->rank; axis++)
        *(axis < time ? &outer : &inner) *= axis == time ? 1 : (size_t)x->shape[axis];
    char *part = ARENA_NEW(work->memory, char, outer *chunk *inner);
    for (size_t row = 0; row < outer; row++)
        for (size_t t = 0; t < chunk; t++)
            memcpy(part + (by_frames ? t * outer + row : row * chunk + t) * inner,
                   (const char *)x->data + (row * length + t) * inner, inner);
    return part;
}

/* Leaves the workload's inputs cut to one chunk, for the peer. */
static bool load(const workload *given)
{
    phasor_model *model;
    phasor_session *session;
    work = given;
    TRY(succeeded(phasor_model_load(work->model_path, &work->options, &model)) &&
        succeeded(phasor_session_create(model, &session)));
    const char **names =
        ARENA_NEW(work->memory, const char *, phasor_model_output_count(model) + 1);
    for (size_t i = 0; phasor_model_output(model, i); i++)
        names[i] = phasor_model_output(model, i)->name;
    phasor_stream_options options = PHASOR_STREAM_OPTIONS_INIT;
    options.chunk = work->chunk;
    options.outputs = names;
    TRY(succeeded(phasor_stream_create(session, &options, &stream)));
    frames = ARENA_NEW(work->memory, const void *, work->input_count);
    rows = ARENA_NEW(work->memory, char, ROW_BYTES);
    for (size_t i = 0; i < work->input_count; i++) {
        phasor_tensor *x = &work->inputs[i];
        const int time = work->time_axes[i] = phasor_stream_input(stream, i)->time_axis;
        int64_t *shape =
            memcpy(ARENA_NEW(work->memory, int64_t, x->rank), x->shape, x->rank * sizeof *shape);
        shape[time] = work->chunk;
        frames[i] = first_chunk(x, time, true);
        *x = (phasor_tensor){x->type, x->rank, shape, first_chunk(x, time, false)};
    }
    return true;
}

static bool run(void)
{
    const phasor_stream_output_info *output;
    for (size_t i = 0; i < work->input_count; i++)
        TRY(succeeded(phasor_stream_push_input(stream, i, frames[i], (size_t)work->chunk)));
    for (size_t i = 0; (output = phasor_stream_output(stream, i)); i++)
        (void)phasor_stream_pull(stream, i, rows, ROW_BYTES / output->row_size);
    return true;
}

const engine phasor_stream_engine = {"phasor-stream", start, load, run};
