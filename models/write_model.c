/* Usage: write-model FILE
 *
 * Writes the ready model, or the sample sound, that the last part of the path names. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "recipes.h"

/* Through stdio, which is how WebAssembly can write. */
static bool write_model(const recipe *model, const char *path)
{
    phasor_builder *b = follow_recipe(model);
    const void *bytes;
    size_t size;
    phasor_status *status = phasor_builder_bytes(b, &bytes, &size);
    if (status) {
        fprintf(stderr, "write-model: %s\n", phasor_status_message(status));
        exit(EXIT_FAILURE);
    }
    FILE *file = fopen(path, "wb");
    const bool is_written = file && fwrite(bytes, 1, size, file) == size;
    phasor_builder_free(b);
    return file && fclose(file) == 0 && is_written;
}

int main(int argc, char **argv)
{
    const char *path = argc == 2 ? argv[1] : "", *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(file, "."), file);
    const recipe *found = strcmp(file + strlen(name), ".onnx") ? NULL : find_recipe(name);
    if (found || strcmp(file, "sample.wav") == 0) {
        if (found ? write_model(found, path) : write_sample(path))
            return EXIT_SUCCESS;
        fprintf(stderr, "write-model: cannot write %s: %s\n", path, strerror(errno));
        return EXIT_FAILURE;
    }
    fprintf(stderr, "usage: write-model [FOLDER/]FILE, where FILE is one of:");
    for (const recipe *model = recipes; model->name; model++)
        fprintf(stderr, " %s.onnx", model->name);
    fprintf(stderr, " sample.wav\n");
    return 2;
}
