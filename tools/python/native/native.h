/* phasor_onnx._native: the C interface, object for object. The package's Python side gives each
 * session and stream one caller at a time. Functions here fail as Python's do, with an exception.
 */
#ifndef PHASOR_PYTHON_NATIVE_H
#define PHASOR_PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030a0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL phasor_numpy_api
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>
#include <phasor/phasor.h>

typedef struct model_object {
    PyObject base;
    phasor_model *model;
    PyObject *inputs, *outputs; /* dicts in graph order, from names to the addresses of ports */
} model_object;

typedef struct session_object {
    PyObject base;
    phasor_session *session;
    model_object *model;
    PyObject *bound; /* a list that keeps the bound arrays alive */
} session_object;

extern PyType_Spec model_spec, session_spec, stream_spec;

/* Lets other threads run meanwhile. */
#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *waiting = PyEval_SaveThread();                                              \
        statement;                                                                                 \
        PyEval_RestoreThread(waiting);                                                             \
    } while (0)

/* module.c */

/* Raises and frees a status, if there is one. */
bool succeeded(phasor_status *status);
/* Text from a model, which need not be UTF-8. */
PyObject *text_object(const char *text);
/* Takes over `item`, which may be NULL after a failure. So does the list, by becoming NULL. */
void append(PyObject **list, PyObject *item);
/* The strings of a tuple, ending in NULL. Free the array with PyMem_Free. */
const char **strings_of(PyObject *tuple);
/* The end of every object's deallocation. */
void free_object(PyObject *self);

/* arrays.c */

/* An array that `tensor` then describes: `value` itself unless its layout needs a copy. What has no
 * type of its own, as a list has none, is converted to `type`. */
PyObject *as_tensor(PyObject *value, phasor_type type, phasor_tensor *tensor);
/* The same, but converted to `type` from another floating-point type. */
PyObject *as_tensor_of(PyObject *value, phasor_type type, phasor_tensor *tensor);
/* Uninitialised if the tensor's data is NULL, and otherwise a copy. */
PyObject *new_array(const phasor_tensor *tensor);

#endif
