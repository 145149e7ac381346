#include <stdlib.h>

#include "transform.h"

typedef struct planned {
    phasor_fft_plan *plan;
    void *workspace;
    size_t size;
} planned;

static const char *isa;

static void check(phasor_status *status)
{
    if (status)
        give_up("Phasor", phasor_status_message(status));
}

static const char *start(const library_options *options)
{
    isa = options->isa;
    return phasor_version();
}

static void *plan(const transform *t)
{
    phasor_fft_spec spec = PHASOR_FFT_SPEC_INIT;
    spec.kind = t->kind;
    spec.input_type = t->is_double ? PHASOR_FLOAT64 : PHASOR_FLOAT32;
    spec.scaling = PHASOR_FFT_DIVIDE_BY_ONE;
    spec.rank = 3;
    spec.input_shape = (int64_t[]){t->batch, t->height, input_distance(t) / t->height};
    spec.axis_count = t->height > 1 ? 2 : 1;
    spec.lengths = (int64_t[]){t->height, t->length} + 2 - spec.axis_count;
    spec.threads = t->threads;
    spec.isa = isa;
    planned *made = malloc(sizeof *made);
    if (!made)
        give_up("Phasor", "out of memory");
    check(phasor_fft_plan_create(&spec, &made->plan));
    made->size = phasor_fft_workspace_size(made->plan);
    made->workspace = malloc(made->size);
    return made;
}

static void run(void *plan, const transform *t)
{
    const planned *made = plan;
    check(phasor_fft_execute(made->plan, t->in, t->out, made->workspace, made->size));
}

static void release(void *plan, const transform *t)
{
    (void)t;
    planned *made = plan;
    phasor_fft_plan_free(made->plan);
    free(made->workspace);
    free(made);
}

const char *describe_phasor_plan(const void *plan)
{
    return phasor_fft_describe(((const planned *)plan)->plan);
}

const library phasor_library = {"Phasor", start, plan, run, release};
