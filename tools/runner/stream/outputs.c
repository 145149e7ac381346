#include "stream/outputs.h"

#include "model/model.h"

typedef struct stream_output {
    const phasor_stream_output_info *info;
    const phasor_port *port;
    const target *to; /* or NULL */
    sink *sink;
    FILE *spool;
    double rate; /* of rows */
    int64_t shape[MAX_RANK];
    range seen;
    bool has_failed;
} stream_output;

static size_t row_values(const stream_output *output)
{
    return output->info->row_size / phasor_type_size(output->info->type);
}

static phasor_tensor whole_tensor(const stream_output *output)
{
    return (phasor_tensor){output->info->type, output->info->rank + 1, output->shape, NULL};
}

static bool open_destination(arena *memory, stream_output *output, double sound_rate)
{
    const format *kind = output->to->format;
    const phasor_stream_output_info *info = output->info;
    if (!kind->open_sink)
        return open_scratch_file(&output->spool);
    if (kind->is_audio && !info->is_joined)
        return fail("'%s' gives %s for each call, which is not a signal", info->name,
                    shape_text(info->rank, info->shape).chars);
    if (!row_values(output))
        return fail("'%s' is empty", info->name);
    row_layout layout = {
        info->name,         info->type,
        row_values(output), kind->is_audio && sound_rate > 0 ? sound_rate : output->rate,
        .is_stream = true,  .port = output->port};
    return kind->open_sink(memory, &output->to->output, &layout, &output->sink);
}

bool open_stream_outputs(arena *memory, const phasor_model *model, phasor_stream *stream,
                         const target_list *targets, double rate, double sound_rate,
                         stream_outputs *outputs)
{
    size_t count = 0;
    while (phasor_stream_output(stream, count))
        count++;
    stream_output *output = ARENA_NEW(memory, stream_output, count);
    *outputs = (stream_outputs){memory, stream, output, .count = count};
    for (size_t i = 0; i < count; i++) {
        const phasor_stream_output_info *info = output[i].info = phasor_stream_output(stream, i);
        output[i].port = find_output(model, info->name);
        output[i].rate = rate * (double)info->rate.count / (double)info->rate.per;
        for (size_t axis = 0; axis < info->rank; axis++)
            output[i].shape[axis + 1] = info->shape[axis];
    }
    for (const target *to = targets->targets; to < targets->targets + targets->count; to++) {
        for (size_t k = 0; k < to->names.count; k++, output++) {
            output->to = to;
            if (!open_destination(memory, output, sound_rate))
                return fail_in("%s", to->output.label);
        }
    }
    return true;
}

static bool write_rows(stream_output *output, const void *rows, size_t count)
{
    output->shape[0] += (int64_t)count;
    if (output->spool)
        return write_bytes(output->spool, rows, count * output->info->row_size) ||
               fail_in("cannot write its temporary file");
    if (output->sink)
        return output->sink->write(output->sink, rows, count) &&
               (!output->to->output.is_pipe || check_writes(output->to->output.file));
    int64_t values = (int64_t)(count * row_values(output));
    widen_range(&output->seen, &(phasor_tensor){output->info->type, 1, &values, rows});
    return true;
}

bool drain_stream(stream_outputs *outputs)
{
    bool done = true;
    for (size_t i = 0; i < outputs->count; i++) {
        stream_output *output = &outputs->items[i];
        size_t count = phasor_stream_ready(outputs->stream, i);
        if (!count)
            continue;
        TRY(buffer_reserve(&outputs->rows, outputs->memory, count * output->info->row_size));
        phasor_stream_pull(outputs->stream, i, outputs->rows.data, count);
        if (output->has_failed || write_rows(output, outputs->rows.data, count))
            continue;
        output->has_failed = true;
        done = fail_in("%s", output->to->output.label);
    }
    return done;
}

static bool close_sink(stream_output *output, bool complete)
{
    sink *opened = output->sink;
    output->sink = NULL;
    return !opened || !opened->close || opened->close(opened, complete);
}

/* Time runs within a call too: along a free axis, else along the longer side of a matrix. */
static int time_within_call(const phasor_port *port, const phasor_stream_output_info *info)
{
    int time = free_time_axis(port, info->rank, info->shape), longest = 0, sides = 0;
    for (int axis = 0; axis < (int)info->rank; axis++) {
        sides += info->shape[axis] > 1;
        longest = info->shape[axis] > info->shape[longest] ? axis : longest;
    }
    bool is_spectrum = sides == 2 && info->shape[info->rank - 1] == 2;
    return time < 0 && sides > 1 && !is_spectrum ? longest : time;
}

static result spooled_result(const stream_output *output)
{
    const phasor_stream_output_info *info = output->info;
    int time = info->is_joined ? 0 : 1 + time_within_call(output->port, info);
    double rate = output->rate * (double)(time ? output->shape[time] : 1);
    return (result){info->name,          whole_tensor(output),
                    output->spool,       .is_stacked = !info->is_joined,
                    .time_axis = time,   .seconds = rate > 0 ? 1 / rate : 0,
                    .port = output->port};
}

/* `outputs` are those of the target. */
static bool finish_target(arena *memory, const target *to, stream_output *outputs)
{
    if (outputs->sink)
        return close_sink(outputs, true) || fail_in("%s", to->output.label);
    result *results = ARENA_NEW(memory, result, to->names.count);
    for (size_t i = 0; i < to->names.count; i++) {
        const stream_output *output = &outputs[i];
        if (!check_writes(output->spool))
            return fail_in("%s: cannot write its temporary file", to->output.label);
        results[i] = spooled_result(output);
    }
    return write_target(memory, to, results, 0);
}

bool finish_stream_outputs(stream_outputs *outputs)
{
    for (size_t i = 0; i < outputs->count;) {
        stream_output *output = &outputs->items[i];
        phasor_tensor whole = whole_tensor(output);
        if (output->to)
            TRY(finish_target(outputs->memory, output->to, output));
        else
            print_summary(output->info->name, &whole, &output->seen);
        i += output->to ? output->to->names.count : 1;
    }
    return true;
}

static bool keep_target(arena *memory, target *to, stream_output *outputs)
{
    /* After a full disk, there may still be room to put a header right. */
    clearerr(to->output.file);
    TRY(finish_target(memory, to, outputs));
    return (safe_file_finish(&to->file) && safe_file_publish(&to->file)) ||
           fail_in("%s", to->output.label);
}

bool keep_stream_outputs(stream_outputs *outputs, target_list *targets)
{
    if (!targets->count)
        return finish_stream_outputs(outputs);
    bool done = true;
    stream_output *output = outputs->items;
    for (target *to = targets->targets; to < targets->targets + targets->count;
         output += to++->names.count) {
        if (!output->shape[0] || (output->has_failed && to->output.is_pipe))
            continue;
        if (keep_target(outputs->memory, to, output)) {
            if (!to->output.is_pipe)
                note("%s holds all that came before the end", to->output.label);
        } else {
            warn("%s", failure());
            done = false;
        }
    }
    return done;
}

void close_stream_outputs(stream_outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        (void)close_sink(&outputs->items[i], false);
        if (outputs->items[i].spool)
            (void)fclose(outputs->items[i].spool);
    }
}
