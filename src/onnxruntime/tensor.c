/* Values, and those that are tensors. */
#include "onnxruntime/layer.h"

/* Elements of four bits are packed in this interface, and take a byte each in Phasor's. */
static OrtStatus *check_type(phasor_type type)
{
    if (phasor_type_size(type) && type != PHASOR_INT4 && type != PHASOR_UINT4)
        return NULL;
    return ort_error(ORT_NOT_IMPLEMENTED,
                     "Phasor does not offer tensors of type %d, only those of bool and of real "
                     "numbers with whole bytes",
                     (int)type);
}

static OrtStatus *measure(const phasor_tensor *tensor, size_t *bytes)
{
    ORT_REQUIRE(tensor->type != PHASOR_UNDEFINED && (tensor->shape || !tensor->rank));
    ORT_TRY(check_type(tensor->type));
    *bytes = phasor_type_size(tensor->type);
    for (size_t axis = 0; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] < 0)
            return ort_error(ORT_INVALID_ARGUMENT, "axis %zu of the shape is negative", axis);
        if (__builtin_mul_overflow(*bytes, tensor->shape[axis], bytes))
            return ort_error(ORT_INVALID_ARGUMENT, "the shape has too many elements");
    }
    return NULL;
}

OrtStatus *ort_new_tensor(const phasor_tensor *tensor, bool in_place, OrtValue **out)
{
    ORT_TRY(check_type(tensor->type));
    const size_t bytes = in_place ? 0 : ort_bytes_of(tensor);
    OrtValue *value = malloc(sizeof *value + tensor->rank * sizeof(int64_t) +
                             (in_place ? 0 : ORT_ALIGNMENT + bytes));
    if (!value)
        return &ort_no_memory;
    *value = (OrtValue){.holders = 1, .kind = ONNX_TYPE_TENSOR, .tensor = *tensor};
    int64_t *shape = (int64_t *)(value + 1);
    for (size_t axis = 0; axis < tensor->rank; axis++)
        shape[axis] = tensor->shape[axis];
    value->tensor.shape = shape;
    if (!in_place) {
        char *elements = (char *)(shape + tensor->rank);
        elements += -(uintptr_t)elements % ORT_ALIGNMENT;
        value->tensor.data = bytes ? memcpy(elements, tensor->data, bytes) : elements;
    }
    *out = value;
    return NULL;
}

OrtValue *ort_hold(const OrtValue *value)
{
    OrtValue *shared = (OrtValue *)value;
    atomic_fetch_add(&shared->holders, 1);
    return shared;
}

void ort_ReleaseValue(OrtValue *value)
{
    if (!value || atomic_fetch_sub(&value->holders, 1) > 1)
        return;
    for (size_t i = 0; i < value->count; i++)
        ort_ReleaseValue(value->items[i]);
    if (value->allocator && value->memory)
        value->allocator->Free(value->allocator, value->memory);
    free(value);
}

static OrtStatus *wrap(const phasor_tensor *tensor, size_t size, OrtAllocator *owner,
                       OrtValue **out)
{
    size_t bytes = 0;
    ORT_TRY(measure(tensor, &bytes));
    ORT_REQUIRE((tensor->data || !bytes) && out);
    if (size < bytes)
        return ort_error(ORT_INVALID_ARGUMENT, "the shape takes %zu bytes, but the data has %zu",
                         bytes, size);
    ORT_TRY(ort_new_tensor(tensor, true, out));
    (*out)->allocator = owner;
    (*out)->memory = (void *)tensor->data;
    return NULL;
}

OrtStatus *ort_CreateTensorWithDataAsOrtValue(const OrtMemoryInfo *memory, void *data, size_t size,
                                              const int64_t *shape, size_t rank,
                                              ONNXTensorElementDataType type, OrtValue **out)
{
    ORT_TRY(ort_require_cpu(memory));
    return wrap(&(phasor_tensor){type, rank, shape, data}, size, NULL, out);
}

OrtStatus *ort_CreateTensorWithDataAndDeleterAsOrtValue(OrtAllocator *deleter, void *data,
                                                        size_t size, const int64_t *shape,
                                                        size_t rank, ONNXTensorElementDataType type,
                                                        OrtValue **out)
{
    ORT_REQUIRE(deleter);
    return wrap(&(phasor_tensor){type, rank, shape, data}, size, deleter, out);
}

OrtStatus *ort_CreateTensorAsOrtValue(OrtAllocator *allocator, const int64_t *shape, size_t rank,
                                      ONNXTensorElementDataType type, OrtValue **out)
{
    size_t bytes = 0;
    void *data = NULL;
    ORT_TRY(measure(&(phasor_tensor){type, rank, shape, NULL}, &bytes));
    ORT_TRY(ort_AllocatorAlloc(allocator, bytes, &data));
    OrtStatus *status = wrap(&(phasor_tensor){type, rank, shape, data}, bytes, allocator, out);
    if (status && data)
        allocator->Free(allocator, data);
    return status;
}

ORT_GETTER(GetValueType, OrtValue, ONNXType, self->kind)
ORT_GETTER(IsTensor, OrtValue, int, self->kind == ONNX_TYPE_TENSOR)
ORT_GETTER(IsSparseTensor, OrtValue, int, 0)
ORT_GETTER(HasValue, OrtValue, int, 1)
ORT_GETTER(GetTensorMemoryInfo, OrtValue, const OrtMemoryInfo *, &ort_cpu_memory)

static bool is_tensor(const OrtValue *value)
{
    return value && value->kind == ONNX_TYPE_TENSOR;
}

OrtStatus *ort_GetTensorData(const OrtValue *value, const void **out)
{
    ORT_REQUIRE(is_tensor(value) && out);
    *out = value->tensor.data;
    return NULL;
}

OrtStatus *ort_GetTensorMutableData(OrtValue *value, void **out)
{
    ORT_REQUIRE(is_tensor(value) && out);
    *out = (void *)value->tensor.data;
    return NULL;
}

OrtStatus *ort_GetTensorSizeInBytes(const OrtValue *value, size_t *out)
{
    ORT_REQUIRE(is_tensor(value) && out);
    *out = ort_bytes_of(&value->tensor);
    return NULL;
}

OrtStatus *ort_GetTensorElementTypeAndShapeDataReference(const OrtValue *value,
                                                         ONNXTensorElementDataType *type,
                                                         const int64_t **shape, size_t *rank)
{
    ORT_REQUIRE(is_tensor(value) && type && shape && rank);
    *type = value->tensor.type;
    *rank = value->tensor.rank;
    *shape = *rank ? value->tensor.shape : NULL;
    return NULL;
}

OrtStatus *ort_TensorAt(OrtValue *value, const int64_t *position, size_t rank, void **out)
{
    ORT_REQUIRE(is_tensor(value) && rank == value->tensor.rank && (position || !rank) && out);
    const int64_t *shape = value->tensor.shape;
    size_t offset = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        ORT_REQUIRE(position[axis] >= 0 && position[axis] < shape[axis]);
        offset = offset * (size_t)shape[axis] + (size_t)position[axis];
    }
    *out = (char *)value->tensor.data + offset * phasor_type_size(value->tensor.type);
    return NULL;
}
