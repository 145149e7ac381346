/* ONNX Runtime's RotaryEmbedding. */
#include "ops/fused/operands.h"
#include "ops/matrix/heads.h"

enum { X, POSITIONS, COSINES };

/* Without a number of heads, they are as wide as the caches can turn. */
static const ph_view *by_heads(ph_lowering *l)
{
    const ph_view *x = ph_input(l, X);
    if (x->shape.rank != 3 || ph_attr_int(l, "num_heads", 0) != 0)
        return ph_by_heads(l, x, "the input", "num_heads");
    PH_REQUIRE(l, ph_attr_int(l, "rotary_embedding_dim", 0) == 0,
               "'rotary_embedding_dim' needs 'num_heads'");
    const int64_t size = 2 * ph_dim(ph_ranked_input(l, COSINES, 2), 1), width = ph_dim(x, 2);
    PH_REQUIRE(l, size > 0 && width > 0 && width % size == 0,
               "cos_cache turns heads of %" PRId64 ", which do not make up the last axis of %s",
               size, PH_SHAPE_OF(x));
    return ph_split_heads(l, x, width / size);
}

static void lower_rotary_embedding(ph_lowering *l)
{
    /* One number is the first position. */
    const bool counts_up = ph_input_of(l, POSITIONS, PH_INDICES)->shape.rank < 2;
    const ph_extent first = counts_up ? ph_input_extent(l, POSITIONS) : ph_number(0);
    const ph_view *x = by_heads(l);
    const ph_rotations caches = ph_read_rotations(l, COSINES, 2, ph_rotated_pairs(l, x));
    const ph_rotations by = counts_up
                                ? ph_rotations_from(l, caches, first, ph_length(x, 2))
                                : ph_rotations_at(l, caches, ph_position_ids(l, POSITIONS, x));
    const ph_view *y = ph_rotate(l, x, by, ph_attr_int(l, "interleaved", 0));
    ph_output(l, 0, ph_with_rank_of_input(l, y));
}

/* ONNX Runtime declares a scale, but neither defines nor applies it. */
static const char *rotary_refusal(const ph_node *node)
{
    const ph_attribute *scale = ph_node_attribute(node, "scale");
    const bool scales =
        scale && scale->kind == PH_ATTRIBUTE_FLOAT && scale->f != 1 && scale->f != 0;
    return scales ? "a 'scale' other than 1" : NULL;
}

const ph_operator ph_fused_rotary_operators[] = {
    {"RotaryEmbedding", 1, 4, 4, 1, PH_FLOATS, PH_FUSED(lower_rotary_embedding),
     .refusal = rotary_refusal},
    {0},
};
