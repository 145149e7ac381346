#include "native.h"

#include <phasor/inspect.h>

typedef const phasor_port *port_fn(const phasor_model *model, size_t index);

static bool index_ports(PyObject *names, const phasor_model *model, port_fn *port_at)
{
    const phasor_port *port;
    bool added = names != NULL;
    for (size_t i = 0; added && (port = port_at(model, i)); i++) {
        PyObject *entry =
            Py_BuildValue("{NN}", text_object(port->name), PyLong_FromVoidPtr((void *)port));
        added = entry && PyDict_Update(names, entry) == 0;
        Py_XDECREF(entry);
    }
    return added;
}

static bool load(model_object *self, const char *source, Py_ssize_t size, bool is_path,
                 const phasor_options *options)
{
    phasor_status *status;
    WITHOUT_GIL(status =
                    is_path ? phasor_model_load(source, options, &self->model)
                            : phasor_model_load_bytes(source, (size_t)size, options, &self->model));
    return succeeded(status) &&
           index_ports(self->inputs = PyDict_New(), self->model, phasor_model_input) &&
           index_ports(self->inputs, self->model, phasor_model_optional_input) &&
           index_ports(self->outputs = PyDict_New(), self->model, phasor_model_output);
}

static PyObject *new_model(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {
        "source", "is_path",    "folder",        "flags",    "threads",           "isa",
        "seed",   "max_memory", "extra_outputs", "provider", "disabled_rewrites", NULL};
    phasor_options options = PHASOR_OPTIONS_INIT;
    const char *source;
    Py_ssize_t size, max_memory;
    int is_path;
    unsigned long long seed;
    PyObject *extra;
    if (!PyArg_ParseTupleAndKeywords(
            arguments, keywords, "y#pyIizKnO!ss", names, &source, &size, &is_path,
            &options.external_data_dir, &options.flags, &options.threads, &options.isa, &seed,
            &max_memory, &PyTuple_Type, &extra, &options.provider, &options.disabled_rewrites))
        return NULL;
    const char **extra_outputs = strings_of(extra);
    options.seed = seed;
    options.max_memory = (size_t)max_memory;
    options.extra_outputs = extra_outputs;
    if (!*options.external_data_dir)
        options.external_data_dir = NULL;
    PyObject *self = extra_outputs ? PyType_GenericAlloc(type, 0) : NULL;
    if (self && !load((model_object *)self, source, size, is_path, &options))
        Py_CLEAR(self);
    PyMem_Free(extra_outputs);
    return self;
}

static void free_model(PyObject *object)
{
    model_object *self = (model_object *)object;
    phasor_model_free(self->model);
    Py_XDECREF(self->inputs);
    Py_XDECREF(self->outputs);
    free_object(object);
}

static PyObject *describe_port(const phasor_port *port)
{
    PyObject *shape = PyList_New(0);
    for (int axis = 0; shape && axis < port->rank; axis++)
        append(&shape, port->shape[axis] >= 0   ? PyLong_FromLongLong(port->shape[axis])
                       : *port->dim_names[axis] ? text_object(port->dim_names[axis])
                                                : Py_NewRef(Py_None));
    PyObject *labels = PyList_New(0);
    for (size_t i = 0; labels && i < port->label_count; i++)
        append(&labels, PyLong_FromLongLong(port->labels[i]));
    return Py_BuildValue("NsNNN", text_object(port->name), phasor_type_name(port->type),
                         PyBool_FromLong(port->is_sequence), shape, labels);
}

static PyObject *get_ports(PyObject *self, void *list)
{
    port_fn *port_at = *(port_fn **)list;
    PyObject *ports = PyList_New(0);
    const phasor_port *port;
    for (size_t i = 0; ports && (port = port_at(((model_object *)self)->model, i)); i++)
        append(&ports, describe_port(port));
    return ports;
}

static PyObject *inspect(PyObject *self, PyObject *unused)
{
    (void)unused;
    const phasor_model_info *info = phasor_model_inspect(((model_object *)self)->model);
    PyObject *metadata = PyList_New(0), *warnings = PyList_New(0);
    for (size_t i = 0; metadata && i < info->metadata_count; i++)
        append(&metadata, Py_BuildValue("NN", text_object(info->metadata[i].key),
                                        text_object(info->metadata[i].value)));
    for (size_t i = 0; metadata && warnings && i < info->warning_count; i++)
        append(&warnings, text_object(info->warnings[i]));
    return Py_BuildValue("NNN(NNNNL)", metadata, warnings, text_object(info->producer_name),
                         text_object(info->domain), text_object(info->description),
                         text_object(info->graph_name), text_object(info->graph_description),
                         (long long)info->version);
}

static port_fn *port_lists[] = {phasor_model_input, phasor_model_optional_input,
                                phasor_model_output};

static PyGetSetDef properties[] = {{"inputs", get_ports, .closure = &port_lists[0]},
                                   {"optional_inputs", get_ports, .closure = &port_lists[1]},
                                   {"outputs", get_ports, .closure = &port_lists[2]},
                                   {0}};

static PyMethodDef methods[] = {{"inspect", inspect, METH_NOARGS, NULL}, {0}};

PyType_Spec model_spec = {"phasor_onnx._native.Model", sizeof(model_object), 0, Py_TPFLAGS_DEFAULT,
                          (PyType_Slot[]){{Py_tp_new, new_model},
                                          {Py_tp_dealloc, free_model},
                                          {Py_tp_getset, properties},
                                          {Py_tp_methods, methods},
                                          {0}}};
