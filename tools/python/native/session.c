#include "native.h"

static PyObject *new_session(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    PyObject *model;
    if (!PyArg_ParseTuple(arguments, "O", &model))
        return NULL;
    PyObject *object = PyType_GenericAlloc(type, 0);
    session_object *self = (session_object *)object;
    if (!object)
        return NULL;
    self->model = (model_object *)Py_NewRef(model);
    self->bound = PyList_New(0);
    if (!self->bound || !succeeded(phasor_session_create(self->model->model, &self->session)))
        Py_CLEAR(object);
    return object;
}

static void free_session(PyObject *object)
{
    session_object *self = (session_object *)object;
    phasor_session_free(self->session);
    Py_XDECREF(self->bound);
    Py_DECREF((PyObject *)self->model);
    free_object(object);
}

/* For a name that the model lacks, the library words the error. */
static const phasor_port *find_port(const session_object *self, PyObject *ports, PyObject *name)
{
    PyObject *address = PyDict_GetItemWithError(ports, name);
    const char *text;
    if (address)
        return PyLong_AsVoidPtr(address);
    if (!PyErr_Occurred() && PyArg_Parse(name, "s", &text))
        succeeded(ports == self->model->inputs
                      ? phasor_session_set_input(self->session, text, NULL)
                      : phasor_session_get_output(self->session, text, &(phasor_tensor){0}));
    return NULL;
}

static bool hold(session_object *self, PyObject *value, phasor_type type, phasor_tensor *tensor)
{
    PyObject *array = as_tensor(value, type, tensor);
    bool is_held = array && PyList_Append(self->bound, array) == 0;
    Py_XDECREF(array);
    return is_held;
}

static bool bind_sequence(session_object *self, const phasor_port *port, PyObject *value)
{
    PyObject *items = PySequence_Tuple(value);
    if (!items)
        return false;
    size_t count = (size_t)PyTuple_Size(items);
    phasor_tensor *tensors = PyMem_Calloc(count + 1, sizeof *tensors);
    if (!tensors)
        PyErr_NoMemory();
    bool is_bound = tensors != NULL;
    for (size_t i = 0; is_bound && i < count; i++)
        is_bound = hold(self, PyTuple_GetItem(items, (Py_ssize_t)i), port->type, &tensors[i]);
    is_bound = is_bound && succeeded(phasor_session_set_input_sequence(self->session, port->name,
                                                                       tensors, count));
    PyMem_Free(tensors);
    Py_DECREF(items);
    return is_bound;
}

static bool bind_input(session_object *self, PyObject *name, PyObject *value)
{
    const phasor_port *port = find_port(self, self->model->inputs, name);
    phasor_tensor tensor;
    if (!port || port->is_sequence)
        return port && bind_sequence(self, port, value);
    return hold(self, value, port->type, &tensor) &&
           succeeded(phasor_session_set_input(self->session, port->name, &tensor));
}

static bool bind_inputs(session_object *self, PyObject *mapping)
{
    /* A copy, since converting a value may run code that changes the caller's. */
    PyObject *feeds = PyDict_New(), *name, *value;
    bool is_bound = feeds && PyDict_Update(feeds, mapping) == 0;
    for (Py_ssize_t at = 0; is_bound && PyDict_Next(feeds, &at, &name, &value);)
        is_bound = bind_input(self, name, value);
    Py_XDECREF(feeds);
    return is_bound;
}

/* So that no call sees another's inputs, and none is kept alive. */
static void unbind_inputs(session_object *self)
{
    PyObject *address;
    for (Py_ssize_t at = 0; PyDict_Next(self->model->inputs, &at, NULL, &address);) {
        const phasor_port *port = PyLong_AsVoidPtr(address);
        phasor_status_free(phasor_session_set_input(self->session, port->name, NULL));
    }
    PyList_SetSlice(self->bound, 0, PY_SSIZE_T_MAX, NULL);
}

static PyObject *output_value(const session_object *self, const phasor_port *port)
{
    phasor_tensor tensor;
    const phasor_tensor *items;
    size_t count;
    phasor_status *status = phasor_session_get_output(self->session, port->name, &tensor);
    if (!status)
        return new_array(&tensor);
    /* A model need not declare that an output is a sequence. */
    phasor_status_free(status);
    if (!succeeded(phasor_session_get_output_sequence(self->session, port->name, &items, &count)))
        return NULL;
    PyObject *arrays = PyList_New(0);
    for (size_t i = 0; arrays && i < count; i++)
        append(&arrays, new_array(&items[i]));
    return arrays;
}

static PyObject *output_values(const session_object *self, PyObject *names)
{
    PyObject *values = PyList_New(0);
    for (Py_ssize_t i = 0; values && i < PyTuple_Size(names); i++) {
        const phasor_port *port = find_port(self, self->model->outputs, PyTuple_GetItem(names, i));
        append(&values, port ? output_value(self, port) : NULL);
    }
    return values;
}

static PyObject *run(PyObject *object, PyObject *arguments)
{
    session_object *self = (session_object *)object;
    PyObject *names, *feeds, *values = NULL;
    double timeout;
    if (!PyArg_ParseTuple(arguments, "O!Od", &PyTuple_Type, &names, &feeds, &timeout))
        return NULL;
    if (bind_inputs(self, feeds)) {
        phasor_status *status;
        phasor_session_set_timeout(self->session, timeout);
        WITHOUT_GIL(status = phasor_session_run(self->session));
        values = succeeded(status) ? output_values(self, names) : NULL;
    }
    unbind_inputs(self);
    return values;
}

static PyObject *bind(PyObject *self, PyObject *feeds)
{
    return bind_inputs((session_object *)self, feeds) ? Py_NewRef(Py_None) : NULL;
}

/* Of the inputs that are bound. Gives the outputs, and whether they are the last. */
static PyObject *run_piece(PyObject *object, PyObject *arguments)
{
    session_object *self = (session_object *)object;
    PyObject *names;
    double timeout;
    if (!PyArg_ParseTuple(arguments, "O!d", &PyTuple_Type, &names, &timeout))
        return NULL;
    phasor_status *status;
    bool is_last;
    phasor_session_set_timeout(self->session, timeout);
    WITHOUT_GIL(status = phasor_session_run_piece(self->session, &is_last));
    return succeeded(status)
               ? Py_BuildValue("NN", output_values(self, names), PyBool_FromLong(is_last))
               : NULL;
}

static PyObject *piece_axis(PyObject *self, PyObject *name)
{
    const char *text;
    return PyArg_Parse(name, "s", &text) ? PyLong_FromLong(phasor_session_piece_axis(
                                               ((session_object *)self)->session, text, NULL))
                                         : NULL;
}

static PyObject *unbind(PyObject *self, PyObject *unused)
{
    (void)unused;
    unbind_inputs((session_object *)self);
    Py_RETURN_NONE;
}

static PyObject *cancel(PyObject *self, PyObject *unused)
{
    (void)unused;
    phasor_session_cancel(((session_object *)self)->session);
    Py_RETURN_NONE;
}

static PyObject *withdraw_cancel(PyObject *self, PyObject *unused)
{
    (void)unused;
    phasor_session_withdraw_cancel(((session_object *)self)->session);
    Py_RETURN_NONE;
}

static PyObject *memory(PyObject *self, PyObject *unused)
{
    (void)unused;
    return PyLong_FromSize_t(phasor_session_memory(((session_object *)self)->session));
}

static PyMethodDef methods[] = {{"run", run, METH_VARARGS, NULL},
                                {"bind", bind, METH_O, NULL},
                                {"cancel", cancel, METH_NOARGS, NULL},
                                {"withdraw_cancel", withdraw_cancel, METH_NOARGS, NULL},
                                {"memory", memory, METH_NOARGS, NULL},
                                {"run_piece", run_piece, METH_VARARGS, NULL},
                                {"piece_axis", piece_axis, METH_O, NULL},
                                {"unbind", unbind, METH_NOARGS, NULL},
                                {0}};

PyType_Spec session_spec = {
    "phasor_onnx._native.Session", sizeof(session_object), 0, Py_TPFLAGS_DEFAULT,
    (PyType_Slot[]){
        {Py_tp_new, new_session}, {Py_tp_dealloc, free_session}, {Py_tp_methods, methods}, {0}}};
