/* The files that -o asks for, and which outputs go to each. */
#ifndef RUNNER_OUTPUTS_TARGETS_H
#define RUNNER_OUTPUTS_TARGETS_H

#include "formats/formats.h"
#include "options.h"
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
/* Splits [NAME=]FILE. The name is NULL for a bare file. */
const char *split_request(arena *memory, const phasor_model *model, const char *request,
                          const char **name);

/* Refuses a target that is one of the files in `inputs`. */
bool check_not_inputs(const target_list *list, const word_list *inputs);
bool open_targets(arena *memory, target_list *list);
bool write_target(arena *memory, const target *to, const result *results, double rate);
/* For sound and tables, which can be written as their rows come. */
typedef struct row_writer {
    row_layout layout;
    bool is_transposed;
    sink *sink;
} row_writer;

/* Whether the target takes this output a stretch of the axis at a time. These two need no data. */
bool has_rows_along(const target *to, const result *output, int axis);
bool open_rows(arena *memory, const target *to, const result *output, double rate,
               row_writer *writer);
bool append_rows(arena *memory, const row_writer *writer, const phasor_tensor *tensor);
/* Also after a failure. */
bool close_rows(const row_writer *writer, bool is_complete);

/* Puts all the files in place, once all are safely written. */
bool publish_targets(target_list *list);
void close_targets(target_list *list);

#endif
