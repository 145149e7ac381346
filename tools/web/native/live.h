/* A stream in an audio callback: blocks of one size at the device's rate go in, and come out.
 *
 * It is in C because JavaScript that the engine has not yet optimised makes garbage of numbers. */
#ifndef PHASOR_WEB_LIVE_H
#define PHASOR_WEB_LIVE_H

#include <phasor/stream.h>

typedef struct live live;

/* The stream takes float32 at `input_rate`. Its first output is sound at `output_rate`, in
 * `output_channels` channels, or else those are 0. NULL if there is no memory. */
live *live_create(phasor_stream *stream, int block, int device_rate, int input_rate,
                  int output_rate, int output_channels);
void live_free(live *l);

/* Each holds a block for each channel, one after another. */
float *live_input(const live *l);
float *live_output(const live *l);

/* The seconds by which the output trails the input. */
double live_latency(const live *l);

phasor_status *live_process(live *l);

#endif
