/* Moving one tile from any strides to any others, bit for bit. */
#ifndef PH_PROVIDERS_CPU_MOVE_MOVE_H
#define PH_PROVIDERS_CPU_MOVE_MOVE_H

#include "providers/cpu/tile/tiles.h"
#include "simd/variant.h"

/* The state of a tile function. Its loops take the tile's axes in an order of their own. */
typedef struct ph_move {
    int64_t from[PH_TILE_RANK], to[PH_TILE_RANK]; /* strides in bytes */
    uint8_t axes[PH_TILE_RANK];
    uint8_t source, target; /* among the tile's operands */
    uint8_t size;           /* of an element */
} ph_move;

/* Orders the axes of a move that is otherwise filled in, and returns its function. */
ph_tile_fn *ph_choose_move(ph_move *move, const ph_cut *cut, ph_isa isa);

/* For elements as wide as a real, and at least a vector of them along axis 0. */
typedef struct ph_move_loops {
    ph_tile_fn *copy, *fill, *reverse, *take_even; /* to stride 1, from 1, 0, -1 and 2 */
    ph_tile_fn *put_even;                          /* to stride 2, from 1 */
    ph_tile_fn *interleave;                        /* the same, for two rows that go side by side */
    ph_tile_fn *transpose; /* to stride 1, from stride 1 along axis 1, which spans a vector too */
} ph_move_loops;

PH_DECLARE_VARIANTS(ph_move_loops, ph_vector_moves);

/* Like `transpose`, for elements of one or two bytes. Each side must have PH_NARROW_BYTES. */
enum { PH_NARROW_BYTES = 16 };
ph_tile_fn *ph_narrow_transpose(int64_t size);

/* Defines a tile function that calls plane(to, from, shape) for each position on axis 2. */
#define PH_DEFINE_MOVE(name, plane)                                                                \
    static phasor_status *name(const void *state, void *const *at, const int64_t *extents,         \
                               const ph_run *run)                                                  \
    {                                                                                              \
        const ph_move move = *(const ph_move *)state;                                              \
        const ph_plane shape = {                                                                   \
            extents[move.axes[0]], extents[move.axes[1]], move.to[0], move.to[1],                  \
            move.from[0],          move.from[1],          move.size};                              \
        char *to = at[move.target];                                                                \
        const char *from = at[move.source];                                                        \
        for (int64_t i = 0, count = extents[move.axes[2]]; i < count; i++)                         \
            plane(to + i * move.to[2], from + i * move.from[2], shape);                            \
        (void)run;                                                                                 \
        return NULL;                                                                               \
    }                                                                                              \
    struct ph_expects_a_semicolon

typedef struct ph_plane {
    int64_t n, rows, to_step, to_row, from_step, from_row;
    size_t size;
} ph_plane;

#endif
