#include "graph/type.h"

#include <math.h>

#include "base/half.h"
#include "base/util.h"

/* Indexed by ONNX's number. A size of 0 marks a type that we refuse. */
static const struct {
    const char *name;
    size_t size;
} types[] = {
    {"undefined", 0},      {"float32", 4},      {"uint8", 1},          {"int8", 1},
    {"uint16", 2},         {"int16", 2},        {"int32", 4},          {"int64", 8},
    {"string", 0},         {"bool", 1},         {"float16", 2},        {"float64", 8},
    {"uint32", 4},         {"uint64", 8},       {"complex64", 0},      {"complex128", 0},
    {"bfloat16", 2},       {"float8e4m3fn", 0}, {"float8e4m3fnuz", 0}, {"float8e5m2", 0},
    {"float8e5m2fnuz", 0}, {"uint4", 1},        {"int4", 1},           {"float4e2m1", 0},
    {"float8e8m0", 0},     {"uint2", 0},        {"int2", 0},           {"float6e2m3", 0},
    {"float6e3m2", 0},
};

const char *ph_onnx_type_name(int64_t onnx_type)
{
    return (uint64_t)onnx_type < PH_COUNT(types) ? types[onnx_type].name : "unknown";
}

bool ph_onnx_type_supported(int64_t onnx_type)
{
    return (uint64_t)onnx_type < PH_COUNT(types) && types[onnx_type].size;
}

const char *phasor_type_name(phasor_type type)
{
    return ph_onnx_type_name(type);
}

size_t phasor_type_size(phasor_type type)
{
    return (size_t)type < PH_COUNT(types) ? types[type].size : 0;
}

size_t phasor_tensor_count(const phasor_tensor *tensor)
{
    size_t count = 1;
    for (size_t i = 0; i < tensor->rank; i++)
        count = ph_saturated_size(ph_size_mul(count, tensor->shape[i]));
    return count;
}

int64_t ph_saturate_int(double value)
{
    if (isnan(value))
        return 0;
    if (value >= 0x1p63)
        return INT64_MAX;
    return value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

static double load_float(phasor_type type, const void *data, int64_t index)
{
    switch (type) {
    case PHASOR_FLOAT32:
        return ((const float *)data)[index];
    case PHASOR_FLOAT16:
        return ph_float16_to_float(((const uint16_t *)data)[index]);
    case PHASOR_BFLOAT16:
        return ph_bfloat16_to_float(((const uint16_t *)data)[index]);
    default:
        return ((const double *)data)[index];
    }
}

int64_t ph_load_int(phasor_type type, const void *data, int64_t index)
{
    switch (type) {
    case PHASOR_BOOL:
        return ((const uint8_t *)data)[index] != 0;
    case PHASOR_UINT4:
    case PHASOR_UINT8:
        return ((const uint8_t *)data)[index];
    case PHASOR_INT4:
    case PHASOR_INT8:
        return (int64_t)((const int8_t *)data)[index];
    case PHASOR_UINT16:
        return ((const uint16_t *)data)[index];
    case PHASOR_INT16:
        return ((const int16_t *)data)[index];
    case PHASOR_UINT32:
        return ((const uint32_t *)data)[index];
    case PHASOR_INT32:
        return ((const int32_t *)data)[index];
    case PHASOR_UINT64:
    case PHASOR_INT64:
        return ((const int64_t *)data)[index];
    default:
        return ph_saturate_int(load_float(type, data, index));
    }
}

double ph_load_double(phasor_type type, const void *data, int64_t index)
{
    if (ph_type_in(type, PH_FLOATS))
        return load_float(type, data, index);
    if (type == PHASOR_UINT64)
        return (double)((const uint64_t *)data)[index];
    return (double)ph_load_int(type, data, index);
}

static void store_float(phasor_type type, void *data, int64_t index, double value)
{
    if (type == PHASOR_FLOAT32)
        ((float *)data)[index] = (float)value;
    else if (type == PHASOR_FLOAT16)
        ((uint16_t *)data)[index] = ph_float16_from_double(value);
    else if (type == PHASOR_BFLOAT16)
        ((uint16_t *)data)[index] = ph_bfloat16_from_double(value);
    else
        ((double *)data)[index] = value;
}

void ph_store_int(phasor_type type, void *data, int64_t index, int64_t value)
{
    size_t size = phasor_type_size(type);
    if (type == PHASOR_FLOAT32)
        ((float *)data)[index] = (float)value; /* through double, it would round twice */
    else if (ph_type_in(type, PH_FLOATS))
        store_float(type, data, index, (double)value);
    else if (size == 1)
        ((uint8_t *)data)[index] = type == PHASOR_BOOL ? value != 0 : (uint8_t)value;
    else if (size == 2)
        ((uint16_t *)data)[index] = (uint16_t)value;
    else if (size == 4)
        ((uint32_t *)data)[index] = (uint32_t)value;
    else
        ((int64_t *)data)[index] = value;
}

void ph_store_double(phasor_type type, void *data, int64_t index, double value)
{
    if (ph_type_in(type, PH_FLOATS))
        store_float(type, data, index, value);
    else if (type == PHASOR_BOOL)
        ((uint8_t *)data)[index] = value != 0;
    else if (type == PHASOR_UINT64 && value >= 0x1p63)
        ((uint64_t *)data)[index] = value >= 0x1p64 ? UINT64_MAX : (uint64_t)value;
    else
        ph_store_int(type, data, index, ph_saturate_int(value));
}
