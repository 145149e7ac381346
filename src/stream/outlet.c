#include "stream/outlet.h"

#include <string.h>

static void describe_rows(ph_outlet *outlet, ph_region *region, phasor_type type,
                          const ph_shape *shape, int64_t rows_per_call)
{
    outlet->info.type = type;
    outlet->info.rank = (size_t)shape->rank;
    outlet->info.shape = ph_region_copy(region, shape->dims, sizeof shape->dims);
    outlet->info.row_size = ph_saturated_size(ph_shape_count(shape) * phasor_type_size(type));
    outlet->info.rows_per_call = rows_per_call;
}

void ph_outlet_stack(ph_outlet *outlet, ph_region *region, const ph_tensor *tensor)
{
    outlet->model_type = tensor->type;
    outlet->layout = ph_single_frame(&tensor->shape);
    outlet->fresh = 1;
    describe_rows(outlet, region, tensor->type, &tensor->shape, 1);
}

void ph_outlet_join(ph_outlet *outlet, ph_region *region, const ph_tensor *tensor,
                    const ph_frame_layout *layout, int64_t fresh, const ph_outflow *flow)
{
    const phasor_stream_info *stream = flow->info;
    outlet->info.is_joined = true;
    outlet->model_type = tensor->type;
    outlet->layout = *layout;
    outlet->fresh = fresh;
    ph_shape row = {0};
    if (flow->stft) {
        size_t size = (size_t)flow->stft->size;
        ph_stft_check_inverse(flow->stft, region->trap, stream->stft_window);
        outlet->overlap =
            (ph_overlap){PH_NEW_ARRAY(region, float, size), PH_NEW_ARRAY(region, float, size)};
        outlet->bins = PH_NEW_ARRAY(region, double, size + 2);
        describe_rows(outlet, region, PHASOR_FLOAT32, &row, stream->step);
        return;
    }
    if (!ph_shape_count(&tensor->shape))
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT, "output '%s' is empty, so it is no signal",
                  outlet->info.name);
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (axis != layout->time_axis && tensor->shape.dims[axis] != 1)
            row.dims[row.rank++] = tensor->shape.dims[axis];
    describe_rows(outlet, region, tensor->type, &row, outlet->fresh);
}

void ph_outlet_reset(ph_outlet *outlet, const ph_outflow *flow)
{
    outlet->first_row = outlet->row_count = 0;
    outlet->end = INT64_MAX;
    if (outlet->overlap.sums) {
        memset(outlet->overlap.sums, 0, (size_t)flow->stft->size * sizeof(float));
        memset(outlet->overlap.weights, 0, (size_t)flow->stft->size * sizeof(float));
    }
}

phasor_status *ph_outlet_make_room(ph_outlet *outlet, ph_heap *heap, uint64_t count, uint64_t spare)
{
    const uint64_t size = outlet->info.row_size, rows = ph_size_add(count, outlet->row_count);
    if (outlet->rows.data &&
        ph_size_mul(ph_size_add(rows, outlet->first_row), size) <= outlet->rows.capacity)
        return NULL;
    if (outlet->rows.data && outlet->first_row)
        memmove(outlet->rows.data, ph_outlet_row(outlet, 0), outlet->row_count * size);
    outlet->first_row = 0;
    if (outlet->rows.data && ph_size_mul(rows, size) <= outlet->rows.capacity)
        return NULL;
    return ph_block_reserve(&outlet->rows, heap,
                            ph_size_mul(ph_size_add(ph_size_mul(rows, 2), spare), size),
                            outlet->rows.capacity);
}

/* The spare room covers what a caller who pulls as many rows as they push leaves behind, whatever
 * the phase of their blocks against the chunks, and the rows that a flush adds. */
phasor_status *ph_outlet_reserve(ph_outlet *outlet, const ph_outflow *flow, size_t calls)
{
    const uint64_t per_call =
        (uint64_t)outlet->fresh * (outlet->overlap.sums ? (size_t)flow->stft->hop : 1);
    const size_t tail = outlet->overlap.sums ? (size_t)flow->stft->size : 0;
    return ph_outlet_make_room(outlet, flow->heap, ph_size_add(ph_size_mul(calls, per_call), tail),
                               2 * per_call +
                                   (outlet->info.is_joined ? (size_t)flow->info->delay : 0));
}

/* Of all the rows that an outlet makes, those from `first` up to `end` are kept. */
typedef struct span {
    int64_t first, end;
} span;

/* A delay's whole hops are dropped as spectra, so that they add no weight to the first samples. */
static span kept_spectra(const ph_outflow *flow, int64_t length)
{
    int64_t hop = flow->stft->hop, delay = flow->info->delay;
    if (length == PH_ENDLESS)
        return (span){delay / hop, INT64_MAX};
    return (span){delay / hop,
                  ph_ceil_div(delay, hop) + ph_stft_frame_count(flow->stft, length, true)};
}

static span kept_rows(const ph_outlet *outlet, const ph_outflow *flow, int64_t length)
{
    const phasor_stream_info *stream = flow->info;
    int64_t first = outlet->info.is_joined ? stream->delay : 0;
    if (outlet->overlap.sums)
        first += stream->stft_size / 2;
    if (length == PH_ENDLESS)
        return (span){first, INT64_MAX};
    if (outlet->overlap.sums)
        return (span){first, first + length};
    int64_t frames = flow->stft ? ph_stft_frame_count(flow->stft, length, true) : length;
    int64_t rest = ph_ceil_div(frames % stream->chunk * outlet->fresh, stream->chunk);
    return (span){first, first + frames / stream->chunk * outlet->fresh + rest};
}

int64_t ph_outlet_calls_for(const ph_outlet *outlet, const ph_outflow *flow, int64_t length)
{
    span kept = outlet->overlap.sums ? kept_spectra(flow, length) : kept_rows(outlet, flow, length);
    return length ? ph_ceil_div(kept.end, outlet->fresh) : 0;
}

static span overlap_of(span kept, int64_t first, int64_t count)
{
    return (span){ph_clamp(kept.first - first, 0, count), ph_clamp(kept.end - first, 0, count)};
}

static void take_hop(ph_outlet *outlet, const ph_outflow *flow, int64_t frame, int64_t length)
{
    int64_t hop = flow->stft->hop;
    const float *samples = ph_istft_take(flow->stft, &outlet->overlap);
    span part = overlap_of(kept_rows(outlet, flow, length), frame * hop, hop);
    size_t count = (size_t)(part.end - part.first);
    memcpy(ph_outlet_row(outlet, outlet->row_count), samples + part.first, count * sizeof(float));
    outlet->row_count += count;
}

phasor_status *ph_outlet_take(ph_outlet *outlet, const ph_outflow *flow, const ph_tensor *tensor,
                              int64_t call, int64_t length)
{
    const ph_frame_layout *layout = &outlet->layout;
    if (tensor->type != outlet->model_type || !ph_shape_equal(&tensor->shape, &layout->shape))
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "output '%s' changed from shape %s to %s, so its calls make no one array",
                        outlet->info.name, ph_shape_text(&layout->shape).text,
                        ph_shape_text(&tensor->shape).text);
    size_t size = phasor_type_size(tensor->type);
    int64_t first = call * outlet->fresh, skipped = layout->length - outlet->fresh;
    if (!outlet->overlap.sums) {
        span part = overlap_of(kept_rows(outlet, flow, length), first, outlet->fresh);
        if (outlet->info.row_size)
            ph_gather_frames(layout, size, tensor->data, skipped + part.first,
                             part.end - part.first, ph_outlet_row(outlet, outlet->row_count));
        outlet->row_count += (size_t)(part.end - part.first);
        return NULL;
    }
    span part = overlap_of(kept_spectra(flow, length), first, outlet->fresh);
    for (int64_t i = part.first; i < part.end; i++) {
        ph_gather_frames(layout, size, tensor->data, skipped + i, 1, outlet->bins);
        ph_istft_add(flow->stft, &outlet->overlap, tensor->type, layout->is_split, outlet->bins);
        take_hop(outlet, flow, first + i, length);
    }
    return NULL;
}

void ph_outlet_finish(ph_outlet *outlet, const ph_outflow *flow, int64_t length)
{
    if (!outlet->overlap.sums || !length)
        return;
    int64_t end = kept_rows(outlet, flow, length).end;
    for (int64_t frame = kept_spectra(flow, length).end; frame * flow->stft->hop < end; frame++)
        take_hop(outlet, flow, frame, length);
}
