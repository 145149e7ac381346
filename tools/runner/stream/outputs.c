#include "stream/outputs.h"

#include <string.h>

#include "inputs/fit.h"
#include "outputs/axes.h"

typedef struct stream_output {
    const phasor_stream_output_info *info;
    const phasor_port *port;
    const target *to; /* or NULL */
    sink *sink;
    FILE *spool;
    double rate; /* of rows */
    int64_t shape[MAX_RANK];
    legend across; /* of a row */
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

/* A joined row lacks the axis of time and those of 1, and the metadata speaks of them all. Gives
 * the output's shape for one row, or false if the port does not show it. */
static bool restore_axes(const phasor_port *port, const phasor_stream_output_info *info,
                         int64_t *shape)
{
    const int time = time_axis_of(port);
    size_t left = info->rank, fixed = 0;
    TRY(time >= 0 && port->rank <= MAX_RANK);
    for (int i = 0; i < port->rank; i++)
        fixed += i != time && port->shape[i] > 1;
    for (int i = port->rank - 1; i >= 0; i--) {
        const bool is_fixed = i != time && port->shape[i] > 1;
        const bool is_kept =
            left && (is_fixed || (i != time && port->shape[i] < 0 && left > fixed));
        shape[i] = is_kept ? info->shape[--left] : 1;
        fixed -= is_fixed;
        TRY(!is_fixed || shape[i] == port->shape[i]);
    }
    return !left;
}

/* Time runs within a call too: along a free axis, else along the longer side of a matrix. */
static int time_within_call(const phasor_port *port, const phasor_stream_output_info *info)
{
    int time = free_time_axis(port, info->rank, info->shape), longest = 0, sides = 0;
    for (int i = 0; i < (int)info->rank; i++) {
        sides += info->shape[i] > 1;
        longest = info->shape[i] > info->shape[longest] ? i : longest;
    }
    bool is_spectrum = sides == 2 && info->shape[info->rank - 1] == 2;
    return time < 0 && sides > 1 && !is_spectrum ? longest : time;
}

static legend legend_of_row(const input_set *inputs, const stream_output *output)
{
    const phasor_stream_output_info *info = output->info;
    const phasor_port *port = output->port;
    int64_t shape[MAX_RANK];
    if (info->is_joined && !restore_axes(port, info, shape))
        return plain_legend(inputs->memory, info->rank, info->shape);
    legend key = info->is_joined ? read_legend(inputs, port, (size_t)port->rank, shape)
                                 : read_legend(inputs, port, info->rank, info->shape);
    if (key.time >= 0)
        key.axes[key.time] = (legend_axis){.extent = key.axes[key.time].extent};
    else if (key.rank && !key.axes->name && !info->is_joined)
        key.time = time_within_call(port, info);
    return key;
}

static bool is_gathered(const stream_outputs *outputs, const stream_output *output)
{
    return outputs->lanes->channels > 1 && output->to && output->to->format->is_audio;
}

static bool open_destination(const stream_outputs *outputs, stream_output *output,
                             double sound_rate)
{
    const input_set *inputs = outputs->inputs;
    const format *kind = output->to->format;
    const phasor_stream_output_info *info = output->info;
    output->across = legend_of_row(inputs, output);
    if (!kind->open_sink)
        return open_scratch_file(&output->spool);
    if (kind->is_audio && !info->is_joined)
        return fail("'%s' gives %s for each call, which is not a signal", info->name,
                    shape_text(info->rank, info->shape).chars);
    if (!row_values(output))
        return fail("'%s' is empty", info->name);
    const row_layout layout = {info->name, info->type,
                               row_values(output) *
                                   (is_gathered(outputs, output) ? outputs->lanes->channels : 1),
                               .down = output->rate > 0 ? time_axis(inputs, 0, 1 / output->rate)
                                                        : (legend_axis){.name = "index", .step = 1},
                               .across = output->across};
    return open_sink(inputs->memory, output->to, layout,
                     settle_sound_rates(inputs, sound_rate > 0 ? sound_rate : output->rate),
                     &output->sink);
}

bool open_stream_outputs(const input_set *inputs, const lane_list *lanes,
                         const target_list *targets, double sound_rate, stream_outputs *outputs)
{
    const phasor_stream *stream = lanes->items->stream;
    size_t count = 0;
    while (phasor_stream_output(stream, count))
        count++;
    stream_output *output = ARENA_NEW(inputs->memory, stream_output, count);
    *outputs = (stream_outputs){inputs, lanes, output, .count = count};
    for (size_t i = 0; i < count; i++) {
        const phasor_stream_output_info *info = output[i].info = phasor_stream_output(stream, i);
        output[i].port = find_output(inputs->model, info->name);
        output[i].rate = inputs->rate * (double)info->rate.count / (double)info->rate.per;
        for (size_t k = 0; k < info->rank; k++)
            output[i].shape[k + 1] = info->shape[k];
    }
    for (const target *to = targets->targets; to < targets->targets + targets->count; to++) {
        for (size_t k = 0; k < to->names.count; k++, output++) {
            output->to = to;
            if (!open_destination(outputs, output, sound_rate))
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

/* Into `outputs->rows`. Lanes that an output does not come from drop theirs. */
static bool pull_rows(stream_outputs *outputs, size_t index, size_t *count)
{
    const lane_list *lanes = outputs->lanes;
    const bool is_sound = is_gathered(outputs, &outputs->items[index]);
    const size_t first = is_sound ? 0 : lanes->count - 1, width = is_sound ? lanes->channels : 1;
    const size_t size = outputs->items[index].info->row_size;
    *count = SIZE_MAX;
    for (size_t i = 0; i < lanes->count; i++) {
        const size_t ready = phasor_stream_ready(lanes->items[i].stream, index);
        if (i < first || i >= first + width)
            phasor_stream_pull(lanes->items[i].stream, index, NULL, ready);
        else
            *count = ready < *count ? ready : *count;
    }
    TRY(buffer_reserve(&outputs->rows, outputs->inputs->memory,
                       *count * size * (width + is_sound)));
    char *rows = outputs->rows.data, *spare = is_sound ? rows + *count * size * width : rows;
    for (size_t i = 0; i < width; i++) {
        phasor_stream_pull(lanes->items[first + i].stream, index, spare, *count);
        for (size_t row = 0; is_sound && row < *count; row++)
            memcpy(rows + (row * width + i) * size, spare + row * size, size);
    }
    return true;
}

bool drain_stream(stream_outputs *outputs)
{
    bool done = true;
    for (size_t i = 0; i < outputs->count; i++) {
        stream_output *output = &outputs->items[i];
        size_t count;
        TRY(pull_rows(outputs, i, &count));
        if (!count || output->has_failed || write_rows(output, outputs->rows.data, count))
            continue;
        output->has_failed = true;
        done = fail_in("%s", output->to->output.label);
    }
    return done;
}

static bool end_rows(stream_output *output, bool complete)
{
    sink *opened = output->sink;
    output->sink = NULL;
    return close_sink(opened, complete);
}

/* Its axes are the rows, and then those of a row. */
static result spooled_result(const input_set *inputs, const stream_output *output)
{
    legend key = output->across;
    key.axes = ARENA_NEW(inputs->memory, legend_axis, ++key.rank);
    memcpy(key.axes + 1, output->across.axes, output->across.rank * sizeof *key.axes);
    key.axes->extent = (size_t)output->shape[0];
    key.time = key.time >= 0 && key.axes[1 + key.time].extent > 1 ? 1 + key.time : 0;
    const size_t extent = key.axes[key.time].extent;
    if (output->rate > 0)
        key.axes[key.time] =
            time_axis(inputs, extent, 1 / output->rate / (double)(key.time ? extent : 1));
    return (result){output->info->name, whole_tensor(output),
                    output->spool,      .is_stacked = !output->info->is_joined,
                    .legend = key,      .port = output->port};
}

/* `outputs` are those of the target. */
static bool finish_target(const input_set *inputs, const target *to, stream_output *outputs)
{
    if (outputs->sink)
        return end_rows(outputs, true) || fail_in("%s", to->output.label);
    result *results = ARENA_NEW(inputs->memory, result, to->names.count);
    for (size_t i = 0; i < to->names.count; i++) {
        const stream_output *output = &outputs[i];
        if (!check_writes(output->spool))
            return fail_in("%s: cannot write its temporary file", to->output.label);
        results[i] = spooled_result(inputs, output);
    }
    return write_target(inputs->memory, to, results, (sound_rates){0});
}

bool finish_stream_outputs(stream_outputs *outputs)
{
    for (size_t i = 0; i < outputs->count;) {
        stream_output *output = &outputs->items[i];
        phasor_tensor whole = whole_tensor(output);
        if (output->to)
            TRY(finish_target(outputs->inputs, output->to, output));
        else
            print_summary(output->info->name, &whole, &output->seen);
        i += output->to ? output->to->names.count : 1;
    }
    return true;
}

static bool keep_target(const input_set *inputs, target *to, stream_output *outputs)
{
    /* After a full disk, there may still be room to put a header right. */
    clearerr(to->output.file);
    TRY(finish_target(inputs, to, outputs));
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
        if (keep_target(outputs->inputs, to, output)) {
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
        (void)end_rows(&outputs->items[i], false);
        if (outputs->items[i].spool)
            (void)fclose(outputs->items[i].spool);
    }
}
