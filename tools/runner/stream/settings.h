/* From the options of `stream` to the library's. */
#ifndef RUNNER_STREAM_SETTINGS_H
#define RUNNER_STREAM_SETTINGS_H

#include <phasor/stream.h>

#include "support/options.h"

/* All but --state. A failure is one of usage. */
bool read_stream_settings(arena *memory, const options *given, phasor_stream_options *settings);
bool read_state_links(arena *memory, const options *given, const phasor_model *model,
                      phasor_stream_options *settings);
/* Fills in, from sherpa-onnx's metadata and the catalogue, what neither the options nor the
 * model's "stream." keys give. `is_samples` is false if the input is already spectra or features.
 */
bool add_known_settings(arena *memory, const phasor_model *model, double rate, bool is_samples,
                        phasor_stream_options *settings);
bool has_stft(const phasor_model *model, const phasor_stream_options *settings);
/* The failure names the option that would help. */
bool create_stream(phasor_session *session, const phasor_stream_options *settings,
                   phasor_stream **stream);

/* Also if that is unclear. */
bool has_state(arena *memory, const options *given, const phasor_model *model);
/* Whether that is why a stream was not made. Takes the library's own advice off the failure. */
bool needs_whole_signal(void);

#endif
