#include "outputs/writing.h"

#include <math.h>

#include "signal/resample.h"

bool open_sink(arena *memory, const target *to, row_layout layout, sound_rates rates, sink **opened)
{
    const format *kind = to->format;
    layout.rate = rates.given;
    row_layout written = layout;
    /* With no rate, or no samples, the format has its own refusal. */
    if (kind->is_audio && rates.given > 0 && is_sample_type(layout.type))
        written.rate = kind->nearest_rate(&to->output, rates.written);
    if (fabs(written.rate - layout.rate) <= 1e-6)
        return kind->open_sink(memory, &to->output, &layout, opened);
    written.type = PHASOR_FLOAT64;
    TRY(kind->open_sink(memory, &to->output, &written, opened) &&
        resample_rows(memory, &layout, written.rate, rates.origin, opened));
    note("%s: resampled from the model's %.9g Hz to %.9g Hz (--output-rate sets another)",
         to->output.label, layout.rate, written.rate);
    return true;
}

bool close_sink(sink *rows, bool is_complete)
{
    return (!rows || !rows->close || rows->close(rows, is_complete)) && is_complete;
}

/* Sound has its channels on the shorter of two axes. */
static bool find_samples_axis(const result *output, int *found)
{
    const legend *key = &output->legend;
    size_t sides = 0;
    *found = -1;
    for (int i = 0; i < (int)key->rank; i++) {
        if (key->axes[i].extent == 1)
            continue;
        sides++;
        if (*found < 0 || !key->axes[i].extent ||
            (key->axes[*found].extent && key->axes[i].extent > key->axes[*found].extent))
            *found = i;
    }
    return sides <= 2 || fail("'%s' is %s, which is not samples and channels", output->name,
                              tensor_text(&output->tensor).chars);
}

/* Time, else an axis with coordinates, such as a spectrum's. */
static int find_table_axis(const legend *key)
{
    for (int i = 0; key->time < 0 && i < (int)key->rank; i++)
        if (has_coordinates(&key->axes[i]))
            return i;
    return key->time;
}

/* With nothing to go by, the last of several axes that are not 1 gives the columns. */
static void plan_plain_rows(const legend *key, row_plan *plan)
{
    size_t sides = 0;
    legend_axis *last = NULL;
    for (legend_axis *along = key->axes; along < key->axes + key->rank; along++) {
        sides += along->extent != 1;
        last = along->extent != 1 || along->classes ? along : last;
    }
    if (last && last->extent && (sides > 1 || last->classes || last->labels)) {
        plan->inner = last->extent;
        plan->layout.across.axes = last;
        plan->layout.across.rank = 1;
    }
}

bool plan_rows(arena *memory, const target *to, const result *output, row_plan *plan)
{
    const legend *key = &output->legend;
    *plan = (row_plan){{output->name, output->tensor.type, .across.unit = key->unit}, 1, 1};
    int down = find_table_axis(key);
    if (to->format->is_audio)
        TRY(find_samples_axis(output, &down));
    if (down < 0) {
        plan_plain_rows(key, plan);
    } else {
        legend *across = &plan->layout.across;
        across->axes = ARENA_NEW(memory, legend_axis, key->rank);
        plan->layout.down = key->axes[down];
        for (int i = 0; i < (int)key->rank; i++) {
            if (i == down || !key->axes[i].extent)
                continue;
            *(i < down ? &plan->outer : &plan->inner) *= key->axes[i].extent;
            across->axes[across->rank++] = key->axes[i];
        }
    }
    plan->layout.columns = plan->outer * plan->inner;
    return true;
}

bool has_rows_along(const row_plan *plan, const phasor_tensor *tensor, int along)
{
    size_t outer = 1, inner = 1;
    for (int i = 0; i < (int)tensor->rank; i++)
        *(i < along ? &outer : &inner) *= i == along ? 1 : (size_t)tensor->shape[i];
    return outer == plan->outer && inner % plan->inner == 0;
}

bool order_rows(arena *memory, const row_plan *plan, const phasor_tensor *tensor, const void **data,
                size_t *count)
{
    *data = tensor->data;
    *count = phasor_tensor_count(tensor) / plan->layout.columns;
    return plan->outer == 1 || transpose(memory, plan->inner * phasor_type_size(tensor->type),
                                         plan->outer, *count, data);
}

bool append_rows(arena *memory, const row_plan *plan, const phasor_tensor *tensor, sink *rows)
{
    const void *data;
    size_t count;
    return order_rows(memory, plan, tensor, &data, &count) && rows->write(rows, data, count);
}

static bool write_rows(arena *memory, const target *to, const result *output, sound_rates rates)
{
    row_plan plan;
    sink *rows = NULL;
    const bool is_written = plan_rows(memory, to, output, &plan) &&
                            open_sink(memory, to, plan.layout, rates, &rows) &&
                            append_rows(memory, &plan, &output->tensor, rows);
    return close_sink(rows, is_written);
}

bool write_target(arena *memory, const target *to, const result *results, sound_rates rates)
{
    bool done;
    if (results->is_sequence && !to->format->holds_sequences)
        done = fail("'%s' is a sequence, which only .pb, .npz and .json files hold", results->name);
    else if (to->format->write)
        done = to->format->write(&to->output, results, to->names.count);
    else
        done = write_rows(memory, to, results, rates);
    return done || fail_in("%s", to->output.label);
}
