/* PH_HOST: calls an operator's own function. */
#include "providers/cpu/cpu.h"

typedef struct host_state {
    const ph_host_params *params;
    int input_count, output_count;
    ph_tensor *shapes; /* of the inputs, then of the outputs */
} host_state;

static size_t tensors_size(const host_state *host)
{
    return ph_align(host->input_count * sizeof(ph_tensor));
}

static phasor_status *run_host(const void *state, void *const *operands, const ph_run *run)
{
    const host_state *host = state;
    ph_tensor *inputs = run->scratch;
    for (int i = 0; i < host->input_count; i++) {
        inputs[i] = host->shapes[i];
        inputs[i].data = operands[i];
    }
    return host->params->function(&(ph_host_call){
        .arguments = host->params + 1,
        .inputs = inputs,
        .output_shapes = host->shapes + host->input_count,
        .outputs = operands + host->input_count,
        .scratch = (char *)run->scratch + tensors_size(host),
        .seed = run->seed,
        .draws = run->draws,
        .stop = run->stop,
    });
}

static ph_kernel prepare_host(ph_planning *planning, const ph_bound_step *step)
{
    int count = step->input_count + step->output_count;
    host_state *host = PH_NEW(planning->plan, host_state);
    *host = (host_state){ph_region_copy(planning->plan, step->params, step->params_size),
                         step->input_count, step->output_count,
                         PH_NEW_ARRAY(planning->plan, ph_tensor, count)};
    for (int i = 0; i < count; i++)
        if (step->operands[i])
            host->shapes[i] = (ph_tensor){step->operands[i]->type, step->operands[i]->shape, NULL};
    return (ph_kernel){
        .name = host->params->name,
        .run = run_host,
        .state = host,
        .scratch_bytes = ph_size_add(tensors_size(host), host->params->scratch_bytes),
    };
}

const ph_kernel_family ph_cpu_host = {PH_HOST, NULL, prepare_host};
