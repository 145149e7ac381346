/* Between a real signal and its bins, when twice the lanes divide its length.
 *
 * Lane l takes samples l, l + LANES and so on, in pairs as complex numbers, so the signal is a tile
 * as it lies. Untangling that tile's spectrum gives rows 0 to `height` of the lanes' own spectra.
 * Across the lanes, row k gives bins k + 2 height q, of which the upper half are mirror images. */
#include "fft/across.h"

#if LANES > 1

/* Where a block that starts at row k has a vector of its pairs. `stride` is 4 height. */
PH_INLINE int64_t place_of(int slice, int j, int half, int64_t k, int64_t stride)
{
    int q = result_of(slice, j, half);
    int64_t at = 2 * k + offset_of(half);
    return 2 * j < GROUP_LANES ? q * stride + at : (LANES - q) * stride - at - (LANES - 2);
}

/* The rows that go in blocks, the last of which overlaps the one before it if it has to. */
PH_INLINE int64_t rows_in_blocks(const ph_fft_line_plan *plan)
{
    return plan->columns->length + !plan->middle;
}

/* The sum of matrix[i] times a real: that of pair i / 2, with the pairs `stride` apart. */
PH_INLINE vec combine(const vec *matrix, const real *pairs, int64_t stride)
{
    vec even = matrix[0] * pairs[0], odd = matrix[1] * pairs[1];
    PH_UNROLL
    for (int i = 1; i < LANES / 2; i++) {
        even = vfma(matrix[2 * i], vsplat(pairs[i * stride]), even);
        odd = vfma(matrix[2 * i + 1], vsplat(pairs[i * stride + 1]), odd);
    }
    return even + odd;
}

/* weights[0] a + weights[1] conj(b), which both untangles a row and twiddles it. */
PH_INLINE cvec blend(cvec a, cvec b, const cvec *weights)
{
    cvec x = cmul(a, cget(weights)), w = cget(weights + 1);
    return (cvec){vfma(b.im, w.im, vfma(b.re, w.re, x.re)),
                  vfnma(b.im, w.re, vfma(b.re, w.im, x.im))};
}

PH_INLINE void store_slice(const cvec *x, int slice, real *bins, int64_t k, int64_t stride)
{
    PH_UNROLL
    for (int j = 0; j < GROUP_LANES; j++) {
        vec low, high;
        if (2 * j < GROUP_LANES)
            vzip(x[j].re, x[j].im, &low, &high);
        else
            vzip_mirrored(x[j].re, -x[j].im, &low, &high);
        vstore(bins + place_of(slice, j, 0, k, stride), low);
        vstore(bins + place_of(slice, j, 1, k, stride), high);
    }
}

static void join_lanes(const ph_fft_line_plan *plan, const cvec *tile, real *bins,
                       const ph_fft_room *room)
{
    const cvec *twiddles = plan->lane_twiddles, *turns = plan->turns;
    int64_t height = plan->columns->length, count = rows_in_blocks(plan);
    const void *next_input = room->next_input, *next_output = room->next_output;
    for (int64_t next = 0; next < count; next += BLOCK_ROWS) {
        int64_t k = opaque(ph_min(next, count - BLOCK_ROWS)), stride = opaque(4 * height);
        const cvec *lows = tile + k, *highs = tile + height - k, *weights = twiddles + 2 * k;
        cvec block[BLOCK_ROWS];
        PH_UNROLL
        for (int set = 0; set < SETS; set++) {
            cvec x[GROUPS];
            fetch_line(next_input, k + set * GROUPS, GROUPS);
            PH_UNROLL
            for (int i = 0, r = set; i < GROUPS; i++, r += SETS)
                x[i] = blend(cget(lows + r), cget(highs - r), weights + 2 * r);
            join_groups(x, set, BY_ADDERS, block);
        }
        PH_UNROLL
        for (int slice = 0; slice < SLICES; slice++) {
            fetch_line(next_output, k + slice * GROUP_LANES, GROUP_LANES);
            store_slice(join_in_groups(block, slice, turns), slice, bins, k, stride);
        }
    }
}

static void forward(const ph_fft_line_plan *plan, const real *signal, real *bins,
                    const ph_fft_room *room)
{
    cvec *tile = (cvec *)room->shared;
    int64_t height = plan->columns->length;
    run_passes_from(plan->columns, &(row_source){.start = signal, .stride = ROW_REALS}, tile);
    cset(tile + height, cget(tile));
    tile[height + 1].re = tile->re - tile->im;
    join_lanes(plan, tile, bins, room);
    if (plan->middle) {
        vec pairs = combine(plan->middle, (const real *)(tile + height + 1), opaque(2));
        PH_UNROLL
        for (int q = 0; q < LANES / 2; q++)
            memcpy(bins + (4 * q + 2) * height, (const real *)&pairs + 2 * q, 2 * sizeof(real));
    }
    bins[1] = bins[2 * plan->length + 1] = 0;
}

/* The conjugates of the bins, whose forward transform is the signal. `kept` clears the imaginary
 * parts of the first and the last bin. */
PH_INLINE void load_slice(cvec *x, int slice, const real *bins, int64_t k, int64_t stride,
                          ivec kept)
{
    PH_UNROLL
    for (int j = 0; j < GROUP_LANES; j++) {
        vec low = vload(bins + place_of(slice, j, 0, k, stride));
        vec high = vload(bins + place_of(slice, j, 1, k, stride));
        if (2 * j < GROUP_LANES) {
            vunzip(low, high, &x[j].re, &x[j].im);
            x[j].im = -x[j].im;
        } else {
            vunzip_mirrored(low, high, &x[j].re, &x[j].im);
        }
        if (slice == 0 && 2 * j % GROUP_LANES == 0)
            x[j].im = (vec)((ivec)x[j].im & kept);
    }
}

static void split_lanes(const ph_fft_line_plan *plan, const real *bins, cvec *tile,
                        const ph_fft_room *room)
{
    const cvec *twiddles = plan->lane_twiddles, *turns = plan->turns;
    const uint32_t *slots = plan->columns->slots;
    int64_t height = plan->columns->length, count = rows_in_blocks(plan);
    const void *next_input = room->next_input, *next_output = room->next_output;
    ivec kept = vlane_index() != 0;
    for (int64_t next = 0; next < count; next += BLOCK_ROWS, kept = ~(ivec){0}) {
        int64_t k = opaque(ph_min(next, count - BLOCK_ROWS)), stride = opaque(4 * height);
        cvec block[BLOCK_ROWS];
        PH_UNROLL
        for (int slice = 0; slice < SLICES; slice++) {
            fetch_line(next_input, k + slice * GROUP_LANES, GROUP_LANES);
            load_slice(block + slice * GROUP_LANES, slice, bins, k, stride, kept);
            split_in_groups(block, slice, turns);
        }
        PH_UNROLL
        for (int set = 0; set < SETS; set++) {
            cvec x[GROUPS];
            fetch_line(next_output, k + set * GROUPS, GROUPS);
            split_groups(block, set, x);
            PH_UNROLL
            for (int i = 0, r = set; i < GROUPS; i++, r += SETS)
                cset(tile + slots[k + r], cmul(x[i], cget(twiddles + k + r)));
        }
    }
}

static void inverse(const ph_fft_line_plan *plan, const real *bins, real *signal,
                    const ph_fft_room *room)
{
    cvec *tile = (cvec *)room->shared;
    int64_t height = plan->columns->length;
    if (plan->middle)
        tile[height].re = combine(plan->middle, bins + 2 * height, 4 * height);
    split_lanes(plan, bins, tile, room);
    tangle_rows(tile, plan->columns->slots, plan->tangles, height);
    run_passes_into(plan->columns, tile, signal);
}

#endif

void transform_real_cross(const ph_fft_line_plan *plan, const real *in, real *out,
                          const ph_fft_room *room)
{
#if LANES > 1
    if (plan->inverse)
        inverse(plan, in, out, room);
    else
        forward(plan, in, out, room);
#else
    (void)plan, (void)in, (void)out, (void)room;
#endif
}
