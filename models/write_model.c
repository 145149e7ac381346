/* Usage: write-model FILE
 *
 * Writes the ready model, or the sample sound, that the last part of the path names. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blocks.h"
#include "models.h"

typedef struct recipe {
    const char *file;
    void (*build)(phasor_builder *b);
    int sample_rate;
    const char *description;
} recipe;

static const recipe recipes[] = {
    {"log-mel.onnx", build_log_mel, SPEECH_RATE, "Whisper's log-mel spectrogram of 80 bands"},
    {"log-mel-stream.onnx", build_log_mel_stream, SPEECH_RATE,
     "Whisper's log-mel spectrogram, with no floor under its peak"},
    {"kaldi-fbank.onnx", build_kaldi_fbank, SPEECH_RATE, "Kaldi's log filter bank of 80 bands"},
    {"mfcc.onnx", build_mfcc, SPEECH_RATE, "13 mel-frequency cepstral coefficients"},
    {"spectrogram.onnx", build_spectrogram, SPEECH_RATE, "Power spectrogram, 512 points"},
    {"welch-psd.onnx", build_welch_psd, SPEECH_RATE, "Welch's power spectral density, 512 points"},
    {"eeg-band-power.onnx", build_eeg_band_power, EEG_RATE, "Delta to gamma power for each second"},
    {"fir-filter.onnx", build_fir_filter, SPEECH_RATE, "FIR filter by FFT; by default a low-pass"},
    {"denoise.onnx", build_denoise, SPEECH_RATE, "Spectral gate against steady noise"},
    {0},
};

/* Through stdio, which is how WebAssembly can write. */
static bool write_model(const recipe *model, const char *path)
{
    char name[32], rate[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(model->file, "."), model->file);
    snprintf(rate, sizeof rate, "%d", model->sample_rate);
    phasor_builder *b = phasor_builder_create(name, OPSET);
    phasor_builder_metadata(b, "description", model->description);
    phasor_builder_metadata(b, "sample_rate", rate);
    model->build(b);
    const void *bytes;
    size_t size;
    check(phasor_builder_bytes(b, &bytes, &size));
    FILE *file = fopen(path, "wb");
    const bool is_written = file && fwrite(bytes, 1, size, file) == size;
    phasor_builder_free(b);
    return file && fclose(file) == 0 && is_written;
}

int main(int argc, char **argv)
{
    const char *path = argc == 2 ? argv[1] : "", *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    const recipe *found = recipes;
    while (found->file && strcmp(file, found->file) != 0)
        found++;
    if (found->file || strcmp(file, "sample.wav") == 0) {
        if (found->file ? write_model(found, path) : write_sample(path))
            return EXIT_SUCCESS;
        fprintf(stderr, "write-model: cannot write %s: %s\n", path, strerror(errno));
        return EXIT_FAILURE;
    }
    fprintf(stderr, "usage: write-model [FOLDER/]FILE, where FILE is one of:");
    for (const recipe *model = recipes; model->file; model++)
        fprintf(stderr, " %s", model->file);
    fprintf(stderr, " sample.wav\n");
    return 2;
}
