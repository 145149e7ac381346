/* tests/link/test_attributes.py holds this table to ONNX's schemas. */
#include "link/rules/spelling.h"

#define CONVOLUTIONS "Conv, ConvInteger, ConvTranspose, QLinearConv"
#define POOLS "AveragePool, LpPool, MaxPool"
#define RECURRENT "GRU, LSTM, RNN"
#define REDUCTIONS_BUT_SUM                                                                         \
    "ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, "        \
    "ReduceProd, ReduceSumSquare"
#define REDUCTIONS REDUCTIONS_BUT_SUM ", ReduceSum"
#define RANDOM "RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike"
#define WINDOWS "BlackmanWindow, HammingWindow, HannWindow"

const ph_attribute_rule ph_onnx_attribute_rules[] = {
    /* ---- Control flow and sequences ---- */
    {"Constant, ConstantOfShape", "value", TENSOR},
    {"Constant", "value_float", FLOAT},
    {"Constant", "value_floats", FLOATS},
    {"Constant", "value_int", INT},
    {"Constant", "value_ints", INTS},
    {"If", "else_branch, then_branch", GRAPH},
    {"Loop, Scan, SequenceMap", "body", GRAPH},
    {"Scan", "num_scan_inputs", INT},
    {"Scan", "directions", INTS, .until = 8},
    {"Scan", "scan_input_axes, scan_input_directions, scan_output_axes, scan_output_directions",
     INTS, .since = 9},
    {"ConcatFromSequence, SplitToSequence", "axis", INT},
    {"ConcatFromSequence", "new_axis", FLAG},
    {"SplitToSequence", "keepdims", FLAG},
    {"SequenceEmpty", "dtype", TYPE(ALL_TYPES)},

    /* ---- Arithmetic ---- */
    {"Celu, Elu, HardSigmoid, LeakyRelu, Selu, SwiGLU, Swish, ThresholdedRelu", "alpha", FLOAT},
    {"HardSigmoid", "beta", FLOAT},
    {"Selu", "gamma", FLOAT},
    {"Shrink", "bias, lambd", FLOAT},
    {"Clip", "max, min", FLOAT, .until = 10},
    {"GeGLU, Gelu", "approximate", "none, tanh", STRING},
    {"BitShift", "direction", "LEFT, RIGHT", STRING},
    {"IsInf", "detect_negative, detect_positive", FLAG},
    {"Mod", "fmod", FLAG},
    {"ArgMax, ArgMin, LogCumSumExp", "axis", INT},
    {"ArgMax, ArgMin, " REDUCTIONS, "keepdims", FLAG},
    {"ArgMax, ArgMin", "select_last_index", FLAG, .since = 12},
    {"CumProd, CumSum", "exclusive, reverse", FLAG},
    {"ReduceSum", "axes", INTS, .until = 12},
    {"ReduceSum", "noop_with_empty_axes", FLAG, .since = 13},
    {REDUCTIONS_BUT_SUM, "axes", INTS, .until = 17},
    {REDUCTIONS_BUT_SUM, "noop_with_empty_axes", FLAG, .since = 18},

    /* ---- Tensors ---- */
    {"BitCast, Cast", "to", TYPE(ALL_TYPES ", int4, uint4")},
    {"Cast, CastLike, QuantizeLinear", "saturate", FLAG, .since = 19},
    {"Cast, CastLike", "round_mode", "up, down, nearest", STRING, .since = 24},
    {"Compress, Concat, Flatten, Gather, GatherElements, OneHot, Scatter, ScatterElements, Split, "
     "TensorScatter, TopK, Unique",
     "axis", INT},
    {"DepthToSpace, SpaceToDepth", "blocksize", INT},
    {"DepthToSpace", "mode", "DCR, CRD", STRING, .since = 11},
    {"SpaceToDepth", "mode", "DCR, CRD", STRING, .since = 28},
    {"EyeLike", "dtype", TYPE(ALL_TYPES)},
    {"EyeLike", "k", INT},
    {"GatherND", "batch_dims", INT, .since = 12},
    {"Pad", "mode", "constant, reflect, edge, wrap", STRING},
    {"Pad", "pads", INTS, .until = 10},
    {"Pad", "value", FLOAT, .until = 10},
    {"Range", "stash_type", TYPE(FLOAT_TYPES), .since = 27},
    {"Reshape", "allowzero", FLAG, .since = 14},
    {"ReverseSequence", "batch_axis, time_axis", FLAG},
    {"ScatterElements, ScatterND", "reduction", "none, add, mul, min, max", STRING, .since = 16,
     .until = 28},
    {"ScatterElements, ScatterND", "reduction", "none, add, mul, min, max, mean", STRING,
     .since = 29},
    {"Shape", "end, start", INT, .since = 15},
    {"Slice", "axes, ends, starts", INTS, .until = 9},
    {"Split", "split", INTS, .until = 12},
    {"Split", "num_outputs", INT, .since = 18},
    {"Squeeze, Unsqueeze", "axes", INTS, .until = 12},
    {"TensorScatter", "mode", "linear, circular", STRING},
    {"TopK", "k", INT, .until = 9},
    {"TopK", "largest, sorted", FLAG, .since = 11},
    {"Transpose", "perm", INTS},
    {"Trilu", "upper", FLAG},
    {"Unique", "sorted", FLAG},

    /* ---- Random numbers ---- */
    {"Bernoulli, " RANDOM, "dtype", TYPE(ALL_TYPES)},
    {"Bernoulli, " RANDOM, "seed", FLOAT},
    {"RandomNormal, RandomNormalLike", "mean, scale", FLOAT},
    {"RandomUniform, RandomUniformLike", "high, low", FLOAT},
    {"RandomNormal, RandomUniform", "shape", INTS},

    /* ---- Products and attention ---- */
    {"Einsum", "equation", STRING},
    {"Gemm", "alpha, beta", FLOAT},
    {"Gemm", "transA", INT},
    {"Gemm, GroupedMatMul", "transB", INT},
    {"Attention, LinearAttention", "kv_num_heads, q_num_heads", INT},
    {"Attention, LinearAttention", "scale", FLOAT},
    {"Attention", "is_causal", FLAG},
    {"Attention", "left_window_size, right_window_size", INT, .since = 25},
    {"Attention", "qk_matmul_output_mode", "0, 1, 2, 3", INT},
    {"Attention", "softcap", FLOAT},
    {"Attention", "softmax_precision", TYPE(FLOAT_TYPES)},
    {"LinearAttention", "chunk_size", INT},
    {"LinearAttention", "update_rule", "linear, gated, delta, gated_delta", STRING},
    {"LinearAttention", "v_num_heads", INT, .since = 29},
    {"RotaryEmbedding", "interleaved", FLAG},
    {"RotaryEmbedding", "num_heads, rotary_embedding_dim", INT},

    /* ---- Recurrent layers ---- */
    {RECURRENT, "activation_alpha, activation_beta", FLOATS},
    {RECURRENT, "activations", GATE_FUNCTIONS, STRINGS},
    {RECURRENT, "clip", FLOAT},
    {RECURRENT, "direction", "forward, reverse, bidirectional", STRING},
    {RECURRENT, "hidden_size", INT},
    {RECURRENT, "layout", FLAG, .since = 14},
    {"GRU", "linear_before_reset", INT},
    {"LSTM", "input_forget", FLAG},

    /* ---- Sliding windows ---- */
    {CONVOLUTIONS ", " POOLS, "auto_pad", PADDINGS, STRING},
    {CONVOLUTIONS ", " POOLS ", MaxUnpool", "kernel_shape, pads, strides", INTS},
    {CONVOLUTIONS, "dilations", INTS},
    {CONVOLUTIONS, "group", INT},
    {"ConvTranspose", "output_padding, output_shape", INTS},
    {"CausalConvWithState", "activation", "none, silu, swish", STRING},
    {"CausalConvWithState", "dilation", INT, .since = 29},
    {"Col2Im", "dilations, pads, strides", INTS},
    {"AveragePool, MaxPool", "ceil_mode", FLAG, .since = 10},
    {"AveragePool", "count_include_pad", FLAG, .since = 7},
    {"AveragePool", "dilations", INTS, .since = 19},
    {"GlobalLpPool, LpPool", "p", INT},
    {"LpPool", "ceil_mode", FLAG, .since = 18},
    {"LpPool", "dilations", INTS, .since = 18},
    {"MaxPool", "dilations", INTS, .since = 10},
    {"MaxPool", "storage_order", FLAG, .since = 8},
    {"LRN", "alpha, beta, bias", FLOAT},
    {"LRN", "size", INT},

    /* ---- Normalisation ---- */
    {"Hardmax, LayerNormalization, LogSoftmax, LpNormalization, RMSNormalization, Softmax", "axis",
     INT},
    {"BatchNormalization, GroupNormalization, InstanceNormalization, LayerNormalization, "
     "RMSNormalization",
     "epsilon", FLOAT},
    {"BatchNormalization", "momentum", FLOAT},
    {"BatchNormalization", "spatial", FLAG, .until = 8},
    {"BatchNormalization", "training_mode", FLAG, .since = 14},
    {"Dropout", "ratio", FLOAT, .until = 11},
    {"Dropout", "seed", INT, .since = 12},
    {"GroupNormalization", "num_groups", INT},
    {"GroupNormalization", "stash_type", TYPE(FLOAT_TYPES), .since = 21},
    {"LayerNormalization, RMSNormalization", "stash_type", TYPE(FLOAT_TYPES)},
    {"LpNormalization", "p", "1, 2", INT},
    {"MeanVarianceNormalization", "axes", INTS},
    {"MeanVarianceNormalization", "epsilon", FLOAT, .since = 29},

    /* ---- Resampling ---- */
    {"Resize, Upsample", "mode", "nearest, linear, cubic", STRING},
    {"Resize", "antialias", FLAG, .since = 18},
    {"Resize", "axes", INTS, .since = 18},
    {"Resize", "coordinate_transformation_mode",
     "half_pixel, half_pixel_symmetric, pytorch_half_pixel, tf_half_pixel_for_nn, align_corners, "
     "asymmetric, tf_crop_and_resize",
     STRING, .since = 11},
    {"Resize", "cubic_coeff_a, extrapolation_value", FLOAT, .since = 11},
    {"Resize", "exclude_outside", FLAG, .since = 11},
    {"Resize", "keep_aspect_ratio_policy", "stretch, not_larger, not_smaller", STRING, .since = 18},
    {"Resize", "nearest_mode", "round_prefer_floor, round_prefer_ceil, floor, ceil", STRING,
     .since = 11},
    {"Upsample", "scales", FLOATS, .until = 8},
    {"GridSample", "align_corners", FLAG},
    {"GridSample", "mode", "bilinear, nearest, bicubic", STRING, .until = 19},
    {"GridSample", "mode", "linear, nearest, cubic", STRING, .since = 20},
    {"GridSample", "padding_mode", "zeros, border, reflection", STRING},

    /* ---- Quantisation ---- */
    {"DequantizeLinear, QuantizeLinear", "axis", INT, .since = 13},
    {"DequantizeLinear, QuantizeLinear", "block_size", INT, .since = 21},
    {"DequantizeLinear", "output_dtype", TYPE("undefined, " FLOAT_TYPES), .since = 23},
    {"QuantizeLinear", "output_dtype", TYPE("undefined, int4, int8, int16, uint4, uint8, uint16"),
     .since = 21},
    {"QuantizeLinear", "precision", TYPE("undefined, int32, " FLOAT_TYPES), .since = 23},
    {"Pack, Unpack", "axis, group_size, radix", INT},
    {"Pack, Unpack", "bits", "1, 2, 3, 4, 5, 6, 7, 8", INT},
    {"Pack", "output_type", TYPE("uint8, uint32")},
    {"DequantizePacked", "format",
     "gguf:q1_0, gguf:q2_0, gguf:q4_0, gguf:q4_1, gguf:q5_0, gguf:q5_1, gguf:q8_0, gguf:q8_1, "
     "gguf:q2_k, gguf:q3_k, gguf:q4_k, gguf:q5_k, gguf:q6_k, gguf:q8_k, gguf:tq2_0, gguf:iq4_nl, "
     "gguf:iq4_xs, gguf:mxfp4",
     STRING},
    {"DequantizePacked", "output_dtype", TYPE(FLOAT_TYPES)},
    {"DequantizePacked", "shape", INTS},

    /* ---- Signals ---- */
    {"DFT", "axis", INT, .until = 19},
    {"DFT", "inverse", FLAG},
    {"DFT, STFT", "onesided", FLAG},
    {"MelWeightMatrix, " WINDOWS, "output_datatype", TYPE(NUMBER_TYPES)},
    {WINDOWS, "periodic", FLAG},
    {"HammingWindow", "alpha, beta", FLOAT, .since = 29},

    /* ---- What exporters leave behind from other opsets. These say nothing: ---- */
    {"", "consumed_inputs", INTS},
    {"Add, Div, Gemm, Mul, Sub", "broadcast", FLAG},
    {"BatchNormalization", "is_test, spatial", "1", INT},
    {"Cast, CastLike", "saturate", FLAG},
    {"Dropout", "is_test", "1", INT},
    {"Dropout", "ratio", FLOAT},
    {CONVOLUTIONS ", " POOLS, "auto_pad", "", STRING},
    /* and these keep their meaning. */
    {"Reshape", "allowzero", FLAG},
    {REDUCTIONS, "noop_with_empty_axes", FLAG},
    {REDUCTIONS ", Squeeze, Unsqueeze", "axes", INTS, .replaces_input = true},
    {"Split", "split", INTS, .replaces_input = true},
    {0},
};
