#define IMPORTS_NUMPY
#include "native.h"

#include <phasor/opencl.h>

PyObject *text_object(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

bool succeeded(phasor_status *status)
{
    if (!status)
        return true;
    PyObject *errors = PyImport_ImportModule("phasor_onnx._errors");
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "raise_status", "iN", phasor_status_code(status),
                                       text_object(phasor_status_message(status))));
    Py_XDECREF(errors);
    phasor_status_free(status);
    return false;
}

void append(PyObject **list, PyObject *item)
{
    if (*list && (!item || PyList_Append(*list, item) < 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

const char **strings_of(PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **strings = PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (!strings)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &strings[i])) {
            PyMem_Free(strings);
            return NULL;
        }
    return strings;
}

void free_object(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *has_opencl_device(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    const phasor_opencl_device *first;
    phasor_status *status;
    WITHOUT_GIL(status = phasor_opencl_get_device(0, &first));
    bool has_one = !status;
    phasor_status_free(status);
    return PyBool_FromLong(has_one);
}

static PyMethodDef functions[] = {{"has_opencl_device", has_opencl_device, METH_NOARGS, NULL}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "phasor_onnx._native", .m_size = -1,
                                 .m_methods = functions};

static bool add_type(PyObject *module, PyType_Spec *spec)
{
    PyObject *type = PyType_FromSpec(spec);
    bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}

PyMODINIT_FUNC PyInit__native(void)
{
    import_array();
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_type(module, &model_spec) && add_type(module, &session_spec) &&
                    add_type(module, &stream_spec) &&
                    PyModule_AddStringConstant(module, "version", phasor_version()) == 0))
        Py_CLEAR(module);
    return module;
}
