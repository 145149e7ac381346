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
    {"log-mel.onnx", build_log_mel, SPEECH_RATE, "Whisper's log-mel spectrogram of 80 bands"}, {0}};

static void write_model(const recipe *model, const char *path)
{
    char name[32], rate[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(model->file, "."), model->file);
    snprintf(rate, sizeof rate, "%d", model->sample_rate);
    phasor_builder *b = phasor_builder_create(name, OPSET);
    phasor_builder_metadata(b, "description", model->description);
    phasor_builder_metadata(b, "sample_rate", rate);
    model->build(b);
    check(phasor_builder_save(b, path));
    phasor_builder_free(b);
}

int main(int argc, char **argv)
{
    const char *path = argc == 2 ? argv[1] : "", *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    for (const recipe *model = recipes; model->file; model++) {
        if (strcmp(file, model->file) == 0) {
            write_model(model, path);
            return EXIT_SUCCESS;
        }
    }
    if (strcmp(file, "sample.wav") == 0) {
        if (write_sample(path))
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
