#ifndef PH_SESSION_MODEL_H
#define PH_SESSION_MODEL_H

#include "base/table.h"
#include "plan/planner.h"

typedef PH_LIST(const ph_port *) ph_port_list;

struct phasor_model {
    ph_heap heap;
    atomic_size_t holders; /* the caller, and each session */
    atomic_size_t session_count;
    ph_region region;
    ph_document *document;
    ph_program program;
    ph_planner planner;
    ph_port_list required_inputs, optional_inputs;
    phasor_model_info info;
    uint64_t fingerprint;
    size_t own_output_count; /* the options' extra outputs follow them */
    uint64_t seed;           /* 0 for a fresh one in each session */
    bool streams_alone;      /* without the workers, which nobody asked for */
};

/* Gives the document, made in `region`; failures are thrown. */
typedef ph_document *ph_document_fn(ph_region *region, const phasor_options *options,
                                    const void *source);

/* What all the public ways of making a model share. `options` may be NULL. */
phasor_status *ph_model_create(ph_document_fn *read, const void *source,
                               const phasor_options *options, phasor_model **model);

/* The status that lists why a model cannot run, or NULL. */
phasor_status *ph_model_refusal(const phasor_model *model);

/* As "[batch,80,?]". */
ph_text ph_port_shape_text(const phasor_port *port);
bool ph_port_takes_shape(const phasor_port *port, const ph_shape *shape);

#endif
