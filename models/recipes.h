/* The ready models, which the build writes to files and onnx-runner holds. */
#ifndef MODELS_RECIPES_H
#define MODELS_RECIPES_H

#include <phasor/builder.h>

typedef struct recipe {
    const char *name;
    void (*build)(phasor_builder *b);
    int sample_rate; /* 0 if any will do */
    const char *description;
} recipe;

/* Up to one with no name. */
extern const recipe recipes[];

/* NULL for an unknown name. */
const recipe *find_recipe(const char *name);
/* The caller frees it. */
phasor_builder *follow_recipe(const recipe *model);

enum { SPEECH_RATE = 16000, EEG_RATE = 200 };

/* Each adds a whole graph to an empty builder. */
void build_log_mel(phasor_builder *b);
void build_log_mel_stream(phasor_builder *b);
void build_kaldi_fbank(phasor_builder *b);
void build_mfcc(phasor_builder *b);
void build_spectrogram(phasor_builder *b);
void build_iq_spectrogram(phasor_builder *b);
void build_welch_psd(phasor_builder *b);
void build_eeg_band_power(phasor_builder *b);
void build_fir_filter(phasor_builder *b);
void build_denoise(phasor_builder *b);

/* A few seconds of synthetic speech, as a WAV file at SPEECH_RATE. On failure errno says why. */
bool write_sample(const char *path);

#endif
