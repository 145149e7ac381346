/* What ONNX Runtime's quantiser writes. */
#include "link/rules/spelling.h"

#define LSTM "DynamicQuantizeLSTM"
#define POOLS "NhwcMaxPool, QLinearAveragePool"

const ph_attribute_rule ph_quantized_attribute_rules[] = {
    {"DequantizeLinear, QLinearConcat, QLinearSoftmax, QuantizeLinear", "axis", INT},
    {"QGemm, QLinearLeakyRelu", "alpha", FLOAT},
    {"QGemm", "transA, transB", INT},
    {"QLinearSoftmax", "opset", INT},

    {"GatherBlockQuantized, MatMulNBits", "bits", "2, 4, 8", INT},
    {"GatherBlockQuantized, MatMulNBits", "block_size", INT},
    {"GatherBlockQuantized", "gather_axis, quantize_axis", INT},
    {"MatMulNBits", "K, N", INT},
    /* The least accuracy that will do, which float always has. */
    {"MatMulNBits", "accuracy_level", INT},
    {"MatMulNBits", "weight_prepacked", "0", INT},

    {LSTM, "activation_alpha, activation_beta", FLOATS},
    {LSTM, "activations", GATE_FUNCTIONS, STRINGS},
    {LSTM, "clip", FLOAT},
    {LSTM, "direction", "forward, reverse, bidirectional", STRING},
    {LSTM, "hidden_size", INT},
    {LSTM, "input_forget", FLAG},

    {"QLinearConv, " POOLS, "auto_pad", PADDINGS, STRING},
    {"QLinearConv, " POOLS, "kernel_shape, pads, strides", INTS},
    {"NhwcMaxPool, QLinearConv", "dilations", INTS},
    {"QLinearAveragePool, QLinearConv, QLinearGlobalAveragePool", "channels_last", FLAG},
    {"QLinearConv", "group", INT},
    {POOLS, "ceil_mode", FLAG},
    {"QLinearAveragePool", "count_include_pad", FLAG},
    {0},
};
