/* Matrix products and Fourier transforms. */
#include "lower/context.h"

static const ph_view *with_batch(ph_lowering *l, const ph_view *x, ph_extents batch)
{
    ph_append_dim(l, &batch, ph_length(x, -2));
    ph_append_dim(l, &batch, ph_length(x, -1));
    return ph_broadcast(l, x, batch);
}

const ph_view *ph_matmul(ph_lowering *l, const ph_view *a, const ph_view *b, const ph_view *addend)
{
    ph_require_same_type(l, a, b);
    ph_require_type(l, a, PH_NUMBERS);
    PH_REQUIRE(
        l, a->shape.rank >= 2 && b->shape.rank >= 2 && ph_equal(ph_length(a, -1), ph_length(b, -2)),
        "matrices of shapes %s and %s cannot be multiplied", PH_SHAPE_OF(a), PH_SHAPE_OF(b));
    phasor_type type = a->type, wide = type;
    if (phasor_type_size(type) < 4)
        wide = ph_type_in(type, PH_HALVES) ? PHASOR_FLOAT32 : PHASOR_INT32;

    ph_extents a_batch = a->shape, b_batch = b->shape;
    a_batch.rank -= 2;
    b_batch.rank -= 2;
    ph_extents shape = ph_broadcast_shapes(l, &a_batch, &b_batch);
    const ph_view *inputs[] = {with_batch(l, ph_cast(l, a, wide), shape),
                               with_batch(l, ph_cast(l, b, wide), shape), NULL};
    ph_append_dim(l, &shape, ph_length(a, -2));
    ph_append_dim(l, &shape, ph_length(b, -1));
    if (addend) {
        ph_require_same_type(l, a, addend);
        inputs[2] = ph_broadcast(l, ph_cast(l, addend, wide), shape);
    }
    ph_gemm_params params = {0};
    return ph_cast(l,
                   ph_emit(l, &(ph_emission){PH_GEMM, PH_PARAMS(params), inputs, 3,
                                             PH_OUTPUT(wide, shape)})[0],
                   type);
}

const ph_view *ph_fft(ph_lowering *l, const ph_view *x, int axis, ph_fft_kind kind, int64_t length,
                      double scale, const ph_view *window)
{
    ph_require_type(l, x, PH_FLOATS);
    int rank = x->shape.rank;
    axis = ph_axis(l, axis, rank);
    PH_REQUIRE(l, axis < rank - 1 && length > 0 && (ph_dim(x, -1) == 1 || ph_dim(x, -1) == 2),
               "shape %s has no transform of length %" PRId64 " along axis %d", PH_SHAPE_OF(x),
               length, axis);
    const ph_view *signal = ph_move_axis(l, ph_widen(l, x), axis, -2);
    ph_extents shape = signal->shape;
    shape.dims[rank - 2] = ph_number(kind == PH_FFT_REAL_TO_COMPLEX ? length / 2 + 1 : length);
    shape.dims[rank - 1] = ph_number(kind == PH_FFT_COMPLEX_TO_REAL ? 1 : 2);

    ph_fft_params params = {.kind = kind, .length = length, .scale = scale};
    ph_emission fft = {PH_FFT, PH_PARAMS(params),
                       PH_INPUTS(signal, window ? ph_cast(l, window, signal->type) : NULL, NULL),
                       PH_OUTPUT(signal->type, shape)};
    const ph_view *y = ph_is_empty(x) ? ph_zeros(l, signal->type, &shape) : ph_emit(l, &fft)[0];
    return ph_cast(l, ph_move_axis(l, y, -2, axis), x->type);
}

const ph_view *ph_overlap_add(ph_lowering *l, const ph_view *frames, int64_t hop, int64_t first,
                              ph_extent length)
{
    ph_require_type(l, frames, PH_FLOATS);
    PH_REQUIRE(l, frames->shape.rank >= 2 && hop > 0,
               "frames of shape %s cannot be added at a hop of %" PRId64, PH_SHAPE_OF(frames), hop);
    ph_extents shape = frames->shape;
    shape.rank--;
    shape.dims[shape.rank - 1] = length;
    if (ph_is_empty(frames))
        return ph_zeros(l, frames->type, &shape);
    /* One frame, or frames of one sample that touch, are the signal already. */
    int single = ph_equal(ph_length(frames, -2), 1)               ? -2
                 : hop == 1 && ph_equal(ph_length(frames, -1), 1) ? -1
                                                                  : 0;
    if (single && first >= 0 && !ph_less(ph_length(frames, -3 - single), ph_add(length, first)))
        return ph_slice(l, ph_pick(l, frames, single, 0), -1, first, length, 1);
    const ph_view *wide = ph_widen(l, frames);
    ph_overlap_add_params params = {hop, first};
    return ph_cast(l,
                   ph_emit(l, &(ph_emission){PH_OVERLAP_ADD, PH_PARAMS(params), PH_INPUTS(wide),
                                             PH_OUTPUT(wide->type, shape)})[0],
                   frames->type);
}
