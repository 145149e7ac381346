/* ONNX Runtime with its default optimisations. */
#include <onnxruntime_c_api.h>

#include "engine.h"

static const OrtApi *ort;
static OrtEnv *environment;
static OrtSession *session;

typedef struct port_list {
    size_t count;
    char **names;
    OrtValue **values;
} port_list;

static port_list inputs, outputs;

static bool ok(const OrtStatus *status)
{
    return !status || fail("%s", ort->GetErrorMessage(status));
}

static bool start(const char *path)
{
    void *library;
    __typeof__(OrtGetApiBase) *get_api_base;
    TRY(open_library(path, &library) && find_function(library, "OrtGetApiBase", &get_api_base));
    ort = get_api_base()->GetApi(ORT_API_VERSION);
    if (!ort)
        return fail("the library is older than its header");
    TRY(ok(ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "bench", &environment)));
    return ok(ort->DisableTelemetryEvents(environment));
}

static bool list_ports(arena *memory, __typeof__(ort->SessionGetInputCount) get_count,
                       __typeof__(ort->SessionGetInputName) get_name, port_list *ports)
{
    OrtAllocator *allocator;
    TRY(ok(ort->GetAllocatorWithDefaultOptions(&allocator)) &&
        ok(get_count(session, &ports->count)));
    ports->names = ARENA_NEW(memory, char *, ports->count);
    ports->values = ARENA_NEW(memory, OrtValue *, ports->count);
    for (size_t i = 0; i < ports->count; i++)
        TRY(ok(get_name(session, i, allocator, &ports->names[i])));
    return true;
}

static bool load(const workload *work)
{
    OrtSessionOptions *options;
    OrtMemoryInfo *cpu;
    TRY(ok(ort->CreateSessionOptions(&options)));
    TRY(ok(ort->SetIntraOpNumThreads(options, work->options.threads)));
    TRY(ok(ort->SetInterOpNumThreads(options, 1)));
    TRY(ok(ort->CreateSession(environment, work->model_path, options, &session)));
    TRY(list_ports(work->memory, ort->SessionGetInputCount, ort->SessionGetInputName, &inputs));
    TRY(list_ports(work->memory, ort->SessionGetOutputCount, ort->SessionGetOutputName, &outputs));
    if (inputs.count != work->input_count)
        return fail("the model takes %zu inputs", inputs.count);
    TRY(ok(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &cpu)));
    for (size_t i = 0; i < inputs.count; i++) {
        const phasor_tensor *x = &work->inputs[i];
        TRY(ok(ort->CreateTensorWithDataAsOrtValue(
            cpu, (void *)x->data, phasor_tensor_count(x) * phasor_type_size(x->type), x->shape,
            x->rank, (ONNXTensorElementDataType)x->type, &inputs.values[i])));
    }
    return true;
}

/* The first run allocates the outputs and later ones reuse them, which is its fastest way. */
static bool run(void)
{
    return ok(ort->Run(session, NULL, (const char *const *)inputs.names,
                       (const OrtValue *const *)inputs.values, inputs.count,
                       (const char *const *)outputs.names, outputs.count, outputs.values));
}

const engine onnxruntime_engine = {"onnxruntime", start, load, run};
