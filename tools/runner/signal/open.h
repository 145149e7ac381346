/* A file as a signal: frames of one rate and one number of channels, each of which is checked. */
#ifndef RUNNER_SIGNAL_OPEN_H
#define RUNNER_SIGNAL_OPEN_H

#include "signal/stage.h"

/* With one of these, a fault ends the signal in place of failing, so all before it comes through.
 */
typedef struct fault_trap {
    bool wants_finite;
    const char *fault; /* or NULL */
} fault_trap;

/* An array is split into frames. Both leave `*signal` as in stage.h. */
bool open_frames(arena *memory, const format *found, input_file *input, source **signal);
/* Takes the part and the channels that the options pick. `trap` may be NULL. */
bool prepare_signal(arena *memory, const input_file *input, fault_trap *trap, source **signal);

/* Of an archive's arrays, the one that --array names, else the only one that is more than a number.
 */
bool find_signal_array(arena *memory, const input_file *input, const value_list *content,
                       const value **array);
/* The number among them that is named as a rate, or NULL. */
const value *find_rate_array(const value_list *content);

#endif
