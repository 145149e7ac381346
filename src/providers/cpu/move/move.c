#include "providers/cpu/move/move.h"

#include <string.h>

/* From this many bytes in a row, memcpy repays its call. */
enum { LONG_ROW = 2048, SHORT_ROW = 8 };

PH_INLINE void move_elements(char *to, const char *from, ph_plane p, size_t size)
{
    for (int64_t row = 0; row < p.rows; row++) {
        char *out = to + row * p.to_row;
        const char *in = from + row * p.from_row;
        int64_t i = 0;
        for (; i + 4 <= p.n; i += 4) {
            PH_UNROLL
            for (int64_t k = 0; k < 4; k++)
                memcpy(out + i * p.to_step + k * p.to_step, in + i * p.from_step + k * p.from_step,
                       size);
        }
        for (; i < p.n; i++)
            memcpy(out + i * p.to_step, in + i * p.from_step, size);
    }
}

#define MOVE_1(to, from, shape) move_elements(to, from, shape, 1)
#define MOVE_2(to, from, shape) move_elements(to, from, shape, 2)
#define MOVE_4(to, from, shape) move_elements(to, from, shape, 4)
#define MOVE_8(to, from, shape) move_elements(to, from, shape, 8)
PH_DEFINE_MOVE(move_1, MOVE_1);
PH_DEFINE_MOVE(move_2, MOVE_2);
PH_DEFINE_MOVE(move_4, MOVE_4);
PH_DEFINE_MOVE(move_8, MOVE_8);

PH_INLINE void copy_rows(char *to, const char *from, ph_plane p)
{
    for (int64_t row = 0; row < p.rows; row++)
        memcpy(to + row * p.to_row, from + row * p.from_row, (size_t)p.n * p.size);
}
PH_DEFINE_MOVE(move_rows, copy_rows);

static void swap_axes(ph_move *move, int a, int b)
{
    const ph_move before = *move;
    move->from[a] = before.from[b], move->from[b] = before.from[a];
    move->to[a] = before.to[b], move->to[b] = before.to[a];
    move->axes[a] = before.axes[b], move->axes[b] = before.axes[a];
}

/* A vector loop along axis `along`, perhaps with `across` as its second axis, or NULL. */
static ph_tile_fn *vector_move(const ph_move *move, const ph_cut *cut, ph_isa isa, int along,
                               int across)
{
    int64_t size = move->size, from = move->from[along], to = move->to[along];
    int64_t n = ph_shortest(cut, along);
    if (to == size && from == size && n * size >= (size < 4 ? 2 * SHORT_ROW : LONG_ROW))
        return move_rows;
    if (to != size && to != 2 * size)
        return NULL;
    bool transposes = to == size && (from < -size || from > 2 * size) && move->from[across] == size;
    if (transposes)
        n = ph_min(n, ph_shortest(cut, across));
    if (size < 4)
        return transposes && n * size >= PH_NARROW_BYTES ? ph_narrow_transpose(size) : NULL;
    isa = ph_isa_fitting(isa, n, (size_t)size);
    if (isa == PH_ISA_SCALAR)
        return NULL;
    const ph_move_loops *loops = ph_vector_moves(isa, size == 8);
    if (transposes)
        return loops->transpose;
    if (to == 2 * size) {
        bool pairs = move->to[across] == size && cut->counts[across] == 1 && cut->last[across] == 2;
        return from != size ? NULL : pairs ? loops->interleave : loops->put_even;
    }
    return from == size       ? loops->copy
           : from == 0        ? loops->fill
           : from == -size    ? loops->reverse
           : from == 2 * size ? loops->take_even
                              : NULL;
}

ph_tile_fn *ph_choose_move(ph_move *move, const ph_cut *cut, ph_isa isa)
{
    for (int axis = 0; axis < PH_TILE_RANK; axis++)
        move->axes[axis] = (uint8_t)axis;
    for (int along = 0; along < 2; along++) {
        ph_tile_fn *function = vector_move(move, cut, isa, along, 1 - along);
        if (function) {
            swap_axes(move, 0, along);
            return function;
        }
    }
    /* Short loops go outside, where they cost least. */
    for (int axis = 0; axis < 2; axis++)
        for (int other = axis + 1; other < PH_TILE_RANK; other++) {
            int64_t extent = cut->regular[move->axes[axis]];
            if (extent < SHORT_ROW && extent < cut->regular[move->axes[other]])
                swap_axes(move, axis, other);
        }
    return move->size == 1 ? move_1 : move->size == 2 ? move_2 : move->size == 4 ? move_4 : move_8;
}
