#include "recipes.h"

#include <stdio.h>
#include <string.h>

#include "blocks.h"

const recipe recipes[] = {
    {"log-mel", build_log_mel, SPEECH_RATE, "Whisper's log-mel spectrogram of 80 bands"},
    {"log-mel-stream", build_log_mel_stream, SPEECH_RATE,
     "Whisper's log-mel spectrogram, with no floor under its peak"},
    {"kaldi-fbank", build_kaldi_fbank, SPEECH_RATE, "Kaldi's log filter bank of 80 bands"},
    {"mfcc", build_mfcc, SPEECH_RATE, "13 mel-frequency cepstral coefficients"},
    {"spectrogram", build_spectrogram, SPEECH_RATE, "Power spectrogram, 512 points"},
    {"iq-spectrogram", build_iq_spectrogram, 0, "Power spectrogram of radio, 1,024 points"},
    {"welch-psd", build_welch_psd, SPEECH_RATE, "Welch's power spectral density, 512 points"},
    {"eeg-band-power", build_eeg_band_power, EEG_RATE, "Delta to gamma power for each second"},
    {"fir-filter", build_fir_filter, SPEECH_RATE, "FIR filter by FFT; by default a low-pass"},
    {"denoise", build_denoise, SPEECH_RATE, "Spectral gate against steady noise"},
    {0},
};

const recipe *find_recipe(const char *name)
{
    for (const recipe *model = recipes; model->name; model++)
        if (!strcmp(model->name, name))
            return model;
    return NULL;
}

phasor_builder *follow_recipe(const recipe *model)
{
    char rate[16];
    snprintf(rate, sizeof rate, "%d", model->sample_rate);
    phasor_builder *b = phasor_builder_create(model->name, OPSET);
    phasor_builder_metadata(b, "description", model->description);
    if (model->sample_rate)
        phasor_builder_metadata(b, "sample_rate", rate);
    model->build(b);
    return b;
}
