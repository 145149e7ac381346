#include "providers/bands.h"

#include "kernel/filter.h"

const ph_fft_bank *ph_find_bands(ph_planning *planning, ph_region *memory, const ph_array *view)
{
    phasor_type type = view->type;
    int64_t bins = ph_array_dim(view, 0), count = ph_array_dim(view, 1), total = 0;
    const void *matrix = ph_constant_elements(planning, view);
    ph_fft_band *bands = PH_NEW_ARRAY(memory, ph_fft_band, count);
    for (int64_t b = 0; b < count; b++) {
        int64_t first = 0, end = bins;
        ph_trim_zeros(type, (const char *)matrix + (size_t)b * phasor_type_size(type), count,
                      &first, &end);
        bands[b] = (ph_fft_band){first, end - first};
        total += end - first;
    }
    void *weights = ph_region_alloc_data(memory, total * phasor_type_size(type));
    for (int64_t b = 0, at = 0; b < count; b++)
        for (int64_t j = bands[b].first; j < bands[b].first + bands[b].count; j++)
            ph_store_double(type, weights, at++, ph_load_double(type, matrix, j * count + b));
    ph_fft_bank *bank = PH_NEW(memory, ph_fft_bank);
    *bank = (ph_fft_bank){bins, bands, weights};
    return bank;
}
