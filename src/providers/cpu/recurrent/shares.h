/* The state's share of the gates, r h + bias. Only cells.c includes this. */
#ifndef PH_PROVIDERS_CPU_RECURRENT_SHARES_H
#define PH_PROVIDERS_CPU_RECURRENT_SHARES_H

#include "providers/cpu/recurrent/cells.h"
#include "simd/vector.h"

enum { TILE_ROWS = VECTOR_REGISTERS == 32 ? 4 : 3, MOST_GATES = 4 };

/* Some neighbouring gates, for some sequences of one direction. */
typedef struct share {
    const vec *weights; /* at the first of those gates, as `sums` is */
    vec *sums;
    const real *h;
    int64_t rows, hidden, slices, cell_gates;
    bool is_reversed; /* takes the slices from the last */
} share;

/* `rows` and `gates` are constants, so that `sums` lives in registers. */
PH_INLINE void add_unit(vec *sums, int rows, int gates, const vec *weights, const real *h,
                        int64_t h_pitch)
{
    PH_UNROLL
    for (int i = 0; i < rows * gates; i++)
        sums[i] = vfma(vsplat(h[i % rows * h_pitch]), weights[i / rows], sums[i]);
}

PH_INLINE void multiply_tile(const share *s, int rows, int gates, int64_t row, int64_t index)
{
    /* Few sums would wait on their own latency, so the units go to several sets in turn. */
    const int size = rows * gates, sets = size >= 8 ? 1 : size >= 3 ? 2 : 4;
    const int64_t pitch = s->cell_gates, h_pitch = PH_STATE_VECTORS * s->slices * LANES;
    const vec *weights = s->weights + index * (1 + s->hidden) * pitch;
    const real *h = s->h + row * h_pitch;
    vec sums[TILE_ROWS * MOST_GATES];
    PH_UNROLL
    for (int i = 0; i < sets * size; i++)
        sums[i] = i < size ? weights[i / rows] : vzero();
    int64_t left = s->hidden;
    for (; left >= sets; left -= sets) {
        PH_UNROLL
        for (int set = 0; set < sets * size; set += size)
            add_unit(sums + set, rows, gates, weights += pitch, h++, h_pitch);
    }
    for (; sets > 1 && left > 0; left--)
        add_unit(sums, rows, gates, weights += pitch, h++, h_pitch);
    PH_UNROLL
    for (int i = (sets - 1) * size - 1; i >= 0; i--)
        sums[i] += sums[i + size];
    PH_UNROLL
    for (int i = 0; i < size; i++)
        s->sums[((row + i % rows) * s->slices + index) * pitch + i / rows] = sums[i];
}

PH_INLINE void multiply(const share *s, int gates)
{
    for (int64_t i = 0; i < s->slices; i++) {
        int64_t index = s->is_reversed ? s->slices - 1 - i : i, row = 0;
        for (; s->rows - row >= TILE_ROWS; row += TILE_ROWS)
            multiply_tile(s, TILE_ROWS, gates, row, index);
        for (; row < s->rows; row++)
            multiply_tile(s, 1, gates, row, index);
    }
}

#endif
