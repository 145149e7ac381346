/* Where a pipeline's stages stand. That follows from the frames so far, and needs no data. */
#ifndef PH_PLAN_PIPELINE_SCHEDULE_H
#define PH_PLAN_PIPELINE_SCHEDULE_H

#include "plan/pipeline/pipeline.h"

/* Of `count`, rounded down. */
int64_t ph_share(ph_ratio rate, int64_t count);
/* The other way: the first input's frames for so many of a terminal's. */
int64_t ph_span_of(const ph_terminal *terminal, int64_t frames);

/* Works out the amounts, from the frames that each input was fed, or with no inputs from `length`.
 */
void ph_reckon(ph_pipeline *pipeline, int64_t length);

/* How many more ticks a stage has the inputs for. */
int64_t ph_ticks_ready(const ph_pipeline *pipeline, const ph_stage *stage);
/* After its `done` has changed. */
void ph_note_progress(const ph_pipeline *pipeline, const ph_stage *stage);
/* The first position of a line that a later tick reads; and the first that it keeps. */
int64_t ph_first_read(const ph_pipeline *pipeline, const ph_line *line);
int64_t ph_first_needed(const ph_pipeline *pipeline, const ph_line *line);

static inline bool ph_is_finished(const ph_pipeline *pipeline, const ph_stage *stage)
{
    return (stage->is_single || pipeline->has_ended) &&
           stage->done >= pipeline->amounts[stage->length];
}

/* Of a signal with an end: how far the call after `reached` frames goes. */
int64_t ph_next_length(const ph_pipeline *pipeline, int64_t reached);
/* The end of what a stage will read, once the signal has ended. */
int64_t ph_last_needed(const ph_pipeline *pipeline, const ph_reading *reading);

/* Back to before the first frame. */
void ph_rewind(ph_pipeline *pipeline);
/* On to where all would stand after so many frames of the first input, with each other input's
 * share. The lines' data is left as it is. */
void ph_skip_to(ph_pipeline *pipeline, int64_t frames);
/* The same from the start. */
void ph_stand_at(ph_pipeline *pipeline, int64_t frames);

#endif
