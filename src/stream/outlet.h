/* One of a stream's outputs, from the model's tensor to the rows that wait to be pulled.
 *
 * What an outlet does with a call's tensor follows from the number of the call alone, so it keeps
 * no counters that saved state could set at odds. */
#ifndef PH_STREAM_OUTLET_H
#define PH_STREAM_OUTLET_H

#include "stream/layout.h"
#include "stream/stft.h"

/* While the signal goes on, its length is this. */
#define PH_ENDLESS ((int64_t)-1)

typedef struct ph_outlet {
    phasor_stream_output_info info;
    size_t port;            /* among the graph's outputs */
    phasor_type model_type; /* of the tensor */
    ph_frame_layout layout;
    int64_t fresh;      /* frames at the tensor's end that belong to this call's chunk */
    ph_overlap overlap; /* NULL sums unless the frames are spectra */
    void *bins;

    int64_t end; /* of the frames that an exact stream keeps, the delay's included */

    ph_block rows;
    size_t first_row, row_count;
} ph_outlet;

/* What the outlets of a stream share. */
typedef struct ph_outflow {
    const phasor_stream_info *info;
    ph_stft *stft; /* or NULL */
    ph_heap *heap;
} ph_outflow;

/* Each takes a first tensor from the model, and throws if it does not suit. */
void ph_outlet_stack(ph_outlet *outlet, ph_region *region, const ph_tensor *tensor);
void ph_outlet_join(ph_outlet *outlet, ph_region *region, const ph_tensor *tensor,
                    const ph_frame_layout *layout, int64_t fresh, const ph_outflow *flow);
void ph_outlet_reset(ph_outlet *outlet, const ph_outflow *flow);

/* For so many more rows. If it has to grow, then to twice what it needs, and `spare` more. */
phasor_status *ph_outlet_make_room(ph_outlet *outlet, ph_heap *heap, uint64_t count,
                                   uint64_t spare);
/* The same for the rows of so many more calls. */
phasor_status *ph_outlet_reserve(ph_outlet *outlet, const ph_outflow *flow, size_t calls);
/* The calls after which a signal of this length has all come out. */
int64_t ph_outlet_calls_for(const ph_outlet *outlet, const ph_outflow *flow, int64_t length);
/* Takes the tensor of a call, for which there is room. */
phasor_status *ph_outlet_take(ph_outlet *outlet, const ph_outflow *flow, const ph_tensor *tensor,
                              int64_t call, int64_t length);
/* After the last call. */
void ph_outlet_finish(ph_outlet *outlet, const ph_outflow *flow, int64_t length);

static inline char *ph_outlet_row(const ph_outlet *outlet, size_t index)
{
    return (char *)outlet->rows.data + (outlet->first_row + index) * outlet->info.row_size;
}

#endif
