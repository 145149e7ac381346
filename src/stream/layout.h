/* Where time runs in a model's tensor. */
#ifndef PH_STREAM_LAYOUT_H
#define PH_STREAM_LAYOUT_H

#include <phasor/stream.h>

#include "graph/graph.h"

/* A tensor seen as [outer][length][inner]. A frame is [outer][inner]. */
typedef struct ph_frame_layout {
    ph_shape shape;
    int time_axis; /* -1 if the tensor is one frame */
    int64_t outer, length, inner;
    bool is_split; /* a spectrum with its real parts before its imaginary parts */
} ph_frame_layout;

/* Settles `channels` and `chunk` too, or throws. */
ph_frame_layout ph_input_layout(ph_trap *trap, const phasor_port *port,
                                phasor_stream_options *settings);

/* Whether a port has an axis of the name that the first input's time has. */
bool ph_shares_time(const phasor_port *port, const phasor_port *first);
/* Whether an input has a free length beside that of the first, which cannot be a batch. */
bool ph_has_own_time(const phasor_port *port, const phasor_port *first);
/* Of another input that is a signal. False if it has no free time axis. */
bool ph_layout_beside(const phasor_port *port, const phasor_port *first,
                      const ph_frame_layout *first_layout, ph_frame_layout *layout);

ph_frame_layout ph_layout_along(const ph_shape *shape, int axis);
/* `input` has `chunk` new frames. */
ph_frame_layout ph_signal_layout(const phasor_port *port, const ph_shape *shape,
                                 const ph_frame_layout *input, int64_t chunk);
/* False unless the tensor holds a spectrum for each new frame, or for each frame, of `input`. */
bool ph_spectrum_layout(const ph_shape *shape, const ph_frame_layout *input, int64_t chunk,
                        ph_frame_layout *layout);
ph_frame_layout ph_single_frame(const ph_shape *shape);

/* Between dense frames and frames `first` to `first + count` of a tensor with elements of `size`.
 */
void ph_scatter_frames(const ph_frame_layout *layout, size_t size, const void *frames,
                       int64_t first, int64_t count, void *tensor);
void ph_gather_frames(const ph_frame_layout *layout, size_t size, const void *tensor, int64_t first,
                      int64_t count, void *frames);

#endif
