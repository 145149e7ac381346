#include "cases/cases.h"
#include "engine.h"

static const workload *work;
static phasor_model *model;
static phasor_session *session;

static bool start(const char *library)
{
    (void)library;
    return true;
}

static bool load(const workload *given)
{
    work = given;
    TRY(succeeded(phasor_model_load(work->model_path, &work->options, &model)));
    if (phasor_model_input_count(model) != work->input_count)
        return fail("the case has %zu inputs, and the model takes %zu", work->input_count,
                    phasor_model_input_count(model));
    return succeeded(phasor_session_create(model, &session));
}

static bool run(void)
{
    for (size_t i = 0; i < work->input_count; i++)
        TRY(succeeded(phasor_session_set_input(session, phasor_model_input(model, i)->name,
                                               &work->inputs[i])));
    TRY(succeeded(phasor_session_run(session)));
    const phasor_port *port;
    phasor_tensor output;
    for (size_t i = 0; (port = phasor_model_output(model, i)); i++)
        TRY(succeeded(phasor_session_get_output(session, port->name, &output)));
    return true;
}

bool check_phasor_outputs(arena *memory, const char *case_path)
{
    tolerance allowed;
    TRY(read_tolerance(memory, case_path, &allowed));
    return compare_data_set(memory, arena_format(memory, "%s/test_data_set_0", case_path), model,
                            session, allowed);
}

const engine phasor_engine = {"phasor", start, load, run};
