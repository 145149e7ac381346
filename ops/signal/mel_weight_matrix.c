#include <math.h>
#include <string.h>

#include "ops/ops.h"
#include "ops/signal/arguments.h"

typedef struct mel_grid {
    double low, step; /* in mels */
    double dft_length, sample_rate;
} mel_grid;

static double hertz_to_mel(double hertz)
{
    return 2595 * log10(1 + hertz / 700);
}

/* The row of corner i; band i rises from corner i, peaks at i + 1 and ends at i + 2. */
static double corner(const mel_grid *grid, int64_t i)
{
    double hertz = 700 * (pow(10, (grid->low + (double)i * grid->step) / 2595) - 1);
    return floor((grid->dft_length + 1) * hertz / grid->sample_rate);
}

static phasor_status *fill_matrix(const ph_host_call *call)
{
    const ph_tensor *y = &call->output_shapes[0];
    int64_t last_row = y->shape.dims[0] - 1, bands = y->shape.dims[1];
    if (bands == 0)
        return NULL;
    void *weights = call->outputs[0];
    memset(weights, 0, (size_t)ph_shape_count(&y->shape) * phasor_type_size(y->type));
    for (int64_t band = 0; band < bands; band++) {
        PH_TRY(ph_pace(call->stop, band));
        int64_t rows[3];
        for (int i = 0; i < 3; i++)
            rows[i] = ph_clamp((int64_t)corner(call->arguments, band + i), 0, last_row);
        int64_t left = rows[0], centre = rows[1], right = rows[2];
        for (int64_t j = left; j < centre; j++)
            ph_store_double(y->type, weights, j * bands + band,
                            (double)(j - left) / (double)(centre - left));
        ph_store_double(y->type, weights, centre * bands + band, 1);
        for (int64_t j = centre + 1; j < right; j++)
            ph_store_double(y->type, weights, j * bands + band,
                            (double)(right - j) / (double)(right - centre));
    }
    return NULL;
}

static void lower_mel_weight_matrix(ph_lowering *l)
{
    int64_t bands = ph_count_input(l, 0, "num_mel_bins", 0);
    int64_t length = ph_count_input(l, 1, "dft_length", 1);
    int64_t rate = ph_count_input(l, 2, "sample_rate", 1), rows = length / 2 + 1;
    ph_input_of(l, 3, PH_FLOATS);
    ph_input_of(l, 4, PH_FLOATS);
    double low = ph_input_double(l, 3), high = ph_input_double(l, 4);
    PH_REQUIRE(l, low >= 0 && low <= high,
               "lower_edge_hertz is %g and upper_edge_hertz is %g, but 0 <= lower <= upper must "
               "hold",
               low, high);
    phasor_type type = ph_output_datatype(l, PH_NUMBERS);

    int64_t corners = ph_checked_add(l, bands, 2);
    mel_grid grid = {.low = hertz_to_mel(low),
                     .step = (hertz_to_mel(high) - hertz_to_mel(low)) / (double)corners,
                     .dft_length = (double)length,
                     .sample_rate = (double)rate};
    PH_REQUIRE(l, corner(&grid, corners - 1) < (double)rows,
               "upper_edge_hertz of %g puts the last band beyond the %" PRId64
               " bins that reach half the sample_rate of %" PRId64,
               high, rows, rate);
    ph_output_as(
        l, 0,
        ph_host(l, (ph_host_params){.name = "mel_weight_matrix", .function = fill_matrix},
                &(ph_emission){PH_PARAMS(grid), PH_OUTPUT(type, PH_EXTENTS(rows, bands))})[0],
        type);
}

const ph_operator ph_mel_weight_matrix_operators[] = {
    {"MelWeightMatrix", 17, 5, 5, 1, PH_INDICES, .lower = lower_mel_weight_matrix}, {0}};
