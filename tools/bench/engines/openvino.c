/* OpenVINO in float32, told the inputs' shapes, which is its fastest way. */
#include <openvino/c/openvino.h>

#include "engine.h"

#define FUNCTIONS(X)                                                                               \
    X(get_last_err_msg)                                                                            \
    X(core_create)                                                                                 \
    X(core_read_model)                                                                             \
    X(core_compile_model)                                                                          \
    X(shape_to_partial_shape)                                                                      \
    X(model_reshape_by_port_indexes)                                                               \
    X(compiled_model_create_infer_request)                                                         \
    X(tensor_create_from_host_ptr)                                                                 \
    X(infer_request_set_input_tensor_by_index)                                                     \
    X(infer_request_infer)

#define DECLARE(name) __typeof__(ov_##name) *(name);
static struct {
    FUNCTIONS(DECLARE)
} ov;

static ov_core_t *core;
static ov_infer_request_t *request;

static bool ok(ov_status_e status)
{
    return status == OK || fail("%s", ov.get_last_err_msg());
}

static bool start(const char *path)
{
    void *library;
    TRY(open_library(path, &library));
#define FIND(name) TRY(find_function(library, "ov_" #name, &ov.name));
    FUNCTIONS(FIND)
    return ok(ov.core_create(&core));
}

static ov_shape_t shape_of(const phasor_tensor *x)
{
    return (ov_shape_t){(int64_t)x->rank, (int64_t *)x->shape};
}

static bool fix_shapes(const workload *work, ov_model_t *model)
{
    size_t *indices = ARENA_NEW(work->memory, size_t, work->input_count), count = 0;
    ov_partial_shape_t *shapes = ARENA_NEW(work->memory, ov_partial_shape_t, work->input_count);
    for (size_t i = 0; i < work->input_count; i++) {
        if (work->inputs[i].rank == 0)
            continue;
        TRY(ok(ov.shape_to_partial_shape(shape_of(&work->inputs[i]), &shapes[count])));
        indices[count++] = i;
    }
    return ok(ov.model_reshape_by_port_indexes(model, indices, shapes, count));
}

static bool load(const workload *work)
{
    static const ov_element_type_e types[PHASOR_BFLOAT16 + 1] = {
        [PHASOR_FLOAT32] = F32, [PHASOR_FLOAT64] = F64, [PHASOR_FLOAT16] = F16,
        [PHASOR_INT8] = I8,     [PHASOR_INT16] = I16,   [PHASOR_INT32] = I32,
        [PHASOR_INT64] = I64,   [PHASOR_UINT8] = U8};
    ov_model_t *model;
    ov_compiled_model_t *compiled;
    TRY(ok(ov.core_read_model(core, work->model_path, NULL, &model)) && fix_shapes(work, model));
    TRY(ok(ov.core_compile_model(core, model, "CPU", 6, &compiled, "PERFORMANCE_HINT", "LATENCY",
                                 "INFERENCE_PRECISION_HINT", "f32", "INFERENCE_NUM_THREADS",
                                 arena_format(work->memory, "%d", work->options.threads))));
    TRY(ok(ov.compiled_model_create_infer_request(compiled, &request)));
    for (size_t i = 0; i < work->input_count; i++) {
        const phasor_tensor *x = &work->inputs[i];
        ov_tensor_t *tensor;
        TRY(ok(
            ov.tensor_create_from_host_ptr(types[x->type], shape_of(x), (void *)x->data, &tensor)));
        TRY(ok(ov.infer_request_set_input_tensor_by_index(request, i, tensor)));
    }
    return true;
}

static bool run(void)
{
    return ok(ov.infer_request_infer(request));
}

const engine openvino_engine = {"openvino", start, load, run};
