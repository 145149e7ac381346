/* I/O binding: the arguments of a run, kept by name. */
#include "onnxruntime/layer.h"

/* The names are the model's, and there is room for all of them. */
typedef struct bound {
    const char **names;
    OrtValue **values; /* NULL for an output that each run makes */
    size_t count;
} bound;

struct OrtIoBinding {
    OrtSession *session;
    bound inputs, outputs;
    OrtValue **results; /* for each output, what the last run gave or the caller supplied */
};

static const phasor_port *input_at(const OrtSession *session, size_t index)
{
    const size_t required = phasor_model_input_count(session->model);
    return index < required ? phasor_model_input(session->model, index)
                            : phasor_model_optional_input(session->model, index - required);
}

static bool make_room(bound *list, size_t count)
{
    list->names = calloc(count + 1, sizeof(char *));
    list->values = calloc(count + 1, sizeof(OrtValue *));
    return list->names && list->values;
}

static void replace(OrtValue **place, const OrtValue *value)
{
    OrtValue *old = *place;
    *place = value ? ort_hold(value) : NULL;
    ort_ReleaseValue(old);
}

static size_t put(bound *list, const phasor_port *port, const OrtValue *value)
{
    size_t at = 0;
    while (at < list->count && list->names[at] != port->name)
        at++;
    list->count += at == list->count;
    list->names[at] = port->name;
    replace(&list->values[at], value);
    return at;
}

OrtStatus *ort_CreateIoBinding(OrtSession *session, OrtIoBinding **out)
{
    ORT_REQUIRE(session && out);
    OrtIoBinding *binding = calloc(1, sizeof *binding);
    if (!binding)
        return &ort_no_memory;
    atomic_fetch_add(&session->holders, 1);
    binding->session = session;
    size_t inputs = 0, outputs = phasor_model_output_count(session->model);
    while (input_at(session, inputs))
        inputs++;
    binding->results = calloc(outputs + 1, sizeof(OrtValue *));
    if (!binding->results || !make_room(&binding->inputs, inputs) ||
        !make_room(&binding->outputs, outputs)) {
        ort_ReleaseIoBinding(binding);
        return &ort_no_memory;
    }
    *out = binding;
    return NULL;
}

void ort_ClearBoundInputs(OrtIoBinding *binding)
{
    while (binding && binding->inputs.count)
        replace(&binding->inputs.values[--binding->inputs.count], NULL);
}

void ort_ClearBoundOutputs(OrtIoBinding *binding)
{
    while (binding && binding->outputs.count) {
        replace(&binding->outputs.values[--binding->outputs.count], NULL);
        replace(&binding->results[binding->outputs.count], NULL);
    }
}

void ort_ReleaseIoBinding(OrtIoBinding *binding)
{
    if (!binding)
        return;
    ort_ClearBoundInputs(binding);
    ort_ClearBoundOutputs(binding);
    free(binding->inputs.names);
    free(binding->inputs.values);
    free(binding->outputs.names);
    free(binding->outputs.values);
    free(binding->results);
    ort_ReleaseSession(binding->session);
    free(binding);
}

OrtStatus *ort_BindInput(OrtIoBinding *binding, const char *name, const OrtValue *value)
{
    ORT_REQUIRE(binding && name && value);
    const phasor_port *port;
    for (size_t i = 0; (port = input_at(binding->session, i)); i++)
        if (strcmp(port->name, name) == 0) {
            put(&binding->inputs, port, value);
            return NULL;
        }
    return ort_error(ORT_INVALID_ARGUMENT, "the model has no input '%s'", name);
}

static OrtStatus *bind_output(OrtIoBinding *binding, const char *name, const OrtValue *value)
{
    const phasor_port *port = ort_output_named(binding->session, name);
    if (!port)
        return ort_error(ORT_INVALID_ARGUMENT, "the model has no output '%s'", name);
    replace(&binding->results[put(&binding->outputs, port, value)], value);
    return NULL;
}

OrtStatus *ort_BindOutput(OrtIoBinding *binding, const char *name, const OrtValue *value)
{
    ORT_REQUIRE(binding && name && value);
    return bind_output(binding, name, value);
}

OrtStatus *ort_BindOutputToDevice(OrtIoBinding *binding, const char *name,
                                  const OrtMemoryInfo *memory)
{
    ORT_REQUIRE(binding && name);
    ORT_TRY(ort_require_cpu(memory));
    return bind_output(binding, name, NULL);
}

OrtStatus *ort_RunWithBinding(OrtSession *session, const OrtRunOptions *options,
                              const OrtIoBinding *binding)
{
    ORT_REQUIRE(binding && binding->session == session);
    const bound *inputs = &binding->inputs, *outputs = &binding->outputs;
    for (size_t i = 0; i < outputs->count; i++)
        replace(&binding->results[i], outputs->values[i]);
    return ort_Run(session, options, inputs->names, (const OrtValue *const *)inputs->values,
                   inputs->count, outputs->names, outputs->count, binding->results);
}

/* The names are joined, with no terminators. */
OrtStatus *ort_GetBoundOutputNames(const OrtIoBinding *binding, OrtAllocator *allocator,
                                   char **joined, size_t **lengths, size_t *count)
{
    ORT_REQUIRE(binding && allocator && joined && lengths && count);
    const bound *outputs = &binding->outputs;
    *joined = NULL;
    *lengths = NULL;
    *count = 0;
    if (!outputs->count)
        return NULL;
    size_t total = 0, *sizes = allocator->Alloc(allocator, outputs->count * sizeof *sizes);
    if (!sizes)
        return &ort_no_memory;
    for (size_t i = 0; i < outputs->count; i++)
        total += sizes[i] = strlen(outputs->names[i]);
    char *end = *joined = allocator->Alloc(allocator, total + 1);
    if (!end) {
        allocator->Free(allocator, sizes);
        return &ort_no_memory;
    }
    for (size_t i = 0; i < outputs->count; i++)
        end = ph_append_text(end, outputs->names[i]);
    *lengths = sizes;
    *count = outputs->count;
    return NULL;
}

OrtStatus *ort_GetBoundOutputValues(const OrtIoBinding *binding, OrtAllocator *allocator,
                                    OrtValue ***out, size_t *count)
{
    ORT_REQUIRE(binding && allocator && out && count);
    const bound *outputs = &binding->outputs;
    *out = NULL;
    *count = 0;
    for (size_t i = 0; i < outputs->count; i++)
        if (!binding->results[i])
            return ort_error(ORT_INVALID_ARGUMENT, "output '%s' has no value until a run succeeds",
                             outputs->names[i]);
    if (!outputs->count)
        return NULL;
    *out = allocator->Alloc(allocator, outputs->count * sizeof(OrtValue *));
    if (!*out)
        return &ort_no_memory;
    for (; *count < outputs->count; ++*count)
        (*out)[*count] = ort_hold(binding->results[*count]);
    return NULL;
}
