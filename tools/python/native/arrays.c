/* Between NumPy's arrays and tensors. */
#include "native.h"

_Static_assert(sizeof(npy_intp) == sizeof(int64_t), "an array's shape serves as a tensor's");

/* Copying more than this is worth letting other threads run. */
enum { LONG_COPY_BYTES = 1 << 16 };

static const struct {
    phasor_type type;
    int number;
} types[] = {
    {PHASOR_FLOAT32, NPY_FLOAT32}, {PHASOR_INT64, NPY_INT64},      {PHASOR_FLOAT64, NPY_FLOAT64},
    {PHASOR_INT32, NPY_INT32},     {PHASOR_BOOL, NPY_BOOL},        {PHASOR_FLOAT16, NPY_FLOAT16},
    {PHASOR_INT16, NPY_INT16},     {PHASOR_INT8, NPY_INT8},        {PHASOR_UINT8, NPY_UINT8},
    {PHASOR_UINT16, NPY_UINT16},   {PHASOR_UINT32, NPY_UINT32},    {PHASOR_UINT64, NPY_UINT64},
    {PHASOR_INT64, NPY_LONGLONG},  {PHASOR_UINT64, NPY_ULONGLONG},
};

enum { TYPE_COUNT = sizeof types / sizeof *types };

/* NumPy has none of these. The package ml_dtypes does, under the same names. */
static const phasor_type added_types[] = {PHASOR_BFLOAT16, PHASOR_INT4, PHASOR_UINT4};

static PyArray_Descr *added_dtype(phasor_type type)
{
    PyArray_Descr *dtype = NULL;
    PyObject *module = PyImport_ImportModule("ml_dtypes");
    PyObject *scalar = module ? PyObject_GetAttrString(module, phasor_type_name(type)) : NULL;
    if (scalar)
        PyArray_DescrConverter(scalar, &dtype);
    Py_XDECREF(scalar);
    Py_XDECREF(module);
    return dtype;
}

static PyArray_Descr *dtype_of(phasor_type type)
{
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if (types[i].type == type)
            return PyArray_DescrFromType(types[i].number);
    return added_dtype(type);
}

static phasor_type type_of(PyArrayObject *array)
{
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if (types[i].number == PyArray_TYPE(array))
            return types[i].type;
    PyObject *name = PyObject_Str((PyObject *)PyArray_DESCR(array));
    phasor_type type = PHASOR_UNDEFINED;
    for (size_t i = 0; name && i < sizeof added_types / sizeof *added_types; i++)
        if (PyUnicode_CompareWithASCIIString(name, phasor_type_name(added_types[i])) == 0)
            type = added_types[i];
    if (name && type == PHASOR_UNDEFINED)
        PyErr_Format(PyExc_TypeError, "an array of %U cannot be a tensor", name);
    Py_XDECREF(name);
    return type;
}

/* `dtype` is taken over, and NULL keeps the value's own. */
static PyObject *describe(PyObject *value, PyArray_Descr *dtype, phasor_tensor *tensor)
{
    const int layout = NPY_ARRAY_IN_ARRAY | NPY_ARRAY_NOTSWAPPED | NPY_ARRAY_FORCECAST;
    PyObject *object = !dtype && PyArray_Check(value) && PyArray_ISCARRAY_RO((PyArrayObject *)value)
                           ? Py_NewRef(value)
                           : PyArray_CheckFromAny(value, dtype, 0, 0, layout, NULL);
    if (!object)
        return NULL;
    PyArrayObject *array = (PyArrayObject *)object;
    *tensor = (phasor_tensor){type_of(array), (size_t)PyArray_NDIM(array),
                              (const int64_t *)PyArray_DIMS(array), PyArray_DATA(array)};
    if (tensor->type == PHASOR_UNDEFINED)
        Py_CLEAR(object);
    return object;
}

static PyObject *converted(PyObject *value, phasor_type type, phasor_tensor *tensor)
{
    PyArray_Descr *dtype = dtype_of(type);
    return dtype ? describe(value, dtype, tensor) : NULL;
}

PyObject *as_tensor(PyObject *value, phasor_type type, phasor_tensor *tensor)
{
    bool has_type = PyArray_Check(value) || PyObject_HasAttrString(value, "__array__");
    return has_type || type == PHASOR_UNDEFINED ? describe(value, NULL, tensor)
                                                : converted(value, type, tensor);
}

static bool is_real(phasor_type type)
{
    return type == PHASOR_FLOAT32 || type == PHASOR_FLOAT64 || type == PHASOR_FLOAT16 ||
           type == PHASOR_BFLOAT16;
}

PyObject *as_tensor_of(PyObject *value, phasor_type type, phasor_tensor *tensor)
{
    PyObject *array = as_tensor(value, type, tensor), *result = NULL;
    if (!array || tensor->type == type)
        return array;
    if (is_real(tensor->type) && is_real(type))
        result = converted(array, type, tensor);
    else
        PyErr_Format(PyExc_TypeError, "the array is %s, but %s is needed; convert and scale it",
                     phasor_type_name(tensor->type), phasor_type_name(type));
    Py_DECREF(array);
    return result;
}

PyObject *new_array(const phasor_tensor *tensor)
{
    PyArray_Descr *dtype = dtype_of(tensor->type);
    PyObject *array =
        dtype ? PyArray_Empty((int)tensor->rank, (const npy_intp *)tensor->shape, dtype, 0) : NULL;
    if (!array || !tensor->data)
        return array;
    void *elements = PyArray_DATA((PyArrayObject *)array);
    size_t bytes = phasor_tensor_count(tensor) * phasor_type_size(tensor->type);
    if (bytes > LONG_COPY_BYTES)
        WITHOUT_GIL(memcpy(elements, tensor->data, bytes));
    else
        memcpy(elements, tensor->data, bytes);
    return array;
}
