#include "native.h"

#include <phasor/stream.h>

enum { MOST_RANK = 32 };

typedef struct stream_object {
    PyObject base;
    phasor_stream *stream;
    PyObject *session;
} stream_object;

static phasor_stream *stream_of(PyObject *self)
{
    return ((stream_object *)self)->stream;
}

/* `state` has each link's output and then its input. */
static bool create(stream_object *self, phasor_stream_options options, PyObject *state,
                   PyObject *outputs)
{
    options.link_count = (size_t)PyTuple_Size(state) / 2;
    const char **ends = strings_of(state), **names = ends ? strings_of(outputs) : NULL;
    phasor_stream_link *links = PyMem_Calloc(options.link_count + 1, sizeof *links);
    if (!links)
        PyErr_NoMemory();
    bool is_made = names && links;
    if (is_made) {
        for (size_t i = 0; i < options.link_count; i++)
            links[i] = (phasor_stream_link){ends[2 * i], ends[2 * i + 1]};
        options.links = links;
        options.outputs = names[0] ? names : NULL;
        phasor_session *session = ((session_object *)self->session)->session;
        phasor_status *status;
        WITHOUT_GIL(status = phasor_stream_create(session, &options, &self->stream));
        is_made = succeeded(status);
    }
    PyMem_Free(links);
    PyMem_Free(names);
    PyMem_Free(ends);
    return is_made;
}

static PyObject *new_stream(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"session", "channels", "chunk", "context",  "delay", "stft",
                            "state",   "outputs",  "join",  "separate", NULL};
    phasor_stream_options options = PHASOR_STREAM_OPTIONS_INIT;
    PyObject *session, *state, *outputs;
    int join, separate;
    if (!PyArg_ParseTupleAndKeywords(
            arguments, keywords, "OLLLL(LLz)O!O!pp", names, &session, &options.channels,
            &options.chunk, &options.context, &options.delay, &options.stft_size, &options.stft_hop,
            &options.stft_window, &PyTuple_Type, &state, &PyTuple_Type, &outputs, &join, &separate))
        return NULL;
    options.join = join;
    options.separate = separate;
    PyObject *self = PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    ((stream_object *)self)->session = Py_NewRef(session);
    if (!create((stream_object *)self, options, state, outputs))
        Py_CLEAR(self);
    return self;
}

static void free_stream(PyObject *self)
{
    phasor_stream_free(stream_of(self));
    Py_DECREF(((stream_object *)self)->session);
    free_object(self);
}

static PyObject *pull_all(phasor_stream *stream)
{
    PyObject *arrays = PyList_New(0);
    const phasor_stream_output_info *output;
    for (size_t i = 0; arrays && (output = phasor_stream_output(stream, i)); i++) {
        size_t rows = phasor_stream_ready(stream, i);
        int64_t shape[1 + MOST_RANK] = {(int64_t)rows};
        for (size_t axis = 0; axis < output->rank; axis++)
            shape[1 + axis] = output->shape[axis];
        PyObject *array = new_array(&(phasor_tensor){output->type, 1 + output->rank, shape, NULL});
        if (array)
            phasor_stream_pull(stream, i, PyArray_DATA((PyArrayObject *)array), rows);
        append(&arrays, array);
    }
    return arrays;
}

static bool holds_frames(const phasor_tensor *frames, int64_t channels)
{
    if (frames->rank == 2 ? frames->shape[1] == channels : frames->rank == 1 && channels == 1)
        return true;
    PyErr_Format(PyExc_ValueError, "the stream takes an array of shape [frames, %lld]%s",
                 (long long)channels, channels == 1 ? " or [frames]" : "");
    return false;
}

/* Takes the number of an input, and its frames. */
static PyObject *push(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    phasor_stream *stream = stream_of(self);
    const size_t index = count == 2 ? PyLong_AsSize_t(arguments[0]) : SIZE_MAX;
    const phasor_stream_input_info *input = phasor_stream_input(stream, index);
    if (!input)
        return PyErr_Format(PyExc_ValueError, "the stream has no such input");
    phasor_tensor frames;
    PyObject *array = as_tensor_of(arguments[1], input->type, &frames);
    bool is_pushed = array && holds_frames(&frames, input->channels);
    if (is_pushed) {
        phasor_status *status;
        WITHOUT_GIL(
            status = phasor_stream_push_input(stream, index, frames.data, (size_t)frames.shape[0]));
        is_pushed = succeeded(status);
    }
    Py_XDECREF(array);
    return is_pushed ? Py_NewRef(Py_None) : NULL;
}

static PyObject *pull(PyObject *self, PyObject *unused)
{
    (void)unused;
    return pull_all(stream_of(self));
}

static PyObject *flush(PyObject *self, PyObject *unused)
{
    (void)unused;
    phasor_status *status;
    WITHOUT_GIL(status = phasor_stream_flush(stream_of(self)));
    return succeeded(status) ? pull_all(stream_of(self)) : NULL;
}

static PyObject *reset(PyObject *self, PyObject *unused)
{
    (void)unused;
    phasor_stream_reset(stream_of(self));
    Py_RETURN_NONE;
}

static PyObject *save(PyObject *self, PyObject *unused)
{
    (void)unused;
    size_t size;
    if (!succeeded(phasor_stream_save(stream_of(self), NULL, 0, &size)))
        return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (bytes &&
        !succeeded(phasor_stream_save(stream_of(self), PyBytes_AsString(bytes), size, &size)))
        Py_CLEAR(bytes);
    return bytes;
}

static PyObject *restore(PyObject *self, PyObject *state)
{
    char *bytes;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(state, &bytes, &size) < 0 ||
        !succeeded(phasor_stream_restore(stream_of(self), bytes, (size_t)size)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *inspect(PyObject *self, PyObject *unused)
{
    (void)unused;
    const phasor_stream_info *info = phasor_stream_inspect(stream_of(self));
    PyObject *links = PyList_New(0);
    for (size_t i = 0; links && i < info->link_count; i++)
        append(&links, Py_BuildValue("NN", text_object(info->links[i].output),
                                     text_object(info->links[i].input)));
    PyObject *inputs = PyList_New(0), *outputs = PyList_New(0);
    const phasor_stream_input_info *input;
    const phasor_stream_output_info *output;
    for (size_t i = 0; inputs && (input = phasor_stream_input(stream_of(self), i)); i++)
        append(&inputs, Py_BuildValue("NLLL", text_object(input->name), (long long)input->channels,
                                      (long long)input->rate.count, (long long)input->rate.per));
    for (size_t i = 0; outputs && (output = phasor_stream_output(stream_of(self), i)); i++)
        append(&outputs,
               Py_BuildValue("NLLLn", text_object(output->name), (long long)output->rate.count,
                             (long long)output->rate.per, (long long)output->lookahead,
                             (Py_ssize_t)output->state_size));
    return Py_BuildValue("LLNNNN", (long long)info->step, (long long)info->latency,
                         PyBool_FromLong(info->is_exact), links, inputs, outputs);
}

static PyMethodDef methods[] = {{"push", (PyCFunction)(void (*)(void))push, METH_FASTCALL, NULL},
                                {"pull", pull, METH_NOARGS, NULL},
                                {"flush", flush, METH_NOARGS, NULL},
                                {"reset", reset, METH_NOARGS, NULL},
                                {"save", save, METH_NOARGS, NULL},
                                {"restore", restore, METH_O, NULL},
                                {"inspect", inspect, METH_NOARGS, NULL},
                                {0}};

PyType_Spec stream_spec = {
    "phasor_onnx._native.Stream", sizeof(stream_object), 0, Py_TPFLAGS_DEFAULT,
    (PyType_Slot[]){
        {Py_tp_new, new_stream}, {Py_tp_dealloc, free_stream}, {Py_tp_methods, methods}, {0}}};
