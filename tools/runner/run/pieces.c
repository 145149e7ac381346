#include "run/pieces.h"

#include <string.h>

static bool write_pieces(const run_job *job, const target *to, const row_plan *plan,
                         sound_rates rates)
{
    arena *memory = job->inputs.memory;
    sink *rows = NULL;
    phasor_tensor piece;
    bool is_written = open_sink(memory, to, plan->layout, rates, &rows), is_run = true,
         is_last = false;
    while (is_run && is_written) {
        is_run = succeeded(phasor_session_get_output(job->session, plan->layout.name, &piece));
        is_written =
            !is_run || (append_rows(memory, plan, &piece, rows) && check_writes(to->output.file));
        if (is_last || !is_run || !is_written)
            break;
        is_run = succeeded(phasor_session_run_piece(job->session, &is_last));
    }
    return close_sink(rows, is_run && is_written) || (is_run && fail_in("%s", to->output.label));
}

bool run_into_pipe(const run_job *job, target *to)
{
    const phasor_port *port = find_output(job->model, to->names.words[0]);
    bool is_last;
    int64_t shape[MAX_RANK], length;
    TRY(succeeded(phasor_session_run_piece(job->session, &is_last)));
    const int along = is_last ? -1 : phasor_session_piece_axis(job->session, port->name, &length);
    if (along < 0)
        return write_outputs(job, to);
    phasor_tensor piece;
    TRY(succeeded(phasor_session_get_output(job->session, port->name, &piece)));
    memcpy(shape, piece.shape, piece.rank * sizeof *shape);
    shape[along] = length;
    const value whole = tensor_value(job->inputs.memory, port->name,
                                     (phasor_tensor){piece.type, piece.rank, shape, NULL});
    result output = describe_output(&job->inputs, port, &whole);
    const sound_rates rates = settle_format(job, to, &output);
    row_plan plan;
    if (!plan_rows(job->inputs.memory, to, &output, &plan) ||
        !has_rows_along(&plan, &output.tensor, along))
        return succeeded(phasor_session_run(job->session)) && write_outputs(job, to);
    return write_pieces(job, to, &plan, rates);
}
