/* What a model holds and how a session runs it, for tools.
 *
 * Lists are read by index and give NULL past their end. Later versions only add fields at the end
 * of these structs. */
#ifndef PHASOR_INSPECT_H
#define PHASOR_INSPECT_H

#include <phasor/phasor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct phasor_metadata {
    const char *key;
    const char *value;
} phasor_metadata;

typedef struct phasor_operator_use {
    const char *domain; /* "" for ONNX's own */
    const char *name;
    int64_t opset;
    size_t count; /* nodes, those of subgraphs included */
    bool supported;
} phasor_operator_use;

typedef struct phasor_model_info {
    int64_t ir_version;
    const char *producer; /* name and version */
    const char *isa;      /* the instruction set that runs it */
    size_t node_count;
    size_t weight_bytes;
    const phasor_metadata *metadata;
    size_t metadata_count;
    const char *const *warnings;
    size_t warning_count;
    /* Every reason why the model cannot run. Empty unless loaded with PHASOR_INSPECT_ONLY. */
    const char *const *unsupported;
    size_t unsupported_count;
    /* As the file has them, or "". */
    const char *producer_name, *domain, *description, *graph_name, *graph_description;
    int64_t version; /* the model's own, or INT64_MAX if it gives none */
} phasor_model_info;

/* These live as long as the model. Operators are sorted by domain and name. */
PHASOR_API const phasor_model_info *phasor_model_inspect(const phasor_model *model);
PHASOR_API const phasor_operator_use *phasor_model_operator(const phasor_model *model,
                                                            size_t index);

typedef struct phasor_step_info {
    const char *kernel;   /* what runs */
    const char *provider; /* where it runs */
    const char *node;     /* the node that it came from, as "Conv 'encoder/conv1'" */
    const char *operands; /* as "float32[1,80,300], float32[80] -> float32[1,80,300]" */
    const char *rewrites; /* the names of those that shaped it, separated by commas */
    uint64_t calls;
    double seconds; /* over all calls */
    /* One plan serves many lengths. The kernel and operands above are from its first recorded run.
     */
    const char *formulas; /* the operands at any length, as "float32[1,80,samples/160+1]" */
    const char *guards;   /* a line for each thing that its plan assumes, as "samples >= 400" */
    size_t plan;          /* counting from 0 as they were recorded */
} phasor_step_info;

/* Starts or stops recording the steps that runs take, and their times. Starting forgets what was
 * recorded. A recorded run is slower, and may allocate. */
PHASOR_API void phasor_session_profile(phasor_session *session, bool record);
/* Recorded steps in the order in which they first ran, valid until the next run or recording. */
PHASOR_API const phasor_step_info *phasor_session_step(const phasor_session *session, size_t index);

#ifdef __cplusplus
}
#endif
#endif
