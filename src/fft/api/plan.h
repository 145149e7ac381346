/* A public plan: a list of the engine's jobs, one for each axis. */
#ifndef PH_FFT_API_PLAN_H
#define PH_FFT_API_PLAN_H

#include "fft/api/array.h"
#include "fft/engine.h"

/* Where an array lies. The two buffers are in the workspace. */
typedef enum ph_fft_place {
    PH_AT_INPUT,
    PH_AT_OUTPUT,
    PH_AT_BUFFER,
    PH_AT_OTHER_BUFFER
} ph_fft_place;

typedef struct ph_fft_step {
    const ph_fft_job *job;
    ph_fft_place from, to;
    bool conjugates; /* its result, afterwards */
} ph_fft_step;

struct phasor_fft_plan {
    ph_heap heap;
    ph_trap trap;
    ph_region region;
    ph_pool *pool;
    size_t real_size;
    ph_array input, output;
    bool may_run_in_place;
    PH_LIST(ph_fft_step) steps;
    uint64_t buffer_bytes[2], scratch_bytes;
    const char *description;
};

#endif
