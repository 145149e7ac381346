/* The bytes of a WAV file's samples, read in order from a file or a pipe. The header's size is only
 * a hint: a recorder that dies never corrects it, and one that writes to a pipe cannot know it. */
#ifndef RUNNER_FORMATS_SOUND_WAV_SAMPLES_H
#define RUNNER_FORMATS_SOUND_WAV_SAMPLES_H

#include "formats/sound/parts.h"
#include "formats/sound/wav_header.h"

/* Zeroed but for the first four, with the file at the first sample.  */
typedef struct wav_samples {
    const input_file *input;
    damage *damage;
    wav_header header;
    enum { WITHIN_STATED_SIZE, UP_TO_THE_END, ENDED, BEFORE_ANOTHER_WAV } place;

    int64_t bytes_read;
    unsigned char held[1 + TAG_START_SIZE]; /* samples that were read to see what they are */
    size_t held_size;
} wav_samples;

/* Gives fewer only at the end. Before another WAV file, `held` has its first RIFF_SIZE bytes. */
size_t read_wav_samples(wav_samples *from, unsigned char *bytes, size_t size);

#endif
