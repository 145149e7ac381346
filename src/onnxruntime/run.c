/* One run: it borrows a session, binds the caller's values, and hands the results over. */
#include "onnxruntime/layer.h"

/* A shorter output is quicker to copy than the session's next one is to allocate. */
enum { LEAST_TAKEN_BYTES = 4096, USUAL_OUTPUT_COUNT = 64 };

typedef struct call {
    const char *const *input_names;
    const OrtValue *const *inputs;
    size_t input_count;
    const char *const *output_names;
    OrtValue **outputs; /* those that are not NULL are the caller's to be written */
    size_t output_count;
} call;

static OrtStatus *borrow(OrtSession *session, ort_runner **out)
{
    ph_mutex_lock(&session->lock);
    ort_runner *runner = *out = session->idle;
    if (runner)
        session->idle = runner->next;
    ph_mutex_unlock(&session->lock);
    if (runner)
        return NULL;
    runner = malloc(sizeof *runner);
    if (!runner)
        return &ort_no_memory;
    OrtStatus *status = ort_status_of(phasor_session_create(session->model, &runner->session));
    if (status)
        free(runner);
    else
        *out = runner;
    return status;
}

static void give_back(OrtSession *session, ort_runner *runner)
{
    ph_mutex_lock(&session->lock);
    runner->next = session->idle;
    session->idle = runner;
    ph_mutex_unlock(&session->lock);
}

/* ---- Terminating ---- */

static OrtStatus *set_terminate(OrtRunOptions *options, bool terminates)
{
    ORT_REQUIRE(options);
    ph_mutex_lock(&options->lock);
    options->terminates = terminates;
    for (ort_runner *runner = options->running; terminates && runner; runner = runner->next)
        phasor_session_cancel(runner->session);
    ph_mutex_unlock(&options->lock);
    return NULL;
}

OrtStatus *ort_RunOptionsSetTerminate(OrtRunOptions *options)
{
    return set_terminate(options, true);
}

OrtStatus *ort_RunOptionsUnsetTerminate(OrtRunOptions *options)
{
    return set_terminate(options, false);
}

static OrtStatus *run_under(OrtRunOptions *options, ort_runner *runner)
{
    if (!options)
        return ort_status_of(phasor_session_run(runner->session));
    ph_mutex_lock(&options->lock);
    if (options->terminates)
        phasor_session_cancel(runner->session);
    runner->next = options->running;
    options->running = runner;
    ph_mutex_unlock(&options->lock);

    phasor_status *status = phasor_session_run(runner->session);

    ph_mutex_lock(&options->lock);
    ort_runner **link = &options->running;
    while (*link != runner)
        link = &(*link)->next;
    *link = runner->next;
    ph_mutex_unlock(&options->lock);
    phasor_session_withdraw_cancel(runner->session);
    return ort_status_of(status);
}

/* ---- Binding ---- */

static OrtStatus *bind_input(phasor_session *session, const char *name, const OrtValue *value)
{
    if (value->kind == ONNX_TYPE_TENSOR)
        return ort_status_of(phasor_session_set_input(session, name, &value->tensor));
    if (value->kind == ONNX_TYPE_MAP || (value->count && value->items[0]->kind == ONNX_TYPE_MAP))
        return ort_error(ORT_INVALID_ARGUMENT, "input '%s' holds a map, which no model takes",
                         name);
    phasor_tensor *items = calloc(value->count + 1, sizeof *items);
    if (!items)
        return &ort_no_memory;
    for (size_t i = 0; i < value->count; i++)
        items[i] = value->items[i]->tensor;
    phasor_status *status = phasor_session_set_input_sequence(session, name, items, value->count);
    free(items);
    return ort_status_of(status);
}

static OrtStatus *bind_values(phasor_session *session, const call *c)
{
    for (size_t i = 0; i < c->input_count; i++)
        ORT_TRY(bind_input(session, c->input_names[i], c->inputs[i]));
    for (size_t i = 0; i < c->output_count; i++) {
        const OrtValue *given = c->outputs[i];
        if (given && given->kind == ONNX_TYPE_TENSOR)
            ORT_TRY(ort_status_of(phasor_session_set_output_buffer(session, c->output_names[i],
                                                                   (void *)given->tensor.data,
                                                                   ort_bytes_of(&given->tensor))));
        else if (given)
            return ort_error(ORT_NOT_IMPLEMENTED, "only a tensor can be given for output '%s'",
                             c->output_names[i]);
    }
    return NULL;
}

/* So that no later run sees this caller's memory. */
static void unbind_values(phasor_session *session, const call *c)
{
    for (size_t i = 0; i < c->input_count; i++)
        phasor_status_free(phasor_session_set_input(session, c->input_names[i], NULL));
    for (size_t i = 0; i < c->output_count; i++)
        if (c->outputs[i])
            phasor_status_free(
                phasor_session_set_output_buffer(session, c->output_names[i], NULL, 0));
}

/* ---- Results ---- */

static OrtStatus *check_given(const char *name, const phasor_tensor *given,
                              const phasor_tensor *made)
{
    bool is_same = given->type == made->type && given->rank == made->rank;
    for (size_t axis = 0; is_same && axis < made->rank; axis++)
        is_same = given->shape[axis] == made->shape[axis];
    if (!is_same)
        return ort_error(ORT_INVALID_ARGUMENT,
                         "the tensor given for output '%s' differs from it in type or shape", name);
    /* Of two tensors for one output, the run has written the last. */
    if (given->data != made->data && ort_bytes_of(made))
        memmove((void *)given->data, made->data, ort_bytes_of(made));
    return NULL;
}

static OrtStatus *take_tensor(phasor_session *session, const char *name, phasor_tensor tensor,
                              OrtValue **out)
{
    size_t size;
    ORT_TRY(ort_new_tensor(&tensor, true, out));
    (*out)->allocator = &ort_default_allocator;
    ORT_TRY(
        ort_status_of(phasor_session_take_output(session, name, &tensor, &(*out)->memory, &size)));
    (*out)->tensor.data = tensor.data;
    return NULL;
}

static OrtStatus *copy_sequence(const OrtSession *owner, phasor_session *session, const char *name,
                                OrtValue **out)
{
    const phasor_tensor *items;
    size_t count;
    ORT_TRY(ort_status_of(phasor_session_get_output_sequence(session, name, &items, &count)));
    ORT_TRY(ort_new_collection(ONNX_TYPE_SEQUENCE, count, out));
    (*out)->tensor.type = count ? items[0].type : ort_output_named(owner, name)->type;
    for (size_t i = 0; i < count; i++)
        ORT_TRY(ort_new_tensor(&items[i], false, &(*out)->items[i]));
    return NULL;
}

/* After a failure too, what `*out` holds is the caller's to release. */
static OrtStatus *fetch(const OrtSession *owner, phasor_session *session, const char *name,
                        const OrtValue *given, OrtValue **out)
{
    phasor_tensor tensor;
    phasor_status *status = phasor_session_get_output(session, name, &tensor);
    if (given)
        return status ? ort_status_of(status) : check_given(name, &given->tensor, &tensor);
    if (status) {
        /* A model need not declare that an output is a sequence. */
        phasor_status_free(status);
        return copy_sequence(owner, session, name, out);
    }
    const phasor_port *port = owner->gives_maps ? ort_output_named(owner, name) : NULL;
    if (port && port->label_count)
        return ort_new_maps(port, &tensor, out);
    return ort_bytes_of(&tensor) < LEAST_TAKEN_BYTES ? ort_new_tensor(&tensor, false, out)
                                                     : take_tensor(session, name, tensor, out);
}

static OrtStatus *run(OrtSession *session, const OrtRunOptions *options, const call *c,
                      OrtValue **made)
{
    ort_runner *runner;
    ORT_TRY(borrow(session, &runner));
    OrtStatus *status = bind_values(runner->session, c);
    if (!status)
        status = run_under((OrtRunOptions *)options, runner);
    for (size_t i = 0; !status && i < c->output_count; i++)
        status = fetch(session, runner->session, c->output_names[i], c->outputs[i], &made[i]);
    unbind_values(runner->session, c);
    give_back(session, runner);
    return status;
}

OrtStatus *ort_Run(OrtSession *session, const OrtRunOptions *options,
                   const char *const *input_names, const OrtValue *const *inputs,
                   size_t input_count, const char *const *output_names, size_t output_count,
                   OrtValue **outputs)
{
    ORT_REQUIRE(session && (!input_count || (input_names && inputs)));
    ORT_REQUIRE(output_count && output_names && outputs);
    for (size_t i = 0; i < input_count; i++)
        ORT_REQUIRE(input_names[i] && inputs[i]);
    for (size_t i = 0; i < output_count; i++)
        ORT_REQUIRE(output_names[i]);

    /* A failure leaves the caller's list as it was. */
    OrtValue *usual[USUAL_OUTPUT_COUNT];
    OrtValue **made = output_count > USUAL_OUTPUT_COUNT
                          ? calloc(output_count, sizeof(OrtValue *))
                          : memset(usual, 0, output_count * sizeof(OrtValue *));
    if (!made)
        return &ort_no_memory;
    const call c = {input_names, inputs, input_count, output_names, outputs, output_count};
    OrtStatus *status = run(session, options, &c, made);
    for (size_t i = 0; i < output_count; i++)
        if (status)
            ort_ReleaseValue(made[i]);
        else if (made[i])
            outputs[i] = made[i];
    if (output_count > USUAL_OUTPUT_COUNT)
        free(made);
    return status;
}
