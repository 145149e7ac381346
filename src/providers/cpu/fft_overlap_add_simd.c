#include "providers/cpu/fft_overlap_add.h"

#include "simd/vector.h"

static void add(const ph_frames *frames, const void *x, int64_t first, int64_t count, void *y)
{
    int64_t hop = frames->hop, stride = frames->sample_stride, end = first + count;
    for (int64_t f = first < frames->length ? 0 : (first - frames->length) / hop + 1;
         f < frames->count && f * hop < end; f++) {
        int64_t from = ph_max(f * hop, first), n = ph_min(f * hop + frames->length, end) - from;
        const real *samples =
            (const real *)x + f * frames->frame_stride + (from - f * hop) * stride;
        real *sums = (real *)y + (from - first);
        int64_t j = 0;
        for (; stride == 1 && j + LANES <= n; j += LANES)
            vstore(sums + j, vload(sums + j) + vload(samples + j));
        for (; j < n; j++)
            sums[j] += samples[j * stride];
    }
}

const ph_overlap_add_kernels PH_VARIANT(ph_overlap_add_kernels_for) = {add};
