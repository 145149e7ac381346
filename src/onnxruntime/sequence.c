/* Values that hold others: sequences and maps. */
#include "onnxruntime/layer.h"

OrtStatus *ort_new_collection(ONNXType kind, size_t count, OrtValue **out)
{
    OrtValue *value = *out = calloc(1, sizeof *value + count * sizeof(OrtValue *));
    if (!value)
        return &ort_no_memory;
    *value =
        (OrtValue){.holders = 1, .kind = kind, .items = (OrtValue **)(value + 1), .count = count};
    return NULL;
}

static bool is_like(const OrtValue *item, const OrtValue *first)
{
    return item && item->kind != ONNX_TYPE_SEQUENCE && item->kind == first->kind &&
           item->tensor.type == first->tensor.type;
}

static bool make_a_map(const OrtValue *keys, const OrtValue *values)
{
    return keys && values && keys->kind == ONNX_TYPE_TENSOR && values->kind == ONNX_TYPE_TENSOR &&
           phasor_tensor_count(&keys->tensor) == phasor_tensor_count(&values->tensor);
}

OrtStatus *ort_CreateValue(const OrtValue *const *items, size_t count, ONNXType kind,
                           OrtValue **out)
{
    ORT_REQUIRE(items && count && out);
    ORT_REQUIRE(kind == ONNX_TYPE_SEQUENCE ||
                (kind == ONNX_TYPE_MAP && count == 2 && make_a_map(items[0], items[1])));
    for (size_t i = 0; kind == ONNX_TYPE_SEQUENCE && i < count; i++)
        ORT_REQUIRE(is_like(items[i], items[0]));
    ORT_TRY(ort_new_collection(kind, count, out));
    (*out)->tensor.type = items[0]->tensor.type;
    for (size_t i = 0; i < count; i++)
        (*out)->items[i] = ort_hold(items[i]);
    return NULL;
}

OrtStatus *ort_GetValueCount(const OrtValue *value, size_t *out)
{
    ORT_REQUIRE(value && value->kind != ONNX_TYPE_TENSOR && out);
    *out = value->count;
    return NULL;
}

/* A tensor is copied, since the caller may write to it. */
OrtStatus *ort_GetValue(const OrtValue *value, int index, OrtAllocator *allocator, OrtValue **out)
{
    ORT_REQUIRE(value && index >= 0 && (size_t)index < value->count && out);
    const OrtValue *item = value->items[index];
    if (item->kind == ONNX_TYPE_MAP) {
        *out = ort_hold(item);
        return NULL;
    }
    const phasor_tensor *tensor = &item->tensor;
    ORT_TRY(ort_CreateTensorAsOrtValue(allocator, tensor->shape, tensor->rank, tensor->type, out));
    if (ort_bytes_of(tensor))
        memcpy((*out)->memory, tensor->data, ort_bytes_of(tensor));
    return NULL;
}

static int compare_labels(const void *first, const void *second)
{
    const int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

/* A map lists its keys in order, which a model's labels need not be in. */
static OrtStatus *fill_map(OrtValue *map, const OrtValue *keys, const int64_t *labels,
                           const float *scores)
{
    const int64_t *sorted = keys->tensor.data;
    const size_t count = phasor_tensor_count(&keys->tensor);
    map->items[0] = ort_hold(keys);
    ORT_TRY(ort_new_tensor(&(phasor_tensor){PHASOR_FLOAT32, 1, keys->tensor.shape, scores}, false,
                           &map->items[1]));
    float *values = (float *)map->items[1]->tensor.data;
    for (size_t i = 0; i < count; i++) {
        const int64_t *key = bsearch(&labels[i], sorted, count, sizeof *sorted, compare_labels);
        values[key - sorted] = scores[i];
    }
    return NULL;
}

OrtStatus *ort_new_maps(const phasor_port *port, const phasor_tensor *scores, OrtValue **out)
{
    const size_t count = port->label_count, rows = phasor_tensor_count(scores) / count;
    const int64_t extent = (int64_t)count;
    OrtValue *keys = NULL;
    ORT_TRY(ort_new_tensor(&(phasor_tensor){PHASOR_INT64, 1, &extent, port->labels}, false, &keys));
    qsort((void *)keys->tensor.data, count, sizeof(int64_t), compare_labels);
    OrtStatus *status = ort_new_collection(ONNX_TYPE_SEQUENCE, rows, out);
    for (size_t row = 0; !status && row < rows; row++) {
        OrtValue **map = &(*out)->items[row];
        status = ort_new_collection(ONNX_TYPE_MAP, 2, map);
        if (!status)
            status = fill_map(*map, keys, port->labels, (const float *)scores->data + row * count);
    }
    ort_ReleaseValue(keys);
    return status;
}
