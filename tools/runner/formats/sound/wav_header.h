/* Where a WAV file's samples start, and how long it claims to be. libsndfile would stop at that
 * length, and cannot read or write a header in a pipe. */
#ifndef RUNNER_FORMATS_SOUND_WAV_HEADER_H
#define RUNNER_FORMATS_SOUND_WAV_HEADER_H

#include "formats/formats.h"

enum { RIFF_SIZE = 12 };

typedef struct wav_header {
    const encoding *samples; /* NULL if they are compressed */
    int channels, rate;
    unsigned char format[40]; /* the chunk that tells libsndfile those three */
    size_t format_size;
    int64_t data_size, size_after_data; /* in bytes, as it claims */
} wav_header;

static inline uint32_t little_endian(const unsigned char *bytes, int size)
{
    uint32_t number = 0;
    while (size--)
        number = number << 8 | bytes[size];
    return number;
}

/* SoX, arecord and FFmpeg each claim such a size when they do not know it. */
static inline bool is_placeholder(int64_t size)
{
    return !size || (size >= 0x7fff0000 && size <= UINT32_MAX);
}

bool is_wav(const unsigned char start[RIFF_SIZE]);
/* Reads from after those first bytes up to the samples. */
bool read_wav_header(FILE *file, const unsigned char start[RIFF_SIZE], wav_header *header);
bool write_endless_wav_header(FILE *file, const wav_header *header);

#endif
