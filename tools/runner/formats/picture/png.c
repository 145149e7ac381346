#include "config.h"

#include "formats/formats.h"

#ifdef HAVE_CAIRO

#include "formats/picture/draw.h"

static cairo_status_t write_piece(void *file, const unsigned char *bytes, unsigned size)
{
    return write_bytes(file, bytes, size) ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static bool draw(arena *memory, const result *output, FILE *file)
{
    plot drawn;
    TRY(make_plot(memory, output, &drawn));
    cairo_surface_t *page =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, PLOT_RIGHT + RIGHT, PLOT_BOTTOM + BOTTOM);
    cairo_t *canvas = cairo_create(page);
    set_colour(canvas, 0xffffff);
    cairo_paint(canvas);
    draw_data(canvas, &drawn);
    draw_labels(memory, canvas, &drawn);
    cairo_status_t status = cairo_status(canvas);
    status = status ? status : cairo_surface_write_to_png_stream(page, write_piece, file);
    cairo_destroy(canvas);
    cairo_surface_destroy(page);
    return !status ||
           (check_writes(file) && fail("cannot draw: %s", cairo_status_to_string(status)));
}

static bool write_file(const output_file *output, const result *results, size_t count)
{
    (void)count;
    arena memory = {0};
    bool done = draw(&memory, results, output->file);
    arena_free(&memory);
    return done;
}

const format png_format = {"png", .write = write_file, .shows_legend = true};

#else

const format png_format = {"png", .missing = "Cairo"};

#endif
