/* Between strided memory and tiles. Transforms that are contiguous are transposed in registers,
 * those that are each other's neighbours move as whole vectors, and the rest lane by lane. */
#include "fft/kernels.h"

PH_INLINE vec *place_of(vec *plane, const uint32_t *row_of, bool packed, int64_t i)
{
    return plane + 2 * (size_t)row_of[i >> packed] + (i & packed);
}

/* Returns how many reals it has done. */
PH_INLINE int64_t load_transposed(vec *plane, const uint32_t *row_of, bool packed, lane_set from,
                                  int64_t count, bool windowed, const real *window)
{
    int64_t i = 0;
    for (; i + COLUMNS <= count; i += COLUMNS, row_of += COLUMNS >> packed) {
        vec columns[COLUMNS];
        vload_columns(from.starts, i, columns);
        vec *place = NULL;
        PH_UNROLL
        for (int c = 0; c < COLUMNS; c++) {
            place = (c & packed) ? place + 1 : place_of(plane, row_of, packed, c);
            *place = windowed ? columns[c] * window[i + c] : columns[c];
        }
    }
    return i;
}

PH_INLINE vec load_lanes(const lane_set *from, int64_t at)
{
    return from->spacing == 1 ? vload_first(from->starts[0] + at, (size_t)from->count)
                              : gather_lanes(from, at);
}

static int64_t load_vectors(vec *plane, const uint32_t *row_of, bool packed, const real *from,
                            int64_t stride, int64_t count, const real *window)
{
    for (int64_t i = 0; i < count; i++) {
        vec value = vload(from + i * stride);
        *place_of(plane, row_of, packed, i) = window ? value * window[i] : value;
    }
    return count;
}

void load_reals(vec *plane, const uint32_t *row_of, bool packed, const lane_set *from,
                int64_t count, const real *window)
{
    int64_t i = 0;
    if (from->stride == 1 && packed)
        i = window ? load_transposed(plane, row_of, true, *from, count, true, window)
                   : load_transposed(plane, row_of, true, *from, count, false, NULL);
    else if (from->stride == 1)
        i = window ? load_transposed(plane, row_of, false, *from, count, true, window)
                   : load_transposed(plane, row_of, false, *from, count, false, NULL);
    else if (from->spacing == 1 && from->count == LANES)
        i = load_vectors(plane, row_of, packed, from->starts[0], from->stride, count, window);
    for (; i < count; i++) {
        vec value = load_lanes(from, i * from->stride);
        *place_of(plane, row_of, packed, i) = window ? value * window[i] : value;
    }
}

static lane_set imaginary_parts(const lane_set *lanes)
{
    lane_set parts = *lanes;
    for (int i = 0; i < LANES; i++)
        parts.starts[i] += lanes->part;
    return parts;
}

static void load_neighbours(cvec *tile, const uint32_t *row_of, const lane_set *from, int64_t count)
{
    const real *pairs = from->starts[0];
    int64_t stride = from->stride, reals = 2 * (int64_t)from->count;
    size_t low = (size_t)ph_min(reals, LANES), high = (size_t)reals - low;
    for (int64_t j = 0; j < count; j++, pairs += stride) {
        cvec *row = tile + row_of[j];
        if (high == LANES)
            vload_pairs(pairs, &row->re, &row->im);
        else
            vdeinterleave(vload_first(pairs, low), vload_first(pairs + low, high), &row->re,
                          &row->im);
    }
}

void load_complex(cvec *tile, const uint32_t *row_of, const lane_set *from, int64_t count)
{
    if (from->part == 1 && from->stride == 2) {
        int64_t done = load_transposed(&tile->re, row_of, true, *from, 2 * count, false, NULL);
        for (int64_t j = done / 2; j < count; j++)
            cset(tile + row_of[j],
                 (cvec){gather_lanes(from, 2 * j), gather_lanes(from, 2 * j + 1)});
    } else if (from->part == 1 && from->spacing == 2) {
        load_neighbours(tile, row_of, from, count);
    } else {
        lane_set parts = imaginary_parts(from);
        load_reals(&tile->re, row_of, false, from, count, NULL);
        load_reals(&tile->im, row_of, false, &parts, count, NULL);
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
            columns[c] =
                (windowed ? values[(i + c) * step] * window[i + c] : values[(i + c) * step]) *
                scale;
        vstore_columns(to.starts, i, columns);
    }
    return i;
}

PH_INLINE void scatter_lanes(const lane_set *to, int64_t at, vec value)
{
    PH_UNROLL
    for (int lane = LANES - 1; lane >= 0; lane--)
        to->starts[lane][at] = value[lane];
}

PH_INLINE void store_lanes(const lane_set *to, int64_t at, vec value)
{
    if (to->spacing == 1)
        vstore_first(to->starts[0] + at, value, (size_t)to->count);
    else
        scatter_lanes(to, at, value);
}

static int64_t store_vectors(const vec *values, int64_t step, real *to, int64_t stride,
                             int64_t count, const real *window, real scale)
{
    for (int64_t i = 0; i < count; i++)
        vstore(to + i * stride, (window ? values[i * step] * window[i] : values[i * step]) * scale);
    return count;
}

void store_reals(const vec *values, int64_t step, const lane_set *to, int64_t count,
                 const real *window, real scale)
{
    int64_t i = 0;
    if (to->stride == 1)
        i = window ? store_transposed(values, step, *to, count, true, window, scale)
                   : store_transposed(values, step, *to, count, false, NULL, scale);
    else if (to->spacing == 1 && to->count == LANES)
        i = store_vectors(values, step, to->starts[0], to->stride, count, window, scale);
    for (; i < count; i++)
        store_lanes(to, i * to->stride, values[i * step] * (window ? window[i] : 1) * scale);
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
        int64_t i = store_transposed(&rows->re, 1, *to, 2 * count, false, NULL, scale);
        for (; i < 2 * count; i++)
            scatter_lanes(to, i, ((const vec *)rows)[i] * scale);
    } else if (to->part == 1 && to->spacing == 2) {
        store_neighbours(rows, to, count, scale);
    } else {
        lane_set parts = imaginary_parts(to);
        store_reals(&rows->re, 2, to, count, NULL, scale);
        store_reals(&rows->im, 2, &parts, count, NULL, scale);
    }
}
