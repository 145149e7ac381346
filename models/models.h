/* The ready models. Each function adds a whole graph to an empty builder. */
#ifndef MODELS_MODELS_H
#define MODELS_MODELS_H

#include <phasor/builder.h>

enum { SPEECH_RATE = 16000, EEG_RATE = 200 };

void build_log_mel(phasor_builder *b);
void build_log_mel_stream(phasor_builder *b);
void build_kaldi_fbank(phasor_builder *b);
void build_mfcc(phasor_builder *b);
void build_spectrogram(phasor_builder *b);
void build_welch_psd(phasor_builder *b);
void build_eeg_band_power(phasor_builder *b);
void build_fir_filter(phasor_builder *b);
void build_denoise(phasor_builder *b);

/* A few seconds of synthetic speech, as a WAV file at SPEECH_RATE. On failure errno says why. */
bool write_sample(const char *path);

#endif
