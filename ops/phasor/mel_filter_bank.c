/* MelFilterBank: triangles in hertz between corners that are evenly spaced in mels. */
#include <math.h>

#include "ops/ops.h"
#include "ops/phasor/operands.h"

enum { SR, N_FFT, N_MELS, FMIN, FMAX };

typedef struct mel_bank {
    double low, step; /* in mels */
    double bin_width; /* in hertz */
    int32_t is_htk, has_unit_area;
} mel_bank;

/* Slaney's scale is linear up to the knee, and from there takes 27 mels to a factor of 6.4. */
static const double knee_hertz = 1000, knee_mel = 15;

static double to_mel(bool is_htk, double hertz)
{
    if (is_htk)
        return 2595 * log10(1 + hertz / 700);
    return hertz < knee_hertz ? hertz * knee_mel / knee_hertz
                              : knee_mel + 27 * log(hertz / knee_hertz) / log(6.4);
}

static double corner_hertz(const mel_bank *bank, int64_t corner)
{
    double mel = bank->low + (double)corner * bank->step;
    if (bank->is_htk)
        return 700 * (pow(10, mel / 2595) - 1);
    return mel < knee_mel ? mel * knee_hertz / knee_mel
                          : knee_hertz * exp((mel - knee_mel) * log(6.4) / 27);
}

static phasor_status *fill_bank(const ph_host_call *call)
{
    const mel_bank *bank = call->arguments;
    const ph_tensor *y = &call->output_shapes[0];
    int64_t bins = y->shape.dims[1];
    for (int64_t band = 0; band < y->shape.dims[0]; band++) {
        double left = corner_hertz(bank, band), centre = corner_hertz(bank, band + 1),
               right = corner_hertz(bank, band + 2);
        double height = bank->has_unit_area ? 2 / (right - left) : 1;
        for (int64_t bin = 0; bin < bins; bin++) {
            PH_TRY(ph_pace(call->stop, band * bins + bin));
            double hertz = (double)bin * bank->bin_width, weight = 0;
            if (hertz > left && hertz < right)
                weight = height *
                         fmin((hertz - left) / (centre - left), (right - hertz) / (right - centre));
            ph_store_double(y->type, call->outputs[0], band * bins + bin, weight);
        }
    }
    return NULL;
}

static void lower_mel_filter_bank(ph_lowering *l)
{
    double rate = ph_positive_input(l, SR, "sr");
    int64_t length = ph_count_input(l, N_FFT, "n_fft", 1);
    int64_t bands = ph_has_input(l, N_MELS) ? ph_count_input(l, N_MELS, "n_mels", 1) : 128;
    double low = ph_has_input(l, FMIN) ? ph_number_input(l, FMIN, "fmin") : 0;
    double high = ph_has_input(l, FMAX) ? ph_number_input(l, FMAX, "fmax") : rate / 2;
    PH_REQUIRE(l, low >= 0 && low < high && isfinite(high),
               "fmin is %g and fmax is %g, but they must be finite, with 0 <= fmin < fmax", low,
               high);
    bool is_htk = ph_flag(l, "htk", false);
    mel_bank bank = {.low = to_mel(is_htk, low),
                     .step = (to_mel(is_htk, high) - to_mel(is_htk, low)) / ((double)bands + 1),
                     .bin_width = rate / (double)length,
                     .is_htk = is_htk,
                     .has_unit_area = ph_attr_choice(l, "norm", PH_CHOICES("slaney", "none")) == 0};
    ph_emission table = {PH_PARAMS(bank), PH_OUTPUT(ph_output_datatype(l, PH_FLOATS),
                                                    PH_EXTENTS(bands, length / 2 + 1))};
    ph_output_as(
        l, 0,
        ph_host(l, (ph_host_params){.name = "mel_filter_bank", .function = fill_bank}, &table)[0],
        table.outputs->type);
}

const ph_operator ph_mel_filter_bank_operators[] = {{"MelFilterBank", 1, 2, 5, 1, PH_NUMBERS,
                                                     .lower = lower_mel_filter_bank,
                                                     .domain = PH_PHASOR_DOMAIN},
                                                    {0}};
