/* Computes only the box of a result that something reads. */
#include "plan/rewrite/rule.h"

typedef struct box {
    ph_extent start[PH_MAX_RANK];
    ph_extents shape;
} box;

static bool is_whole(const box *used, const ph_extents *whole)
{
    bool is_same = true;
    for (int d = 0; d < whole->rank && is_same; d++)
        is_same = ph_same(used->shape.dims[d], whole->dims[d]);
    return is_same;
}

static bool find_box(ph_readers readers, const ph_extents *whole, box *used)
{
    ph_extent last[PH_MAX_RANK];
    for (size_t i = 0; i < readers.count; i++) {
        ph_walk walk;
        if (!ph_find_walk(ph_read_view(readers.items[i]), whole, &walk))
            return false;
        used->shape.rank = whole->rank;
        for (int d = 0; d < whole->rank; d++) {
            used->start[d] = i ? ph_smaller(used->start[d], walk.low[d]) : walk.low[d];
            last[d] = i ? ph_larger(last[d], walk.high[d]) : walk.high[d];
            used->shape.dims[d] = ph_add(ph_sub(last[d], used->start[d]), 1);
        }
        if (is_whole(used, whole))
            return false;
    }
    return readers.count > 0;
}

/* Cuts axes `from` up to `to` of an input that has the result's extents there, or 1. */
static const ph_view *cut(ph_lowering *l, const ph_view *view, const box *used, int from, int to)
{
    for (int d = from; view && d < to; d++)
        if (ph_less(1, view->shape.dims[d]))
            view = ph_slice(l, view, d, used->start[d], used->shape.dims[d], 1);
    return view;
}

static void keep_whole(box *used, const ph_extents *whole, int axis)
{
    used->start[axis] = ph_number(0);
    used->shape.dims[axis] = whole->dims[axis];
}

/* Where a primitive takes a plain number for the start, one that follows the length is not used. */
static void start_at_a_number(box *used, int axis)
{
    if (ph_is_number(used->start[axis]))
        return;
    used->shape.dims[axis] = ph_add(used->shape.dims[axis], used->start[axis]);
    used->start[axis] = ph_number(0);
}

static void crop_gemm(ph_lowering *l, const ph_view **inputs, const box *used)
{
    int rank = used->shape.rank;
    inputs[0] = cut(l, inputs[0], used, 0, rank - 1);
    inputs[1] = cut(l, cut(l, inputs[1], used, 0, rank - 2), used, rank - 1, rank);
    for (int i = 2; i < 5; i++)
        inputs[i] = cut(l, inputs[i], used, 0, rank);
}

static void crop_fft(ph_lowering *l, const ph_view **inputs, ph_fft_params *fft, box *used,
                     const ph_extents *whole)
{
    int axis = whole->rank - 2;
    keep_whole(used, whole, axis + 1);
    if (inputs[2])
        keep_whole(used, whole, axis);
    inputs[0] = cut(l, inputs[0], used, 0, axis);
    start_at_a_number(used, axis);
    fft->first += ph_pin(used->start[axis]);
    if (inputs[1] && (fft->kind == PH_FFT_INVERSE || fft->kind == PH_FFT_COMPLEX_TO_REAL))
        inputs[1] = ph_slice(l, inputs[1], 0, used->start[axis], used->shape.dims[axis], 1);
}

static bool crop_conv(ph_lowering *l, const ph_step *step, const ph_view **inputs,
                      ph_window *window, box *used)
{
    const ph_extents *whole = &ph_step_output(step, 0)->shape;
    keep_whole(used, whole, 1);
    for (int d = 2; d < whole->rank && step->primitive == PH_CONV_TRANSPOSE; d++)
        start_at_a_number(used, d);
    /* A cut input may cost a copy. */
    if (ph_less(ph_mul(ph_volume(whole), 7), ph_mul(ph_volume(&used->shape), 8)))
        return false;
    inputs[0] = cut(l, inputs[0], used, 0, 1);
    for (int d = 2; d < whole->rank; d++) {
        int64_t *pad = &window->pads[d - 2], stride = window->strides[d - 2];
        if (step->primitive == PH_CONV_TRANSPOSE) {
            *pad += ph_pin(used->start[d]);
            continue;
        }
        const int64_t span = (ph_dim(inputs[1], d) - 1) * window->dilations[d - 2] + 1;
        const ph_extent first = ph_sub(ph_mul(used->start[d], stride), *pad);
        const ph_extent end =
            ph_add(first, ph_add(ph_mul(used->shape.dims[d], stride), span - stride));
        const ph_extent from = ph_larger(first, 0), to = ph_smaller(end, ph_length(inputs[0], d));
        if (!ph_less(from, to))
            return false;
        inputs[0] = ph_slice(l, inputs[0], d, from, ph_sub(to, from), 1);
        *pad = ph_pin(ph_sub(from, first));
    }
    return true;
}

/* May widen the box. */
static const ph_view *cropped(ph_draft *draft, const ph_step *step, box *used)
{
    ph_lowering *l = &draft->lowering;
    const ph_extents *whole = &ph_step_output(step, 0)->shape;
    const ph_view *inputs[PH_MAP_MAX_INPUTS];
    for (int i = 0; i < PH_MAP_MAX_INPUTS; i++)
        inputs[i] = ph_step_input(step, i);
    void *params = ph_region_copy(ph_work(l), step->params, step->params_size);
    if (step->primitive == PH_MAP) {
        for (int i = 0; i < step->input_count; i++)
            inputs[i] = cut(l, inputs[i], used, 0, whole->rank);
    } else if (step->primitive == PH_GEMM) {
        crop_gemm(l, inputs, used);
    } else if (step->primitive == PH_FFT) {
        crop_fft(l, inputs, params, used, whole);
    } else if (step->primitive == PH_OVERLAP_ADD) {
        inputs[0] = cut(l, inputs[0], used, 0, whole->rank - 1);
        start_at_a_number(used, whole->rank - 1);
        ((ph_overlap_add_params *)params)->first += ph_pin(used->start[whole->rank - 1]);
    } else if (!crop_conv(l, step, inputs, &((ph_conv_params *)params)->window, used)) {
        return NULL;
    }
    if (is_whole(used, whole))
        return NULL;
    return ph_emit_like(draft, step, params, inputs, step->input_count, &used->shape);
}

const ph_view *ph_crop(ph_draft *draft, ph_step *step)
{
    const uint32_t croppable = 1U << PH_MAP | 1U << PH_GEMM | 1U << PH_FFT | 1U << PH_OVERLAP_ADD |
                               1U << PH_CONV | 1U << PH_CONV_TRANSPOSE;
    if (!(croppable >> step->primitive & 1))
        return NULL;
    const ph_view *whole = ph_step_output(step, 0);
    ph_readers readers = ph_readers_of(whole->buffer);
    box used = {0};
    const ph_view *part =
        find_box(readers, &whole->shape, &used) ? cropped(draft, step, &used) : NULL;
    if (!part)
        return NULL;
    /* It runs when the whole would have, while its inputs are still in cache. */
    part->buffer->producer->order = step->order;
    /* The part, placed where it lay in the whole. No reader leaves it. */
    ph_view placed = *part;
    placed.shape = whole->shape;
    for (int d = 0; d < whole->shape.rank; d++)
        placed.offset = ph_sub(placed.offset, ph_mul(used.start[d], part->strides[d]));
    ph_move_readers(draft, readers, &placed);
    return NULL;
}
