/* From the options of `stream` to the library's. */
#ifndef RUNNER_STREAM_SETTINGS_H
#define RUNNER_STREAM_SETTINGS_H

#include <phasor/stream.h>

#include "options.h"

/* All but --state. A failure is one of usage. */
bool read_stream_settings(arena *memory, const options *given, phasor_stream_options *settings);
bool read_state_links(arena *memory, const options *given, const phasor_model *model,
                      phasor_stream_options *settings);
bool has_stft(const phasor_model *model, const phasor_stream_options *settings);
/* The failure names the option that would help. */
bool create_stream(phasor_session *session, const phasor_stream_options *settings,
                   phasor_stream **stream);

#endif
