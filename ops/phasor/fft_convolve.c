/* FFTConvolve, as scipy.signal.fftconvolve. */
#include "ops/ops.h"
#include "ops/phasor/operands.h"

enum { FULL, SAME, VALID };

typedef struct convolution {
    const ph_view *a, *b;              /* signals of one type and rank */
    int axes[PH_MAX_RANK], axis_count; /* where both are longer than 1; the rest broadcast */
    int64_t first[PH_MAX_RANK], count[PH_MAX_RANK]; /* the part of the full result that is kept */
} convolution;

/* ---- Arguments ---- */

static const ph_view *conformed(ph_lowering *l, const ph_view *x, const ph_view *other)
{
    while (x->shape.rank < other->shape.rank)
        x = ph_insert_axis(l, x, 0);
    return other->type == PHASOR_FLOAT64 ? ph_cast(l, x, PHASOR_FLOAT64) : x;
}

static void require_one_covers_other(ph_lowering *l, const convolution *c)
{
    bool a_covers = true, b_covers = true;
    for (int i = 0; i < c->axis_count; i++) {
        a_covers &= ph_dim(c->a, c->axes[i]) >= ph_dim(c->b, c->axes[i]);
        b_covers &= ph_dim(c->b, c->axes[i]) >= ph_dim(c->a, c->axes[i]);
    }
    PH_REQUIRE(l, a_covers || b_covers,
               "in1 has shape %s and in2 has %s, but mode 'valid' needs one to be at least as long "
               "as the other on all axes",
               PH_SHAPE_OF(ph_input(l, 0)), PH_SHAPE_OF(ph_input(l, 1)));
}

static uint32_t read_axes(ph_lowering *l, int rank, int otherwise)
{
    ph_axes axes = ph_axes_attr(l, rank, otherwise);
    PH_REQUIRE(l, axes.count > 0, "axes is empty, but must name at least one axis");
    uint32_t named = 0;
    for (int64_t i = 0; i < axes.count; i++) {
        PH_REQUIRE(l, !(named >> axes.values[i] & 1),
                   "axes names axis %d twice, but must name each at most once", axes.values[i]);
        named |= 1U << axes.values[i];
    }
    return named;
}

static convolution read_convolution(ph_lowering *l)
{
    int mode = ph_attr_choice(l, "mode", PH_CHOICES("full", "same", "valid"));
    bool is_complex = ph_flag(l, "complex", false);
    const ph_view *in1 = ph_signal_input(l, 0, "in1", is_complex);
    const ph_view *in2 = ph_signal_input(l, 1, "in2", is_complex);
    convolution c = {.a = conformed(l, in1, in2), .b = conformed(l, in2, in1)};
    int rank = ph_signal_rank(c.a);
    uint32_t named = read_axes(l, rank, (int)ph_min(ph_signal_rank(in1), ph_signal_rank(in2)));
    for (int axis = 0; axis < rank; axis++) {
        int64_t m = ph_dim(c.a, axis), n = ph_dim(c.b, axis), full = m && n ? m + n - 1 : 0;
        if (!(named >> axis & 1) && m != 1 && n != 1) {
            PH_REQUIRE(l, m == n,
                       "in1 has %" PRId64 " elements on axis %d and in2 has %" PRId64
                       ", but an axis that is not among axes needs equal lengths, or 1",
                       m, axis, n);
            full = m;
        } else if (m > 1 && n > 1) {
            c.axes[c.axis_count++] = axis;
            if (mode == VALID)
                c.first[axis] = ph_min(m, n) - 1;
        }
        c.count[axis] = full - 2 * c.first[axis];
        /* As in SciPy, this crops batches too; but not one that only in2's rank brings. */
        if (mode == SAME && full && axis >= rank - ph_signal_rank(in1)) {
            c.first[axis] = (full - m) / 2;
            c.count[axis] = m;
        }
    }
    if (mode == VALID)
        require_one_covers_other(l, &c);
    return c;
}

/* ---- Circular convolution ---- */

/* The next that is a power of two times 1, 3, 5, 9 or 15, which all transform fast. */
static int64_t fast_length(int64_t least)
{
    const int64_t odd_parts[] = {1, 3, 5, 9, 15};
    int64_t best = INT64_MAX;
    for (size_t i = 0; i < PH_COUNT(odd_parts); i++) {
        int64_t length = 2 * odd_parts[i];
        while (length < least)
            length *= 2;
        best = ph_min(best, length);
    }
    return best;
}

static const ph_view *complex_product(ph_lowering *l, const ph_view *a, const ph_view *b)
{
    const ph_view *terms[2][2];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            terms[i][j] =
                ph_binary(l, PH_MAP_MUL, ph_slice(l, a, -1, i, 1, 1), ph_slice(l, b, -1, j, 1, 1));
    const ph_view *parts[] = {ph_binary(l, PH_MAP_SUB, terms[0][0], terms[1][1]),
                              ph_binary(l, PH_MAP_ADD, terms[0][1], terms[1][0])};
    return ph_concat(l, parts, 2, -1);
}

static const ph_view *spectrum_of(ph_lowering *l, const convolution *c, const ph_view *x,
                                  const int64_t *lengths)
{
    enum { MOST_KEPT_BYTES = 64 << 20 };
    bool is_constant = ph_is_constant(x);
    for (int i = c->axis_count - 1; i >= 0; i--)
        x = ph_fft(l, x, c->axes[i], ph_dim(x, -1) == 1 ? PH_FFT_REAL_TO_COMPLEX : PH_FFT_FORWARD,
                   lengths[c->axes[i]], 1, NULL);
    /* Unasked, the planner keeps no result that is far larger than the constants that made it. */
    return is_constant && ph_less(ph_byte_size(x), MOST_KEPT_BYTES) ? ph_kept(l, x) : x;
}

static const ph_view *circular(ph_lowering *l, const convolution *c, const int64_t *lengths)
{
    bool is_real = ph_dim(c->a, -1) == 1;
    if (c->axis_count == 0)
        return is_real ? ph_binary(l, PH_MAP_MUL, c->a, c->b) : complex_product(l, c->a, c->b);
    /* The spectra lie with the axis that was transformed last innermost. */
    const ph_view *a = ph_move_axis(l, spectrum_of(l, c, c->a, lengths), c->axes[0], -2);
    const ph_view *b = ph_move_axis(l, spectrum_of(l, c, c->b, lengths), c->axes[0], -2);
    const ph_view *y = ph_move_axis(l, complex_product(l, a, b), -2, c->axes[0]);
    for (int i = 0; i < c->axis_count; i++) {
        int axis = c->axes[i];
        bool ends_in_real = is_real && i == c->axis_count - 1;
        y = ph_fft(l, y, axis, ends_in_real ? PH_FFT_COMPLEX_TO_REAL : PH_FFT_INVERSE,
                   lengths[axis], 1 / (double)lengths[axis], NULL);
    }
    return y;
}

/* Transforms are just so long that what wraps around misses the part that is kept. */
static const ph_view *convolve_whole(ph_lowering *l, const convolution *c)
{
    int64_t lengths[PH_MAX_RANK] = {0};
    for (int i = 0; i < c->axis_count; i++) {
        int axis = c->axes[i];
        int64_t full = ph_dim(c->a, axis) + ph_dim(c->b, axis) - 1;
        lengths[axis] = fast_length(ph_max(c->first[axis] + c->count[axis], full - c->first[axis]));
    }
    const ph_view *y = circular(l, c, lengths);
    for (int axis = 0; axis < ph_signal_rank(y); axis++)
        y = ph_slice(l, y, axis, c->first[axis], c->count[axis], 1);
    return y;
}

/* ---- Overlap-save ---- */

static int64_t taps_on(const convolution *c, int axis)
{
    return ph_min(ph_dim(c->a, axis), ph_dim(c->b, axis));
}

static int64_t block_on(const convolution *c, int axis)
{
    return ph_correlation_block(taps_on(c, axis), ph_number(c->count[axis]));
}

/* The axis whose result fills the most blocks, or -1 if none fills enough. */
static int axis_to_cut(const convolution *c)
{
    int best = -1;
    int64_t most = 3;
    for (int i = 0; i < c->axis_count && c->a->shape.rank < PH_MAX_RANK; i++) {
        int64_t blocks = c->count[c->axes[i]] / block_on(c, c->axes[i]);
        if (blocks > most) {
            most = blocks;
            best = c->axes[i];
        }
    }
    return best;
}

/* `count` elements of the result from `first` on, where the longer input is c->a. Its overlapping
 * blocks become a new batch, and what is valid of each is kept. */
static const ph_view *convolve_blocks(ph_lowering *l, const convolution *c, int axis, int64_t first,
                                      int64_t count)
{
    int64_t overlap = taps_on(c, axis) - 1, block = block_on(c, axis), hop = block - overlap;
    int64_t blocks = ph_ceil_div(count, hop), from = first - overlap, to = first + blocks * hop;
    int64_t start = ph_max(from, 0), end = ph_min(to, ph_dim(c->a, axis));
    const ph_view *signal = ph_pad_axis(l, ph_slice(l, c->a, axis, start, end - start, 1), axis,
                                        start - from, to - end, PH_PAD_CONSTANT);

    convolution each = {.a = ph_frames(l, signal, axis, blocks, hop, block, 1),
                        .b = ph_insert_axis(l, c->b, axis),
                        .axis_count = c->axis_count};
    for (int i = 0; i < c->axis_count; i++)
        each.axes[i] = c->axes[i] + (c->axes[i] >= axis);
    ph_extents joined = signal->shape;
    for (int d = 0; d < ph_signal_rank(signal); d++) {
        each.first[d + (d >= axis)] = d == axis ? overlap : c->first[d];
        each.count[d + (d >= axis)] = d == axis ? hop : c->count[d];
        joined.dims[d] = ph_number(d == axis ? blocks * hop : c->count[d]);
    }
    each.count[axis] = blocks;
    return ph_slice(l, ph_reshape(l, convolve_whole(l, &each), joined), axis, 0, count, 1);
}

static const ph_view *overlap_save(ph_lowering *l, convolution c, int axis)
{
    if (ph_dim(c.a, axis) < ph_dim(c.b, axis)) {
        const ph_view *longer = c.b;
        c.b = c.a;
        c.a = longer;
    }
    int64_t count = c.count[axis], block = block_on(&c, axis), hop = block - taps_on(&c, axis) + 1;
    double block_bytes = (double)ph_dim(c.a, -1) * (double)phasor_type_size(c.a->type);
    for (int d = 0; d < ph_signal_rank(c.a); d++)
        block_bytes *= (double)(d == axis ? block : c.count[d]);
    int64_t strip = hop * ph_pin(ph_strip_length(l, ph_div_up(count, hop),
                                                 ph_number(ph_saturate_int(block_bytes))));
    int64_t strips = ph_ceil_div(count, strip);
    const ph_view **pieces = ph_region_alloc(ph_work(l), strips * sizeof(void *));
    for (int64_t i = 0; i < strips; i++)
        pieces[i] = convolve_blocks(l, &c, axis, c.first[axis] + i * strip,
                                    ph_min(strip, count - i * strip));
    return ph_concat(l, pieces, strips, axis);
}

/* A real signal in a stream, under filters along its last axis, is a plain convolution. Else NULL.
 */
static const ph_view *filter_stream(ph_lowering *l)
{
    const int mode = ph_attr_choice(l, "mode", PH_CHOICES("full", "same", "valid"));
    if (!ph_is_streamed(l) || ph_flag(l, "complex", false))
        return NULL;
    const ph_view *in1 = ph_signal_input(l, 0, "in1", false),
                  *in2 = ph_signal_input(l, 1, "in2", false);
    const ph_view *x = conformed(l, in1, in2), *h = conformed(l, in2, in1);
    const int time = ph_signal_rank(x) - 1;
    const uint32_t named =
        read_axes(l, time + 1, (int)ph_min(ph_signal_rank(in1), ph_signal_rank(in2)));
    if (!(named >> time & 1) || !ph_follows_length(ph_length(x, time)) || ph_is_empty(h))
        return NULL;
    for (int axis = 0; axis < time; axis++)
        if (ph_dim(h, axis) > 1 && (ph_dim(x, axis) > 1 ? named >> axis & 1 : mode == SAME))
            return NULL;
    const int64_t taps = ph_dim(h, time);
    const int64_t first = mode == FULL ? 0 : mode == SAME ? (taps - 1) / 2 : taps - 1;
    const ph_extent samples = ph_length(x, time);
    if (mode == VALID && ph_less(samples, taps))
        return NULL;
    ph_extents shape = x->shape, others = h->shape;
    others.dims[time] = samples;
    shape = ph_broadcast_shapes(l, &shape, &others);
    const int64_t lines = ph_pin(ph_extents_product(&shape, 0, time));
    x = ph_reshape(l, ph_broadcast(l, x, shape), PH_EXTENTS(1, lines, samples));
    shape.dims[time] = ph_number(taps);
    h = ph_reshape(l, ph_broadcast(l, ph_reverse(l, h, time), shape), PH_EXTENTS(lines, 1, taps));
    shape.dims[time] = mode == SAME ? samples : ph_add(samples, taps - 1 - 2 * first);
    const ph_conv_params params = {{{1}, {1}, {taps - 1 - first}}, .groups = lines};
    return ph_reshape(
        l,
        ph_emit(l, &(ph_emission){PH_CONV, PH_PARAMS(params), PH_INPUTS(x, h, NULL),
                                  PH_OUTPUT(x->type, PH_EXTENTS(1, lines, shape.dims[time]))})[0],
        shape);
}

static const ph_view *convolve(ph_lowering *l)
{
    convolution c = read_convolution(l);
    int axis = axis_to_cut(&c);
    if (ph_count(c.a) && ph_count(c.b))
        return axis < 0 ? convolve_whole(l, &c) : overlap_save(l, c, axis);
    ph_extents shape = c.a->shape;
    for (int d = 0; d < ph_signal_rank(c.a); d++)
        shape.dims[d] = ph_number(c.count[d]);
    return ph_zeros(l, c.a->type, &shape);
}

static void lower_fft_convolve(ph_lowering *l)
{
    const ph_view *y = filter_stream(l);
    y = y ? y : convolve(l);
    bool is_half =
        ph_type_in(ph_input_type(l, 0), PH_HALVES) && ph_input_type(l, 0) == ph_input_type(l, 1);
    ph_output_as(l, 0, ph_from_signal(l, y), is_half ? ph_input_type(l, 0) : y->type);
}

const ph_operator ph_fft_convolve_operators[] = {{"FFTConvolve", 1, 2, 2, 1, PH_NUMBERS, PH_WIDENS,
                                                  .lower = lower_fft_convolve,
                                                  .domain = PH_PHASOR_DOMAIN},
                                                 {0}};
