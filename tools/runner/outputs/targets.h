/* The files that -o asks for, and which outputs go to each. */
#ifndef RUNNER_OUTPUTS_TARGETS_H
#define RUNNER_OUTPUTS_TARGETS_H

#include "formats/formats.h"
#include "support/options.h"
#include "support/safe_file.h"

typedef struct target {
    const char *path;
    const format *format;
    bool takes_any;  /* a pipe whose format is CSV for want of another */
    word_list names; /* of its outputs */
    output_file output;
    safe_file file;
} target;

typedef struct target_list {
    target *targets;
    size_t count;
} target_list;

/* Loads the model with the inner tensors that -o names as further outputs. `own_outputs` gets the
 * names of the others. */
bool load_model_for_targets(arena *memory, const options *given, phasor_model **model,
                            word_list *own_outputs);

/* Bare files take `outputs` in order, and a last one that can hold many takes the rest. A sole
 * output may go to a bare file of each format. */
bool plan_targets(arena *memory, const options *given, const phasor_model *model,
                  const word_list *requests, const word_list *outputs, target_list *list);
/* Says that a target's output is sound, which a pipe with no stated format then gets as WAV. */
void offer_sound(target *to);
bool may_get_sound(const target_list *list);
/* Splits [NAME=]FILE. The name is NULL for a bare file. */
const char *split_request(arena *memory, const phasor_model *model, const char *request,
                          const char **name);

/* Refuses a target that is one of the files in `inputs`. */
bool check_not_inputs(const target_list *list, const word_list *inputs);
bool open_targets(arena *memory, target_list *list);
/* Puts all the files in place, once all are safely written. */
bool publish_targets(target_list *list);
void close_targets(target_list *list);

#endif
