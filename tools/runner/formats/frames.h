/* An array as a source of frames. */
#ifndef RUNNER_FORMATS_FRAMES_H
#define RUNNER_FORMATS_FRAMES_H

#include "formats/formats.h"

/* Frames along an axis, or for -1 along the first that is not 1. The source reads from the tensor.
 */
bool open_tensor(arena *memory, const phasor_tensor *tensor, int64_t axis, source **opened);
/* The same for a file's array: along --time-axis, or else as its input has time if it has that
 * shape. */
bool open_array_frames(arena *memory, const input_file *input, const phasor_tensor *tensor,
                       source **opened);
bool fits_streamed_port(const input_file *input, size_t rank, const int64_t *shape);
/* Sets `channels` and `length` as open_tensor does for -1. */
void split_frames(size_t rank, const int64_t *shape, source *frames);

#endif
