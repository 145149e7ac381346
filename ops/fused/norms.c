/* Layer normalisation of a sum: of a layer and its skip connection, or of embeddings. */
#include "ops/fused/operands.h"
#include "ops/nn/normalize.h"

static ph_normalize_params params_for(ph_lowering *l, ph_normalize_op op)
{
    return (ph_normalize_params){op, ph_attr_float(l, "epsilon", 1e-12F)};
}

static void lower_skip(ph_lowering *l)
{
    enum { X, SKIP, SCALE, SHIFT };
    enum { MEAN = 1, GAIN, SUM };
    const ph_normalize_params params = params_for(l, (ph_normalize_op)ph_variant(l));
    /* The simplified form has no shift, and so its bias comes one input sooner. */
    const bool shifts = params.op == PH_STANDARDIZE;
    const ph_view *x = ph_plus_row(l, SHIFT + shifts, X, ph_input(l, X));
    x = ph_binary(l, PH_MAP_ADD, x, ph_broadcast(l, ph_input_like(l, SKIP, X), x->shape));
    const int axis = ph_axis(l, -1, x->shape.rank);
    (void)ph_input(l, SCALE);
    ph_output(l, 0,
              ph_normalize_layer(l, params, x, axis, ph_optional_row(l, SCALE, X, x),
                                 shifts ? ph_optional_row(l, SHIFT, X, x) : NULL));
    ph_output_layer_mean(l, MEAN, params, x, axis);
    ph_output_layer_gain(l, GAIN, params, x, axis);
    ph_output(l, SUM, x);
}

/* ---- Embeddings ---- */

enum { WORD_IDS, SEGMENT_IDS, WORDS, POSITIONS, SEGMENTS, GAMMA, BETA, MASK, POSITION_IDS };
/* In place of POSITION_IDS, the quantised form has these, each for WORDS up to BETA. */
enum { SCALES = POSITION_IDS, ZEROS = SCALES + 5 };
enum { REAL, QUANTIZED };

/* The rows that `ids` name, or with NULL the whole input, as real numbers. */
static const ph_view *weights(ph_lowering *l, int index, const ph_view *ids, ph_extent width)
{
    const ph_view *x = ph_ranked_input(l, index, ids ? 2 : 1);
    ph_extents shape = x->shape;
    shape.dims[shape.rank - 1] = width;
    x = ph_shaped_input(l, index, shape);
    if (ids)
        x = ph_take(l, x, ids, 0);
    if (ph_variant(l) == REAL) {
        (void)ph_input_of(l, index, PH_FLOATS);
        (void)ph_input_like(l, index, WORDS);
        return x;
    }
    ph_quantized stored =
        ph_quantized_input(l, index, SCALES + index - WORDS, ZEROS + index - WORDS, false);
    stored.levels = x;
    return ph_dequantize(l, stored);
}

/* The words in each row of the batch that are no padding; 0 without a mask. */
static const ph_view *word_counts(ph_lowering *l, const ph_view *ids)
{
    const ph_extents shape = PH_EXTENTS(ph_length(ids, 0));
    if (!ph_has_input(l, MASK))
        return ph_zeros(l, PHASOR_INT32, &shape);
    (void)ph_input_of(l, MASK, PH_INDICES);
    const ph_view *is_word =
        ph_with_scalar(l, PH_MAP_EQUAL, ph_shaped_input(l, MASK, ids->shape), 1);
    return ph_reshape(l, ph_reduce(l, PH_REDUCE_SUM, ph_cast(l, is_word, PHASOR_INT32), 1U << 1),
                      shape);
}

static void lower_embedding(ph_lowering *l)
{
    const bool is_real = ph_variant(l) == REAL;
    const ph_view *ids = ph_ranked_input(l, WORD_IDS, 2);
    const ph_extent width = ph_length(ph_ranked_input(l, WORDS, 2), 1);
    const ph_view *positions = is_real && ph_has_input(l, POSITION_IDS)
                                   ? ph_broadcast(l, ph_input(l, POSITION_IDS), ids->shape)
                                   : ph_iota(l, ph_length(ids, 1));
    const ph_view *sum = weights(l, WORDS, ids, width);
    sum = ph_binary(l, PH_MAP_ADD, sum, weights(l, POSITIONS, positions, width));
    if (ph_has_input(l, SEGMENT_IDS) || ph_has_input(l, SEGMENTS))
        sum = ph_binary(l, PH_MAP_ADD, sum,
                        weights(l, SEGMENTS, ph_shaped_input(l, SEGMENT_IDS, ids->shape), width));
    const ph_view *gamma = weights(l, GAMMA, NULL, width), *beta = weights(l, BETA, NULL, width);
    const phasor_type type = ph_input_type(l, is_real ? WORDS : SCALES);
    ph_output_as(l, 0, ph_normalize_layer(l, params_for(l, PH_STANDARDIZE), sum, 2, gamma, beta),
                 type);
    ph_output(l, 1, word_counts(l, ids));
    ph_output_as(l, 2, sum, type);
}

const ph_operator ph_fused_norm_operators[] = {
    {"SkipLayerNormalization", 1, 3, 5, 4, PH_FLOATS, PH_FUSED(lower_skip),
     .variant = PH_STANDARDIZE},
    {"SkipSimplifiedLayerNormalization", 1, 3, 4, 4, PH_FLOATS, PH_FUSED(lower_skip),
     .variant = PH_ROOT_MEAN_SQUARE},
    {"EmbedLayerNormalization", 1, 7, 9, 3, PH_INDICES, PH_FUSED(lower_embedding), .variant = REAL},
    {"QEmbedLayerNormalization", 1, 18, 18, 2, PH_INDICES, PH_FUSED(lower_embedding),
     .variant = QUANTIZED},
    {0},
};
