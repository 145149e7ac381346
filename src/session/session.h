#ifndef PH_SESSION_SESSION_H
#define PH_SESSION_SESSION_H

#include "plan/run/machine.h"
#include "session/model.h"

struct phasor_session {
    phasor_model *model;
    ph_heap heap;
    ph_machine machine;
    ph_profile profile;
    double timeout;
    bool has_outputs;
    ph_block listed_items; /* a phasor_tensor for each item of each sequence output */
};

static inline const ph_graph *ph_session_graph(const phasor_session *session)
{
    return session->model->program.graph;
}

static inline ph_slot *ph_input_slots(const phasor_session *session)
{
    return session->machine.slots.data;
}

static inline ph_slot *ph_output_slots(const phasor_session *session)
{
    return ph_input_slots(session) + ph_session_graph(session)->inputs.count;
}

typedef enum ph_port_kind { PH_INPUT_PORT, PH_OUTPUT_PORT } ph_port_kind;

phasor_status *ph_find_port(const phasor_session *session, ph_port_kind which, const char *name,
                            size_t *index);
/* That `given` suits an input port, and has `type` unless that is undefined. */
phasor_status *ph_check_tensor(const phasor_port *port, phasor_type type,
                               const phasor_tensor *given, ph_tensor *tensor);

/* Starts the timeout, and sets the mode that kernels want. Gives the mode to go back to. */
ph_float_mode ph_enter_run(phasor_session *session);
void ph_leave_run(phasor_session *session, ph_float_mode callers);

/* Before a run: checks that the inputs are there, and copies those that it would overwrite. */
phasor_status *ph_ready_inputs(phasor_session *session);
/* After one. */
phasor_status *ph_ready_outputs(phasor_session *session);

#endif
