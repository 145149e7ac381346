/* A runtime under test. Peers are opened with dlopen, so a process holds only the one that it
 * measures. A process opens one model per engine and never closes it. */
#ifndef BENCH_ENGINE_H
#define BENCH_ENGINE_H

#include "support/tensor.h"

typedef struct workload {
    arena *memory;
    const char *model_path;
    phasor_tensor *inputs; /* in graph order */
    size_t input_count;
    phasor_options options; /* the peers follow only `threads` */
    int64_t chunk;          /* frames in each call of a stream, or 0 */
    int *time_axes;         /* of a stream's inputs */
} workload;

typedef struct engine {
    const char *name;
    /* What a program does once, whatever its models. */
    bool (*start)(const char *library);
    bool (*load)(const workload *work);
    /* What a program does per call: hands over the inputs, runs, and gets the outputs. */
    bool (*run)(void);
} engine;

extern const engine phasor_engine, phasor_stream_engine, onnxruntime_engine, openvino_engine,
    tract_engine;

/* Compares the last run of phasor_engine with a case's first data set. */
bool check_phasor_outputs(arena *memory, const char *case_path);

bool open_library(const char *path, void **library);
/* `function` points to a function pointer. */
bool find_function(void *library, const char *name, void *function);

#endif
