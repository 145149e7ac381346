/* A sound file may be several files end to end, each with its own header, rate and padding. The
 * decoders would stop after the first or run them together, so each gets one part at a time. */
#ifndef RUNNER_FORMATS_SOUND_PARTS_H
#define RUNNER_FORMATS_SOUND_PARTS_H

#include "formats/formats.h"

/* The first thing that was found wrong with a recording, or "". Reading goes on past it. */
typedef struct damage {
    char text[256];
} damage;

void report_damage(damage *found, const char *wording, ...) PRINTF_LIKE(2, 3);

typedef struct part {
    enum { PART_OTHER, PART_WAV, PART_OF_CHUNKS, PART_FLAC, PART_COMPRESSED } kind;
    const char *demuxer; /* FFmpeg's name for it, or NULL */
    int64_t most_frames; /* beyond which all is padding; 0 if unknown */
    const char *label;
    FILE *file;
    damage *damage;
    int64_t start, size, position; /* in bytes; the position counts from the start */
} part;

/* Moves on to the part after this one, which at first has only its file, label and damage. A size
 * of 0 is the end. Parts whose end only their reader can find take the rest of the file. */
void find_next_part(part *next);

/* As fread and lseek, within the part. */
size_t read_part(part *from, void *bytes, size_t size);
int64_t seek_part(part *from, int64_t offset, int whence);

/* The whole size of an ID3 or APE tag that starts with these bytes, or 0. */
enum { TAG_START_SIZE = 16 };
int64_t tag_size(const unsigned char start[TAG_START_SIZE]);

#endif
