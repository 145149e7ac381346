/* From an output to its target: whole, or for sound and tables as its rows come. */
#ifndef RUNNER_OUTPUTS_WRITING_H
#define RUNNER_OUTPUTS_WRITING_H

#include "outputs/sound.h"
#include "outputs/targets.h"

/* `rates` matter only for sound. */
bool write_target(arena *memory, const target *to, const result *results, sound_rates rates);

/* Sound is resampled on its way if need be, and `layout.rate` comes from `rates`. */
bool open_sink(arena *memory, const target *to, row_layout layout, sound_rates rates,
               sink **opened);
/* Also after a failure, and takes NULL. */
bool close_sink(sink *rows, bool is_complete);

typedef struct row_plan {
    row_layout layout;
    size_t outer,
        inner; /* a tensor is [outer, rows, inner], so that a row lies in `outer` pieces */
} row_plan;

/* Needs no data. */
bool plan_rows(arena *memory, const target *to, const result *output, row_plan *plan);
/* Whether the rows can be made a stretch of this axis at a time. */
bool has_rows_along(const row_plan *plan, const phasor_tensor *tensor, int along);
/* The tensor's elements, row by row. */
bool order_rows(arena *memory, const row_plan *plan, const phasor_tensor *tensor, const void **data,
                size_t *count);
bool append_rows(arena *memory, const row_plan *plan, const phasor_tensor *tensor, sink *rows);

#endif
