/* A row ends on a vector that overlaps the one before it. */
#include "providers/cpu/move/move.h"
#include "simd/vector.h"

enum { SIZE = sizeof(real) };

/* Pairs of narrower elements move as one, so nothing here may assume alignment. */
PH_INLINE vec load(const char *p, int64_t index)
{
    vec v;
    memcpy(&v, p + index * SIZE, sizeof v);
    return v;
}

PH_INLINE void store(char *p, int64_t index, vec v)
{
    memcpy(p + index * SIZE, &v, sizeof v);
}

/* Defines a move from a statement for the vector at `i` of the rows `out` and `in`. */
#define DEFINE_ROW_MOVE(name, statement)                                                           \
    PH_INLINE void name##_vector(char *out, const char *in, int64_t i)                             \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    PH_INLINE void name##_plane(char *to, const char *from, ph_plane p)                            \
    {                                                                                              \
        for (int64_t row = 0; row < p.rows; row++) {                                               \
            char *out = to + row * p.to_row;                                                       \
            const char *in = from + row * p.from_row;                                              \
            for (int64_t i = 0; i < p.n - LANES; i += LANES)                                       \
                name##_vector(out, in, i);                                                         \
            name##_vector(out, in, p.n - LANES);                                                   \
        }                                                                                          \
    }                                                                                              \
    PH_DEFINE_MOVE(name, name##_plane)

PH_INLINE vec load_repeated(const char *p)
{
    lane_uint bits;
    memcpy(&bits, p, sizeof bits);
    return (vec)((uvec){0} + bits);
}

/* In both of these the second vector starts one element early, so as not to pass the row's end. */
PH_INLINE vec load_even(const char *p, int64_t index)
{
#define EVEN(i) (2 * (i) + (2 * (i) >= LANES))
    return VSHUFFLE(load(p, index), load(p, index + LANES - 1), EVEN);
}

PH_INLINE void store_even(char *p, int64_t index, vec v)
{
#define INTO_LOW(i) ((i) % 2 ? LANES + (i) : (i) / 2)
#define INTO_HIGH(i) ((i) % 2 ? (LANES + (i)) / 2 : LANES + (i))
    vec low = load(p, index), high = load(p, index + LANES - 1);
    store(p, index + LANES - 1, VSHUFFLE(v, high, INTO_HIGH));
    store(p, index, VSHUFFLE(v, low, INTO_LOW));
}

DEFINE_ROW_MOVE(copy, store(out, i, load(in, i)));
DEFINE_ROW_MOVE(fill, store(out, i, load_repeated(in)));
DEFINE_ROW_MOVE(reverse, store(out, i, vreverse(load(in, 1 - LANES - i))));
DEFINE_ROW_MOVE(take_even, store(out, i, load_even(in, 2 * i)));
DEFINE_ROW_MOVE(put_even, store_even(out, 2 * i, load(in, i)));

PH_INLINE void interleave_plane(char *to, const char *from, ph_plane p)
{
    for (int64_t next = 0; next < p.n; next += LANES) {
        int64_t i = ph_min(next, p.n - LANES);
        vec low, high;
        vinterleave(load(from, i), load(from + p.from_row, i), &low, &high);
        store(to, 2 * i, low);
        store(to, 2 * i + LANES, high);
    }
}
PH_DEFINE_MOVE(interleave, interleave_plane);

PH_INLINE void transpose_plane(char *to, const char *from, ph_plane p)
{
    for (int64_t next_row = 0; next_row < p.rows; next_row += LANES)
        for (int64_t next = 0; next < p.n; next += LANES) {
            int64_t row = ph_min(next_row, p.rows - LANES), i = ph_min(next, p.n - LANES);
            const char *in = from + i * p.from_step + row * SIZE;
            char *out = to + row * p.to_row + i * SIZE;
            vec block[LANES];
            PH_UNROLL
            for (int k = 0; k < LANES; k++)
                block[k] = load(in + k * p.from_step, 0);
            vtranspose(block);
            PH_UNROLL
            for (int k = 0; k < LANES; k++)
                store(out + k * p.to_row, 0, block[k]);
        }
}
PH_DEFINE_MOVE(transpose, transpose_plane);

const ph_move_loops PH_VARIANT(ph_vector_moves) = {
    copy, fill, reverse, take_even, put_even, interleave, transpose,
};
