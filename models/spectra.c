/* Estimates of power over frequency. */
#include "blocks.h"
#include "recipes.h"

enum { N_FFT = 512 };

void build_spectrogram(phasor_builder *b)
{
    describe(b, "axes.power", "[\"batch\"," BINS_AXIS "," TIME_AXIS "]", 0.0, 1.0 / N_FFT,
             N_FFT / 4);
    describe(b, "quantity.power", "power");
    phasor_add_output(b, "power", PHASOR_FLOAT32, "[batch,257,frames]",
                      power_spectrogram(b, audio_input(b), N_FFT, N_FFT / 4, "reflect"));
}

/* With the lowest frequency first, and scaled so that a tone at full scale is 1. */
void build_iq_spectrogram(phasor_builder *b)
{
    enum { BINS = 1024, HOP = BINS / 2 };
    describe(b, "axes.power", "[\"batch\"," TIME_AXIS "," BINS_AXIS "]", HOP, -0.5, 1.0 / BINS);
    describe(b, "quantity.power", "power");
    describe(b, "unit.power", "{input}^2");
    phasor_value *iq = phasor_add_input(b, "iq", PHASOR_FLOAT32, "[batch,samples,2]");
    phasor_value *window = OP("Mul", OP("HannWindow", integer(b, BINS)), real(b, 2.0 / BINS));
    phasor_value *spectra = OP("STFT", OP("Pad", iq, INTS(0, HOP, 0, 0, HOP, 0)), integer(b, HOP),
                               window, integer(b, BINS));
    phasor_value *power = power_of(b, phasor_set_int(spectra, "onesided", 0));
    phasor_value *centred =
        OP("Concat", slice(b, power, 2, BINS / 2, BINS), slice(b, power, 2, 0, BINS / 2));
    phasor_add_output(b, "power", PHASOR_FLOAT32, "[batch,frames,1024]",
                      phasor_set_int(centred, "axis", 2));
}

/* The power [batch, segments, bins] of segments without their mean, under `window`. */
static phasor_value *segment_power(phasor_builder *b, phasor_value *segments, phasor_value *window,
                                   int n_fft)
{
    phasor_value *centred = OP("Sub", segments, reduce(b, "ReduceMean", segments, PHASOR_INTS(2)));
    return power_of(b, spectra_of(b, OP("Mul", centred, window), integer(b, n_fft)));
}

/* A bin stands for its negative twin too, but the first and the last have none. */
static double density_weight(int64_t row, int64_t bin)
{
    (void)row;
    return (bin % (N_FFT / 2) ? 2.0 : 1.0) / SPEECH_RATE;
}

void build_welch_psd(phasor_builder *b)
{
    describe(b, "axes.psd", "[\"batch\"," BINS_AXIS "]", 0.0, 1.0 / N_FFT);
    describe(b, "quantity.psd", "power");
    describe(b, "unit.psd", "{input}^2/Hz");
    phasor_value *audio = audio_input(b), *samples = extent(b, audio, 1);
    /* A short signal is one short segment. Hann's window needs two elements to be more than 0. */
    phasor_value *size = OP("Clip", samples, integer(b, 2), integer(b, N_FFT));
    phasor_value *lack = OP("Max", OP("Sub", integer(b, N_FFT), samples), integer(b, 0));
    phasor_value *segments =
        frames_of(b, pad_ends(b, audio, integer(b, 0), lack, "edge"), N_FFT, N_FFT / 2);
    segments = OP("Slice", segments, INTS(0), listed(b, size), INTS(2));

    phasor_value *window = OP("HannWindow", size);
    phasor_value *mean =
        reduce(b, "ReduceMean", segment_power(b, segments, window, N_FFT), PHASOR_INTS(1));
    phasor_value *weights =
        OP("Div", table(b, 0, N_FFT / 2 + 1, density_weight), OP("ReduceSumSquare", window));
    phasor_add_output(b, "psd", PHASOR_FLOAT32, "[batch,257]",
                      OP("Mul", OP("Squeeze", mean, INTS(1)), weights));
}

enum { EPOCH = EEG_RATE, EEG_BANDS = 5 };

/* Bins are 1 Hz wide. The squares of Hann's window add up to 3/8 of its length. */
static double band_weight(int64_t hertz, int64_t band)
{
    const int edges[EEG_BANDS + 1] = {1, 4, 8, 13, 30, 45};
    return hertz >= edges[band] && hertz < edges[band + 1] ? 2 / (EEG_RATE * 0.375 * EPOCH) : 0;
}

void build_eeg_band_power(phasor_builder *b)
{
    describe(b, "axes.band_power",
             "[\"channel\"," TIME_AXIS ",{\"name\":\"band\",\"labels\":"
             "[\"delta\",\"theta\",\"alpha\",\"beta\",\"gamma\"]}]",
             EPOCH);
    describe(b, "quantity.band_power", "power");
    describe(b, "unit.band_power", "{input}^2");
    phasor_value *eeg = phasor_add_input(b, "eeg", PHASOR_FLOAT32, "[channels,samples]");
    phasor_value *power = segment_power(b, frames_of(b, eeg, EPOCH, EPOCH),
                                        OP("HannWindow", integer(b, EPOCH)), EPOCH);
    phasor_add_output(b, "band_power", PHASOR_FLOAT32, "[channels,seconds,5]",
                      OP("MatMul", power, table(b, EPOCH / 2 + 1, EEG_BANDS, band_weight)));
}
