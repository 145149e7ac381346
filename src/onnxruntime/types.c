/* Descriptions of types and shapes. */
#include "onnxruntime/layer.h"

struct OrtTypeInfo {
    ONNXType kind;
    phasor_type element; /* of a tensor, or of a map's keys */
    OrtTypeInfo *inner;  /* a sequence's items, or a map's values */
    bool has_shape;
    size_t rank;
    int64_t *dims;
    char **dim_names; /* the list or any name may be NULL */
};

static void forget_names(OrtTypeInfo *info)
{
    for (size_t i = 0; info->dim_names && i < info->rank; i++)
        free(info->dim_names[i]);
    free(info->dim_names);
    info->dim_names = NULL;
}

void ort_ReleaseTypeInfo(OrtTypeInfo *info)
{
    if (!info)
        return;
    ort_ReleaseTypeInfo(info->inner);
    forget_names(info);
    free(info->dims);
    free(info);
}

static bool set_dims(OrtTypeInfo *info, const int64_t *dims, size_t rank)
{
    int64_t *copy = rank ? calloc(rank, sizeof *copy) : NULL;
    if (rank && !copy)
        return false;
    if (rank != info->rank)
        forget_names(info);
    free(info->dims);
    info->dims = rank ? memcpy(copy, dims, rank * sizeof *copy) : NULL;
    info->rank = rank;
    info->has_shape = true;
    return true;
}

static bool set_names(OrtTypeInfo *info, const char *const *names)
{
    forget_names(info);
    if (!names || !info->rank)
        return true;
    info->dim_names = calloc(info->rank, sizeof(char *));
    bool is_set = info->dim_names;
    for (size_t i = 0; is_set && i < info->rank; i++)
        is_set = !names[i] || (info->dim_names[i] = strdup(names[i]));
    return is_set;
}

/* The makers below give NULL for want of memory. */

static OrtTypeInfo *tensor_info(phasor_type type, bool has_shape, size_t rank, const int64_t *dims,
                                const char *const *names)
{
    OrtTypeInfo *info = calloc(1, sizeof *info);
    if (!info || (has_shape && !(set_dims(info, dims, rank) && set_names(info, names)))) {
        ort_ReleaseTypeInfo(info);
        return NULL;
    }
    info->kind = ONNX_TYPE_TENSOR;
    info->element = type;
    return info;
}

static OrtTypeInfo *shapeless_info(phasor_type type)
{
    return tensor_info(type, false, 0, NULL, NULL);
}

/* Takes over `inner`. */
static OrtTypeInfo *collection_info(ONNXType kind, phasor_type key, OrtTypeInfo *inner)
{
    OrtTypeInfo *info = inner ? malloc(sizeof *info) : NULL;
    if (info)
        *info = (OrtTypeInfo){.kind = kind, .element = key, .inner = inner};
    else
        ort_ReleaseTypeInfo(inner);
    return info;
}

static OrtTypeInfo *sequence_info(OrtTypeInfo *item)
{
    return collection_info(ONNX_TYPE_SEQUENCE, PHASOR_UNDEFINED, item);
}

static OrtTypeInfo *copy_of(const OrtTypeInfo *info)
{
    return info->inner ? collection_info(info->kind, info->element, copy_of(info->inner))
                       : tensor_info(info->element, info->has_shape, info->rank, info->dims,
                                     (const char *const *)info->dim_names);
}

static OrtTypeInfo *value_info(const OrtValue *value)
{
    const phasor_tensor *tensor = &value->tensor;
    if (value->kind == ONNX_TYPE_TENSOR)
        return tensor_info(tensor->type, true, tensor->rank, tensor->shape, NULL);
    if (value->kind == ONNX_TYPE_MAP)
        return collection_info(ONNX_TYPE_MAP, value->items[0]->tensor.type,
                               shapeless_info(value->items[1]->tensor.type));
    const bool holds_maps = value->count && value->items[0]->kind == ONNX_TYPE_MAP;
    return sequence_info(holds_maps ? value_info(value->items[0]) : shapeless_info(tensor->type));
}

OrtStatus *ort_describe_port(const phasor_port *port, const OrtKeyValuePairs *fixed_dims,
                             OrtTypeInfo **out)
{
    if (port->label_count)
        return ort_unless_made(*out = sequence_info(collection_info(ONNX_TYPE_MAP, PHASOR_INT64,
                                                                    shapeless_info(port->type))));
    OrtTypeInfo *info =
        tensor_info(port->type, port->rank >= 0, (size_t)port->rank, port->shape, port->dim_names);
    for (size_t axis = 0; info && axis < info->rank; axis++) {
        const char *digits = ort_GetKeyValue(fixed_dims, info->dim_names[axis]);
        if (digits) {
            info->dims[axis] = strtoll(digits, NULL, 10);
            *info->dim_names[axis] = '\0';
        }
    }
    return ort_unless_made(*out = port->is_sequence ? sequence_info(info) : info);
}

OrtStatus *ort_GetTypeInfo(const OrtValue *value, OrtTypeInfo **out)
{
    ORT_REQUIRE(value && out);
    return ort_unless_made(*out = value_info(value));
}

OrtStatus *ort_GetTensorTypeAndShape(const OrtValue *value, OrtTensorTypeAndShapeInfo **out)
{
    ORT_REQUIRE(value && value->kind == ONNX_TYPE_TENSOR);
    return ort_GetTypeInfo(value, out);
}

OrtStatus *ort_CreateTensorTypeAndShapeInfo(OrtTensorTypeAndShapeInfo **out)
{
    ORT_REQUIRE(out);
    return ort_unless_made(*out = shapeless_info(PHASOR_FLOAT32));
}

ORT_SETTER(SetTensorElementType, OrtTypeInfo, ONNXTensorElementDataType, element)
ORT_GETTER(GetTensorElementType, OrtTypeInfo, ONNXTensorElementDataType, self->element)
ORT_GETTER(GetMapKeyType, OrtTypeInfo, ONNXTensorElementDataType, self->element)
ORT_GETTER(GetOnnxTypeFromTypeInfo, OrtTypeInfo, ONNXType, self->kind)
ORT_GETTER(GetDimensionsCount, OrtTypeInfo, size_t, self->rank)
ORT_GETTER(CastTypeInfoToTensorInfo, OrtTypeInfo, const OrtTypeInfo *,
           self->kind == ONNX_TYPE_TENSOR ? self : NULL)
ORT_GETTER(CastTypeInfoToSequenceTypeInfo, OrtTypeInfo, const OrtTypeInfo *,
           self->kind == ONNX_TYPE_SEQUENCE ? self : NULL)
ORT_GETTER(CastTypeInfoToMapTypeInfo, OrtTypeInfo, const OrtTypeInfo *,
           self->kind == ONNX_TYPE_MAP ? self : NULL)
ORT_GETTER(CastTypeInfoToOptionalTypeInfo, OrtTypeInfo, const OrtOptionalTypeInfo *, NULL)

bool ort_TensorTypeAndShape_HasShape(const OrtTensorTypeAndShapeInfo *info)
{
    return info && info->has_shape;
}

OrtStatus *ort_SetDimensions(OrtTensorTypeAndShapeInfo *info, const int64_t *dims, size_t rank)
{
    ORT_REQUIRE(info && (dims || !rank));
    return set_dims(info, dims, rank) ? NULL : &ort_no_memory;
}

OrtStatus *ort_SetSymbolicDimensions(OrtTensorTypeAndShapeInfo *info, const char **names,
                                     size_t rank)
{
    ORT_REQUIRE(info && rank == info->rank && (names || !rank));
    return set_names(info, names) ? NULL : &ort_no_memory;
}

OrtStatus *ort_GetDimensions(const OrtTensorTypeAndShapeInfo *info, int64_t *dims, size_t room)
{
    ORT_REQUIRE(info && (dims || !room));
    for (size_t axis = 0; axis < room && axis < info->rank; axis++)
        dims[axis] = info->dims[axis];
    return NULL;
}

OrtStatus *ort_GetSymbolicDimensions(const OrtTensorTypeAndShapeInfo *info, const char **names,
                                     size_t room)
{
    ORT_REQUIRE(info && (names || !room));
    for (size_t axis = 0; axis < room && axis < info->rank; axis++)
        names[axis] = info->dim_names && info->dim_names[axis] ? info->dim_names[axis] : "";
    return NULL;
}

static size_t element_count(const OrtTypeInfo *info)
{
    size_t count = 1;
    for (size_t axis = 0; axis < info->rank; axis++) {
        if (info->dims[axis] < 0)
            return SIZE_MAX;
        count *= (size_t)info->dims[axis];
    }
    return count;
}

ORT_GETTER(GetTensorShapeElementCount, OrtTypeInfo, size_t, element_count(self))

OrtStatus *ort_GetDenotationFromTypeInfo(const OrtTypeInfo *info, const char **text, size_t *length)
{
    ORT_REQUIRE(info && text && length);
    *text = "";
    *length = 0;
    return NULL;
}

OrtStatus *ort_GetSequenceElementType(const OrtSequenceTypeInfo *info, OrtTypeInfo **out)
{
    ORT_REQUIRE(info && info->inner && out);
    return ort_unless_made(*out = copy_of(info->inner));
}

OrtStatus *ort_GetMapValueType(const OrtMapTypeInfo *info, OrtTypeInfo **out)
{
    return ort_GetSequenceElementType(info, out);
}

void ort_ReleaseTensorTypeAndShapeInfo(OrtTensorTypeAndShapeInfo *info)
{
    ort_ReleaseTypeInfo(info);
}

void ort_ReleaseSequenceTypeInfo(OrtSequenceTypeInfo *info)
{
    ort_ReleaseTypeInfo(info);
}

void ort_ReleaseMapTypeInfo(OrtMapTypeInfo *info)
{
    ort_ReleaseTypeInfo(info);
}
