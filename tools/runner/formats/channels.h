/* The channels that --column picks, in a file that is no table. */
#ifndef RUNNER_FORMATS_CHANNELS_H
#define RUNNER_FORMATS_CHANNELS_H

#include "formats/formats.h"

typedef struct channel_list {
    size_t *numbers; /* from 0 */
    size_t count;
} channel_list;

/* `names` has one for each of the `count` channels, or none. */
bool find_channels(arena *memory, const input_file *input, const word_list *names, size_t count,
                   channel_list *picked);

#endif
