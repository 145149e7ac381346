/* tract, told the inputs' shapes or else pulsed, on one thread. Its wheel has a C interface but no
 * header, so the functions are declared here as its Python binding calls them. */
#include <inttypes.h>

#include "engine.h"

typedef void *handle;

#define FUNCTIONS(X)                                                                               \
    X(const char *, get_last_error, void)                                                          \
    X(int, onnx_create, handle *)                                                                  \
    X(int, onnx_load, handle, const char *, handle *)                                              \
    X(int, inference_fact_parse, handle, const char *, handle *)                                   \
    X(int, inference_model_set_input_fact, handle, size_t, handle)                                 \
    X(int, inference_model_set_output_fact, handle, size_t, handle)                                \
    X(int, inference_model_output_count, handle, size_t *)                                         \
    X(int, inference_model_into_model, handle *, handle *)                                         \
    X(int, model_transform, handle, const char *)                                                  \
    X(int, model_into_runnable, handle *, handle *)                                                \
    X(int, runnable_spawn_state, handle, handle *)                                                 \
    X(int, state_run, handle, handle *, handle *)                                                  \
    X(int, tensor_from_bytes, int, size_t, const int64_t *, const void *, handle *)                \
    X(int, tensor_destroy, handle *)

#define DECLARE(result, name, ...) result (*(name))(__VA_ARGS__);
static struct {
    FUNCTIONS(DECLARE)
} tract;

static handle onnx, state, *inputs, *outputs;
static size_t output_count;

static bool ok(int status)
{
    return status == 0 || fail("%s", tract.get_last_error());
}

static bool start(const char *path)
{
    void *library;
    TRY(open_library(path, &library));
#define FIND(result, name, ...) TRY(find_function(library, "tract_" #name, &tract.name));
    FUNCTIONS(FIND)
    return ok(tract.onnx_create(&onnx));
}

static bool set_input(const workload *work, handle model, size_t index)
{
    const phasor_tensor *x = &work->inputs[index];
    bool is_float = is_float_type(x->type);
    int size = (int)phasor_type_size(x->type), type = (is_float ? 0x30 : 0x20) + size;
    const char *text = arena_format(work->memory, "%c%d", is_float ? 'f' : 'i', 8 * size);
    for (size_t d = x->rank; d-- > 0;)
        text = work->chunk && (int)d == work->time_axes[index]
                   ? arena_format(work->memory, "S,%s", text)
                   : arena_format(work->memory, "%" PRId64 ",%s", x->shape[d], text);
    handle fact;
    TRY(ok(tract.inference_fact_parse(model, text, &fact)));
    TRY(ok(tract.inference_model_set_input_fact(model, index, fact)));
    return ok(tract.tensor_from_bytes(type, x->rank, x->shape, x->data, &inputs[index]));
}

static bool load(const workload *work)
{
    handle model, typed, runnable;
    TRY(ok(tract.onnx_load(onnx, work->model_path, &model)));
    TRY(ok(tract.inference_model_output_count(model, &output_count)));
    inputs = ARENA_NEW(work->memory, handle, work->input_count);
    outputs = ARENA_NEW(work->memory, handle, output_count);
    for (size_t i = 0; i < work->input_count; i++)
        TRY(set_input(work, model, i));
    for (size_t i = 0; i < output_count; i++)
        TRY(ok(tract.inference_model_set_output_fact(model, i, NULL)));
    TRY(ok(tract.inference_model_into_model(&model, &typed)));
    if (work->chunk)
        TRY(ok(
            tract.model_transform(typed, arena_format(work->memory,
                                                      "{\"name\": \"pulse\", \"pulse\": \"%" PRId64
                                                      "\", \"symbol\": \"S\"}",
                                                      work->chunk))));
    TRY(ok(tract.model_into_runnable(&typed, &runnable)));
    return ok(tract.runnable_spawn_state(runnable, &state));
}

static bool run(void)
{
    TRY(ok(tract.state_run(state, inputs, outputs)));
    for (size_t i = 0; i < output_count; i++)
        TRY(ok(tract.tensor_destroy(&outputs[i])));
    return true;
}

const engine tract_engine = {"tract", start, load, run};
