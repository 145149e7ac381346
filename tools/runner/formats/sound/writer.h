#ifndef RUNNER_FORMATS_SOUND_WRITER_H
#define RUNNER_FORMATS_SOUND_WRITER_H

#include "formats/formats.h"

bool open_sound_sink(arena *memory, const output_file *output, const row_layout *layout,
                     sink **opened);
double nearest_sound_rate(const output_file *output, double wanted);

#endif
