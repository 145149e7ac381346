/* What reading and writing through libsndfile share. */
#ifndef RUNNER_FORMATS_SOUND_SNDFILE_IO_H
#define RUNNER_FORMATS_SOUND_SNDFILE_IO_H

#include <sndfile.h>

#include "formats/formats.h"

enum { BLOCK_SAMPLES = 4096 };

bool open_sound(SF_VIRTUAL_IO calls, void *context, int mode, SF_INFO *info, SNDFILE **sound);
int subtype_of(const encoding *samples);
int raw_format_of(const encoding *samples);

#endif
