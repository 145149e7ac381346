/* ONNX's RotaryEmbedding. */
#include "ops/matrix/rotary.h"

#include "ops/matrix/heads.h"

int64_t ph_rotated_pairs(ph_lowering *l, const ph_view *x)
{
    int64_t size = ph_dim(x, 3), rotated = ph_attr_int(l, "rotary_embedding_dim", 0);
    if (rotated == 0)
        rotated = size;
    PH_REQUIRE(l, rotated >= 0 && rotated <= size && rotated % 2 == 0,
               "cannot rotate %" PRId64 " of each head's %" PRId64 " elements in pairs", rotated,
               size);
    return rotated / 2;
}

static const ph_view *read_cache(ph_lowering *l, int index, const char *name, int rank,
                                 int64_t pairs)
{
    const ph_view *cache = ph_input_like(l, index, 0);
    PH_REQUIRE(l, cache->shape.rank == rank && ph_dim(cache, -1) == pairs,
               "%s has shape %s, but must have rank %d and end in %" PRId64, name,
               PH_SHAPE_OF(cache), rank, pairs);
    return cache;
}

ph_rotations ph_read_rotations(ph_lowering *l, int index, int rank, int64_t pairs)
{
    const ph_view *cosines = read_cache(l, index, "cos_cache", rank, pairs);
    return (ph_rotations){cosines, read_cache(l, index + 1, "sin_cache", rank, pairs)};
}

ph_rotations ph_rotations_at(ph_lowering *l, ph_rotations caches, const ph_view *positions)
{
    const ph_view *cosines = ph_take(l, caches.cosines, positions, 0);
    return (ph_rotations){cosines, ph_take(l, caches.sines, positions, 0)};
}

const ph_view *ph_rotate(ph_lowering *l, const ph_view *x, ph_rotations by, bool interleaved)
{
    const int64_t size = ph_dim(x, 3), pairs = ph_dim(by.cosines, -1), rotated = 2 * pairs;
    const ph_extents each = PH_EXTENTS(ph_length(x, 0), ph_length(x, 2), pairs);
    const ph_view *cosines = ph_insert_axis(l, ph_broadcast(l, by.cosines, each), 1);
    const ph_view *sines = ph_insert_axis(l, ph_broadcast(l, by.sines, each), 1);
    const ph_view *re = ph_slice(l, x, 3, 0, pairs, interleaved ? 2 : 1);
    const ph_view *im = ph_slice(l, x, 3, interleaved ? 1 : pairs, pairs, interleaved ? 2 : 1);
    const ph_view *parts[] = {ph_binary(l, PH_MAP_SUB, ph_binary(l, PH_MAP_MUL, re, cosines),
                                        ph_binary(l, PH_MAP_MUL, im, sines)),
                              ph_binary(l, PH_MAP_ADD, ph_binary(l, PH_MAP_MUL, re, sines),
                                        ph_binary(l, PH_MAP_MUL, im, cosines))};
    int axis = interleaved ? 4 : 3;
    for (int i = 0; i < 2; i++)
        parts[i] = ph_insert_axis(l, parts[i], axis);
    ph_extents shape = x->shape;
    shape.dims[3] = ph_number(rotated);
    const ph_view *pieces[] = {ph_reshape(l, ph_concat(l, parts, 2, axis), shape),
                               ph_slice(l, x, 3, rotated, size - rotated, 1)};
    return rotated < size ? ph_concat(l, pieces, 2, 3) : pieces[0];
}

static void lower_rotary_embedding(ph_lowering *l)
{
    enum { X, COSINES, POSITIONS = 3 };
    const ph_view *x = ph_by_heads(l, ph_input(l, X), "X", "num_heads");
    const bool has_positions = ph_has_input(l, POSITIONS);
    ph_rotations by = ph_read_rotations(l, COSINES, has_positions ? 2 : 3, ph_rotated_pairs(l, x));
    if (has_positions)
        by = ph_rotations_at(l, by, ph_input_of(l, POSITIONS, PH_TYPE(INT64)));
    const ph_view *y = ph_rotate(l, x, by, ph_attr_int(l, "interleaved", 0));
    ph_output(l, 0, ph_with_rank_of_input(l, y));
}

const ph_operator ph_rotary_operators[] = {
    {"RotaryEmbedding", 23, 3, 4, 1, PH_FLOATS, PH_WIDENS, .lower = lower_rotary_embedding},
    {0},
};
