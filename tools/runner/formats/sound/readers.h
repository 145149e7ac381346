/* The ways to read one part of a recording. What they are given must outlive the source. */
#ifndef RUNNER_FORMATS_SOUND_READERS_H
#define RUNNER_FORMATS_SOUND_READERS_H

#include "formats/sound/wav_samples.h"

/* Through libsndfile: WAV and raw samples, and other kinds that need no heavy decoder. */
bool read_wav_format(wav_header *header);
bool open_samples(arena *memory, wav_samples *samples, source **opened);
bool open_plain_part(arena *memory, part *bytes, source **opened);
/* Through FFmpeg, whose libraries are loaded now. */
bool open_compressed_part(arena *memory, part *bytes, source **opened);

#endif
