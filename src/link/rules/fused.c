/* What ONNX Runtime's optimiser writes. */
#include "link/rules/spelling.h"

#define PRODUCTS "FusedGemm, FusedMatMul, TransposeMatMul"
#define PROJECTING "Attention, QAttention"
#define MASKING PROJECTING ", MultiHeadAttention"

const ph_attribute_rule ph_fused_attribute_rules[] = {
    /* ---- Layers ---- */
    {"FusedConv, FusedGemm", "activation",
     "Celu, Clip, Elu, HardSigmoid, HardSwish, LeakyRelu, ParametricSoftplus, Relu, ScaledTanh, "
     "Selu, Sigmoid, Softplus, Softsign, Tanh, ThresholdedRelu",
     STRING},
    {"FusedConv", "activation_params", FLOATS},
    {"FusedConv", "auto_pad", PADDINGS, STRING},
    {"FusedConv", "dilations, kernel_shape, pads, strides", INTS},
    {"FusedConv", "group", INT},
    {"FusedGemm", "activation_alpha, activation_beta, activation_gamma, beta", FLOAT},
    {PRODUCTS ", QuickGelu", "alpha", FLOAT},
    {PRODUCTS, "transA, transB", INT},
    {"FusedMatMul", "transBatchA, transBatchB", INT},

    /* ---- Normalisation ---- */
    {"EmbedLayerNormalization, QEmbedLayerNormalization, SkipLayerNormalization, "
     "SkipSimplifiedLayerNormalization",
     "epsilon", FLOAT},
    {"EmbedLayerNormalization", "mask_index_type", FLAG},

    /* ---- Attention ---- */
    {MASKING ", GroupQueryAttention, RotaryEmbedding", "num_heads", INT},
    {MASKING ", GroupQueryAttention, RotaryEmbedding", "scale", FLOAT},
    {MASKING, "mask_filter_value", FLOAT},
    {MASKING, "unidirectional", FLAG},
    {"Attention", "qkv_hidden_sizes", INTS},
    {"GroupQueryAttention", "causal, do_rotary, rotary_interleaved", FLAG},
    {"GroupQueryAttention", "kv_num_heads, local_window_size", INT},
    {"GroupQueryAttention", "smooth_softmax", "-1, 0, 1", INT},
    {"GroupQueryAttention", "softcap", FLOAT},
    {"RotaryEmbedding", "interleaved, is_packed_batching", FLAG},
    {"RotaryEmbedding", "rotary_embedding_dim", INT},

    /* ---- What we lack must be off, ---- */
    {PROJECTING, "do_rotary, past_present_share_buffer", "0", INT},
    {"GroupQueryAttention", "kv_cache_bit_width, qk_output, sliding_window_cache", "0", INT},
    {"GroupQueryAttention", "k_quant_type, v_quant_type", "NONE", STRING},
    /* and then these say nothing. */
    {"Attention", "rotary_embedding_dim", INT},
    {"GroupQueryAttention", "k_norm_epsilon, q_norm_epsilon, qk_norm_epsilon", FLOAT},
    {"FusedConv", "auto_pad", "", STRING},
    {0},
};

/* What it writes into ONNX's own domain. */
const ph_attribute_rule ph_fused_onnx_attribute_rules[] = {
    {"SimplifiedLayerNormalization", "axis", INT},
    {"SimplifiedLayerNormalization", "epsilon", FLOAT},
    {"SimplifiedLayerNormalization", "stash_type", TYPE(FLOAT_TYPES)},
    {0},
};
