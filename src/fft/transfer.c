/* Between strided memory and tiles. Transforms that are contiguous are transposed in registers,
 * those that are each other's neighbours move as whole vectors, and the rest lane by lane. */
#include "fft/kernels.h"

PH_INLINE vec *place_of(vec *plane, const uint32_t *slots, bool packed, int64_t i)
{
    return plane + 2 * (size_t)slots[i >> packed] + (i & packed);
}

/* Returns how many reals it has done. */
PH_INLINE int64_t load_transposed(vec *plane, const uint32_t *slots, bool packed, lane_set from,
                                  int64_t count, bool windowed, const real *window)
{
    int64_t i = 0;
    for (; i + COLUMNS <= count; i += COLUMNS, slots += COLUMNS >> packed) {
        vec columns[COLUMNS];
        vload_columns(from.starts, i, columns);
        vec *place = NULL;
        PH_UNROLL
        for (int c = 0; c < COLUMNS; c++) {
            place = c & packed ? place + 1 : place_of(plane, slots, packed, c);
            *place = windowed ? columns[c] * window[i + c] : columns[c];
        }
    }
    return i;
}

PH_INLINE vec load_lanes(const lane_set *from, int64_t at)
{
    if (from->spacing == 1)
        return from->count == LANES ? vload(from->starts[0] + at)
                                    : vload_first(from->starts[0] + at, (size_t)from->count);
#define ELEMENT(lane) from->starts[lane][at]
    return (vec){EACH_LANE(ELEMENT)};
#undef ELEMENT
}

void load_reals(vec *plane, const uint32_t *slots, bool packed, const lane_set *from, int64_t count,
                const real *window)
{
    int64_t i = 0;
    if (from->stride == 1 && packed)
        i = window ? load_transposed(plane, slots, true, *from, count, true, window)
                   : load_transposed(plane, slots, true, *from, count, false, NULL);
    else if (from->stride == 1)
        i = window ? load_transposed(plane, slots, false, *from, count, true, window)
                   : load_transposed(plane, slots, false, *from, count, false, NULL);
    for (; i < count; i++) {
        vec value = load_lanes(from, i * from->stride);
        *place_of(plane, slots, packed, i) = window ? value * window[i] : value;
    }
}

static lane_set imaginary_parts(const lane_set *lanes)
{
    lane_set parts = *lanes;
    for (int i = 0; i < LANES; i++)
        parts.starts[i] += lanes->part;
    return parts;
}

static lane_set as_reals(const lane_set *lanes)
{
    lane_set reals = *lanes;
    reals.stride = 1;
    reals.spacing = 0;
    return reals;
}

static void load_neighbours(cvec *tile, const uint32_t *slots, const lane_set *from, int64_t count)
{
    const real *pairs = from->starts[0];
    int64_t stride = from->stride, reals = 2 * (int64_t)from->count;
    size_t low = (size_t)ph_min(reals, LANES), high = (size_t)reals - low;
    for (int64_t j = 0; j < count; j++, pairs += stride) {
        cvec *row = tile + slots[j];
        if (high == LANES)
            vload_pairs(pairs, &row->re, &row->im);
        else
            vdeinterleave(vload_first(pairs, low), vload_first(pairs + low, high), &row->re,
                          &row->im);
    }
}

void load_complex(cvec *tile, const uint32_t *slots, const lane_set *from, int64_t count)
{
    if (from->part == 1 && from->stride == 2) {
        lane_set reals = as_reals(from);
        load_reals(&tile->re, slots, true, &reals, 2 * count, NULL);
    } else if (from->part == 1 && from->spacing == 2) {
        load_neighbours(tile, slots, from, count);
    } else {
        lane_set parts = imaginary_parts(from);
        load_reals(&tile->re, slots, false, from, count, NULL);
        load_reals(&tile->im, slots, false, &parts, count, NULL);
    }
}

PH_INLINE int64_t store_transposed(const vec *values, int64_t step, lane_set to, int64_t count,
                                   bool windowed, const real *window, real scale)
{
    int64_t i = 0;
    for (; i + COLUMNS <= count; i += COLUMNS) {
        vec columns[COLUMNS];
        PH_UNROLL
        for (int c = 0; c < COLUMNS; c++)
            columns[c] = values[(i + c) * step] * (windowed ? window[i + c] : scale);
        vstore_columns(to.starts, i, columns);
    }
    return i;
}

PH_INLINE void store_lanes(const lane_set *to, int64_t at, vec value)
{
    if (to->spacing == 1) {
        vstore_first(to->starts[0] + at, value, (size_t)to->count);
        return;
    }
    PH_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        if (lane < to->count)
            to->starts[lane][at] = value[lane];
}

void store_reals(const vec *values, int64_t step, const lane_set *to, int64_t count,
                 const real *window, real scale)
{
    int64_t i = 0;
    if (to->stride == 1)
        i = window ? store_transposed(values, step, *to, count, true, window, 1)
                   : store_transposed(values, step, *to, count, false, NULL, scale);
    for (; i < count; i++)
        store_lanes(to, i * to->stride, values[i * step] * (window ? window[i] : scale));
}

static void store_neighbours(const cvec *rows, const lane_set *to, int64_t count, real scale)
{
    real *pairs = to->starts[0];
    int64_t stride = to->stride, reals = 2 * (int64_t)to->count;
    size_t low = (size_t)ph_min(reals, LANES), high = (size_t)reals - low;
    for (int64_t k = 0; k < count; k++, pairs += stride) {
        cvec row = cscale(cget(rows + k), vsplat(scale));
        if (high == LANES) {
            vstore_pairs(pairs, row.re, row.im);
        } else {
            vec first, second;
            vinterleave(row.re, row.im, &first, &second);
            vstore_first(pairs, first, low);
            vstore_first(pairs + low, second, high);
        }
    }
}

void store_complex(const cvec *rows, const lane_set *to, int64_t count, real scale)
{
    if (to->part == 1 && to->stride == 2) {
        lane_set reals = as_reals(to);
        store_reals(&rows->re, 1, &reals, 2 * count, NULL, scale);
    } else if (to->part == 1 && to->spacing == 2) {
        store_neighbours(rows, to, count, scale);
    } else {
        lane_set parts = imaginary_parts(to);
        store_reals(&rows->re, 2, to, count, NULL, scale);
        store_reals(&rows->im, 2, &parts, count, NULL, scale);
    }
}
