/* Between a real signal and its bins, when the lanes divide its length.
 *
 * Lane l takes the `height` samples l, l + LANES and so on, so the signal needs no transpose.
 * Across the lanes, their bins k give bins k + height q, of which the upper half are mirror images.
 */
#include "fft/lines/across.h"

#if LANES > 1

/* Where a block that starts at row k has a vector of its pairs. `stride` is 2 height. */
PH_INLINE int64_t place_of(int slice, int j, int half, int64_t k, int64_t stride)
{
    int q = result_of(slice, j, half);
    int64_t at = 2 * k + offset_of(half);
    return 2 * j < GROUP_LANES ? q * stride + at : (LANES - q) * stride - at - (LANES - 2);
}

/* The rows that go in blocks, the last of which overlaps the one before it if it has to. */
PH_INLINE int64_t rows_in_blocks(const ph_fft_line_plan *plan)
{
    return plan->reals->length / 2 + !plan->middle;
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

/* Half of a row; see ph_fft_real_plan. */
PH_INLINE vec *part_at(cvec *tile, uint32_t place, bool imaginary)
{
    return (vec *)((char *)tile + (place ^ (imaginary ? sizeof(vec) : 0)));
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

static void join_lanes(const ph_fft_line_plan *plan, cvec *tile, real *bins,
                       const ph_fft_room *room)
{
    const cvec *all_twiddles = plan->lane_twiddles, *turns = plan->turns;
    const uint32_t *all_places = plan->reals->places;
    int64_t height = plan->reals->length, count = rows_in_blocks(plan);
    const void *next_input = room->next_input, *next_output = room->next_output;
    for (int64_t next = 0; next < count; next += BLOCK_ROWS) {
        int64_t k = opaque(ph_min(next, count - BLOCK_ROWS)), stride = opaque(2 * height);
        const cvec *twiddles = opaque_address(all_twiddles + k);
        const uint32_t *places = opaque_address(all_places + k);
        cvec block[BLOCK_ROWS];
        PH_UNROLL
        for (int set = 0; set < SETS; set++) {
            cvec x[GROUPS];
            fetch_line(next_input, k + set * GROUPS, GROUPS);
            PH_UNROLL
            for (int i = 0, r = set; i < GROUPS; i++, r += SETS) {
                uint32_t place = places[r];
                cvec row = {*part_at(tile, place, false), *part_at(tile, place, true)};
                x[i] = cmul(cheld(row), cheld(cget(twiddles + r)));
            }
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
    int64_t height = plan->reals->length;
    run_real_passes(plan->reals, signal, tile);
    join_lanes(plan, tile, bins, room);
    if (plan->middle) {
        vec pairs = combine(plan->middle, (const real *)(tile + 1), opaque(2));
        PH_UNROLL
        for (int q = 0; q < LANES / 2; q++)
            memcpy(bins + (2 * q + 1) * height, (const real *)&pairs + 2 * q, 2 * sizeof(real));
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
        vec low = held(vload(bins + place_of(slice, j, 0, k, stride)));
        vec high = held(vload(bins + place_of(slice, j, 1, k, stride)));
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
    const cvec *all_twiddles = plan->lane_twiddles, *turns = plan->turns;
    const uint32_t *all_places = plan->reals->places;
    int64_t height = plan->reals->length, count = rows_in_blocks(plan);
    const void *next_input = room->next_input, *next_output = room->next_output;
    ivec kept = vlane_index() != 0;
    for (int64_t next = 0; next < count; next += BLOCK_ROWS, kept = ~(ivec){0}) {
        int64_t k = opaque(ph_min(next, count - BLOCK_ROWS)), stride = opaque(2 * height);
        const cvec *twiddles = opaque_address(all_twiddles + k);
        const uint32_t *places = opaque_address(all_places + k);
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
            for (int i = 0, r = set; i < GROUPS; i++, r += SETS) {
                uint32_t place = places[r];
                cvec row = cmul(x[i], cheld(cget(twiddles + r)));
                *part_at(tile, place, false) = row.re;
                *part_at(tile, place, true) = row.im;
            }
        }
    }
}

static void inverse(const ph_fft_line_plan *plan, const real *bins, real *signal,
                    const ph_fft_room *room)
{
    cvec *tile = (cvec *)room->shared;
    int64_t height = plan->reals->length;
    if (plan->middle)
        tile[1].re = combine(plan->middle, bins + height, 2 * height);
    split_lanes(plan, bins, tile, room);
    run_inverse_real_passes(plan->reals, tile, signal);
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
