#include "config.h"

#include "formats/formats.h"

#ifdef HAVE_LIBPNG

#include <png.h>

#include "formats/picture/plot.h"

static bool encode(arena *memory, const picture *image, FILE *file)
{
    size_t count = (size_t)image->width * (size_t)image->height;
    unsigned char *bytes = ARENA_NEW(memory, unsigned char, 3 * count);
    for (size_t i = 0; i < 3 * count; i++)
        bytes[i] = (unsigned char)(image->pixels[i / 3] >> (16 - 8 * (i % 3)));
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)image->width,
                     .height = (png_uint_32)image->height,
                     .format = PNG_FORMAT_RGB};
    return png_image_write_to_stdio(&png, file, 0, bytes, 0, NULL) ||
           (check_writes(file) && fail("%s", png.message));
}

static bool draw(arena *memory, const result *output, FILE *file)
{
    plot drawn;
    TRY(make_plot(memory, output, &drawn));
    picture image = draw_data(memory, &drawn);
    return add_labels(memory, &drawn, &image) && encode(memory, &image, file);
}

static bool write_file(const output_file *output, const result *results, size_t count)
{
    (void)count;
    arena memory = {0};
    bool done = draw(&memory, results, output->file);
    arena_free(&memory);
    return done;
}

const format png_format = {"png", .write = write_file};

#else

const format png_format = {"png", .missing = "libpng"};

#endif
