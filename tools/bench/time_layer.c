/* What ONNX Runtime's interface adds to a run: a tiny model through it, and through Phasor's. */
#include <math.h>
#include <phasor/builder.h>
#include <stdio.h>

#include "base/system.h"
#include "onnxruntime/layer.h"

enum { PORTS = 4, LENGTH = 128, RUNS = 20000, TURNS = 25 };

static const char *const input_names[PORTS] = {"mix", "conv_cache", "tra_cache", "inter_cache"};
static const char *const output_names[PORTS] = {"enh", "conv_out", "tra_out", "inter_out"};
static float samples[LENGTH];
static const phasor_tensor tensor = {PHASOR_FLOAT32, 1, (const int64_t[]){LENGTH}, samples};

static void must(OrtStatus *status)
{
    if (status) {
        fprintf(stderr, "%s\n", ort_GetErrorMessage(status));
        exit(1);
    }
}

static OrtSession *negations(size_t ports)
{
    phasor_builder *b = phasor_builder_create("negations", 20);
    for (size_t i = 0; i < ports; i++) {
        phasor_value *x = phasor_add_input(b, input_names[i], PHASOR_FLOAT32, "[n]");
        phasor_add_output(b, output_names[i], PHASOR_FLOAT32, "[n]", PHASOR_NODE(b, "Neg", x));
    }
    const void *bytes;
    size_t size;
    OrtEnv *env;
    OrtSession *session;
    must(ort_status_of(phasor_builder_bytes(b, &bytes, &size)));
    must(ort_CreateEnv(ORT_LOGGING_LEVEL_WARNING, "", &env));
    must(ort_CreateSessionFromArray(env, bytes, size, NULL, &session));
    ort_ReleaseEnv(env);
    phasor_builder_free(b);
    return session;
}

/* With the inputs bound once, which is the least that a program can do. */
static double time_directly(phasor_session *session, size_t ports)
{
    for (size_t i = 0; i < ports; i++)
        must(ort_status_of(phasor_session_set_input(session, input_names[i], &tensor)));
    const double start = ph_now();
    for (int run = 0; run < RUNS; run++)
        must(ort_status_of(phasor_session_run(session)));
    return (ph_now() - start) / RUNS;
}

/* With the values made and released for each run, as clients do. */
static double time_through_layer(OrtSession *session, const OrtRunOptions *options, size_t ports)
{
    const double start = ph_now();
    for (int run = 0; run < RUNS; run++) {
        OrtValue *inputs[PORTS] = {0}, *outputs[PORTS] = {0};
        for (size_t i = 0; i < ports; i++)
            must(ort_CreateTensorWithDataAsOrtValue(&ort_cpu_memory, samples, sizeof samples,
                                                    tensor.shape, 1, tensor.type, &inputs[i]));
        must(ort_Run(session, options, input_names, (const OrtValue *const *)inputs, ports,
                     output_names, ports, outputs));
        for (size_t i = 0; i < ports; i++) {
            ort_ReleaseValue(inputs[i]);
            ort_ReleaseValue(outputs[i]);
        }
    }
    return (ph_now() - start) / RUNS;
}

int main(void)
{
    OrtRunOptions *options;
    must(ort_CreateRunOptions(&options));
    for (size_t ports = 1; ports <= PORTS; ports *= PORTS) {
        OrtSession *session = negations(ports);
        phasor_session *own;
        must(ort_status_of(phasor_session_create(session->model, &own)));
        double direct = 1, layered = 1;
        for (int turn = 0; turn < TURNS; turn++) {
            direct = fmin(direct, time_directly(own, ports));
            layered = fmin(layered, time_through_layer(session, options, ports));
        }
        printf("%zu in, %zu out: the layer adds %.2f us to a run of %.2f us, target 1\n", ports,
               ports, 1e6 * (layered - direct), 1e6 * direct);
        phasor_session_free(own);
        ort_ReleaseSession(session);
    }
    ort_ReleaseRunOptions(options);
    return 0;
}
