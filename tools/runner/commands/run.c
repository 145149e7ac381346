/* run: a model, once, from files to files. */
#include "commands/commands.h"
#include "commands/job.h"
#include "inputs/inputs.h"
#include "run/channels.h"
#include "run/pieces.h"

static bool print_outputs(arena *memory, const phasor_model *model, const phasor_session *session)
{
    for (size_t i = 0; i < phasor_model_output_count(model); i++) {
        value output;
        TRY(get_value(memory, session, phasor_model_output(model, i), &output));
        if (output.is_sequence)
            print_line(stdout, "%s  sequence of %zu", output.name, output.count);
        for (size_t k = 0; k < output.count; k++) {
            range seen = {0};
            widen_range(&seen, &output.tensors[k]);
            print_summary(output.is_sequence ? arena_format(memory, "  [%zu]", k) : output.name,
                          &output.tensors[k], &seen);
        }
    }
    return true;
}

static bool run_and_write(const run_job *job)
{
    const target_list *targets = &job->targets;
    if (job->inputs.channels.data)
        return run_channels(job);
    if (targets->count == 1 && targets->targets->output.is_pipe && !targets->targets->format->write)
        return run_into_pipe(job, targets->targets);
    TRY(succeeded(phasor_session_run(job->session)));
    for (size_t i = 0; i < targets->count; i++)
        TRY(write_outputs(job, &targets->targets[i]));
    return targets->count || print_outputs(job->inputs.memory, job->model, job->session);
}

static bool run_files(arena *memory, const job_order *order, double *seconds)
{
    const options *given = order->given;
    run_job job = {{memory, order->model, given, .shared = order->shared}, .model = order->model};
    bool done =
        plan_targets(memory, given, job.model, &given->outputs, &order->outputs, &job.targets) &&
        check_not_inputs(&job.targets, &given->arguments);
    job.inputs.keeps_channels = done && !given->mono && may_get_sound(&job.targets);
    done = done && add_given_inputs(&job.inputs) &&
           check_not_inputs(&job.targets, &job.inputs.paths) &&
           open_session(job.model, given, &job.session) && bind_inputs(&job.inputs, job.session) &&
           open_targets(memory, &job.targets) && run_and_write(&job) &&
           publish_targets(&job.targets);
    close_targets(&job.targets);
    phasor_session_free(job.session);
    *seconds = signal_seconds(&job.inputs);
    return done;
}

int run_command(arena *memory, const options *given)
{
    return do_job(memory, given, run_files);
}
