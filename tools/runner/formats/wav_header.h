/* Headers of WAV files that have no length, as programs write them to pipes. libsndfile would stop
 * at the length that they claim, and cannot write one. */
#ifndef RUNNER_WAV_HEADER_H
#define RUNNER_WAV_HEADER_H

#include "formats/formats.h"

enum { RIFF_SIZE = 12 };

typedef struct wav_header {
    const encoding *samples; /* NULL if they are compressed */
    int channels, rate;
    int64_t data_size; /* in bytes; -1 if the writer did not know it */
} wav_header;

bool is_wav(const unsigned char start[RIFF_SIZE]);
/* Reads from after those first bytes up to the samples. */
bool read_wav_header(FILE *file, wav_header *header);
bool write_endless_wav_header(FILE *file, const wav_header *header);

#endif
