/* torch.stft and torch.istft, a frame at a time: centred, with reflected ends. */
#ifndef PH_STREAM_STFT_H
#define PH_STREAM_STFT_H

#include <phasor/fft.h>

#include "base/region.h"

/* Zero is none. */
typedef struct ph_stft {
    int64_t size, hop;
    float *window;
    float *history; /* the last `size` samples, with sample i at i % size */
    float *samples, *spectrum;
    phasor_fft_plan *forward, *inverse;
    void *workspace;
    size_t workspace_size;
} ph_stft;

/* Frames that overlap, of which the first `hop` samples are complete after each one is added. */
typedef struct ph_overlap {
    float *sums, *weights; /* `size` of each; the weights are sums of the squared window */
} ph_overlap;

/* Release it also after this throws. */
void ph_stft_init(ph_stft *stft, ph_region *region, const char *isa, int64_t size, int64_t hop,
                  const char *window);
void ph_stft_release(ph_stft *stft);
/* Throws if the windows leave gaps. */
void ph_stft_check_inverse(const ph_stft *stft, ph_trap *trap, const char *window);

/* The samples that must have come before a frame can be made, unless the signal has ended. */
int64_t ph_stft_samples_for(const ph_stft *stft, int64_t frame);
/* The frames that can be made of so many samples, or of a whole signal of that length. */
int64_t ph_stft_frame_count(const ph_stft *stft, int64_t samples, bool has_ended);

/* Takes samples `first` to `first + count`. */
void ph_stft_remember(ph_stft *stft, const float *samples, int64_t first, int64_t count);
/* Writes a frame's bins. `length` samples have come. */
void ph_stft_analyse(ph_stft *stft, int64_t frame, int64_t length, phasor_type type, bool is_split,
                     void *bins);

void ph_istft_add(ph_stft *stft, ph_overlap *overlap, phasor_type type, bool is_split,
                  const void *bins);
/* The next `hop` samples, valid until the next call. */
const float *ph_istft_take(ph_stft *stft, ph_overlap *overlap);

#endif
