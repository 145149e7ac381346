/* Small models of the kinds that hosts run, and the calls that every test of a session repeats. */
#ifndef TESTS_SESSION_MODELS_H
#define TESTS_SESSION_MODELS_H

#include <phasor/builder.h>

#include "tests/support/support.h"

/* A sanitizer's build, in which long tests do fewer rounds. */
#if defined(PH_ADDRESS_SANITIZER) || defined(__SANITIZE_THREAD__)
enum { SLOW_BUILD = true };
#else
enum { SLOW_BUILD = false };
#endif

enum { FRAME = 400, HOP = 160, BANDS = 8, CHUNK = 128, HIDDEN = 16 };

/* Loads and frees the builder. `options` may be NULL, here and below. */
phasor_model *finish_model(phasor_builder *builder, const phasor_options *options);

/* x [1, n, 1] -> y [1, frames, BANDS]: the logarithm of a power spectrogram's bands. */
phasor_model *front_end_model(const phasor_options *options);
/* x [1, CHUNK], state [1, 1, HIDDEN] -> y [1, 1, HIDDEN]. A transform, a convolution and a
 * recurrent cell, then a branch on the signal's sign and a loop. */
phasor_model *streaming_model(const phasor_options *options);
/* x [n], trips [] -> y [n], which is x + trips, by a Loop. */
phasor_model *counting_model(const phasor_options *options);

phasor_session *open_session(phasor_model *model);
void bind_floats(phasor_session *session, const char *name, const float *data, const int64_t *shape,
                 size_t rank);
void bind_int(phasor_session *session, const char *name, const int64_t *value);
/* Runs, and gives the output "y". */
phasor_tensor run_for_y(phasor_session *session);

/* Random samples, to be freed. */
float *noise(size_t count, uint64_t seed);
/* From the corpus. Skips the test if there is none. */
phasor_model *published_model(const char *name, const phasor_options *options);
/* Zeros for one call of a streaming model at 16 kHz. */
void bind_silence(phasor_session *session, const phasor_model *model);

#endif
