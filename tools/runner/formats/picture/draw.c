#include "config.h"

#ifdef HAVE_CAIRO

#include "formats/picture/draw.h"

#include <math.h>

static const uint32_t no_value = 0xc8c8c8;

void set_colour(cairo_t *canvas, uint32_t colour)
{
    cairo_set_source_rgb(canvas, (colour >> 16 & 0xff) / 255.0, (colour >> 8 & 0xff) / 255.0,
                         (colour & 0xff) / 255.0);
}

static uint32_t blend(uint32_t from, uint32_t to, double fraction)
{
    uint32_t mixed = 0;
    for (int shift = 0; shift < 24; shift += 8)
        mixed |= (uint32_t)lrint((from >> shift & 0xff) * (1 - fraction) +
                                 (to >> shift & 0xff) * fraction)
                 << shift;
    return mixed;
}

/* Nine points of the viridis scale. */
uint32_t scale_colour(double fraction)
{
    static const uint32_t stops[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                     0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
    const size_t last = COUNT(stops) - 1;
    double place = fmin(fmax(fraction, 0), 1) * (double)last;
    size_t below = place < (double)last ? (size_t)place : last - 1;
    return blend(stops[below], stops[below + 1], place - (double)below);
}

/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
uint32_t line_colour(size_t line)
{
    static const uint32_t colours[MOST_LINES] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                                 0xe69f00, 0x56b4e9, 0x000000, 0xbfb52f};
    return colours[line];
}

static double fraction_of(const plot *drawn, double number)
{
    return (number - drawn->low) / (drawn->high - drawn->low);
}

/* A cell shows its highest value, so that a short event survives in a long recording. */
static void draw_heat_map(cairo_t *canvas, const plot *drawn)
{
    cairo_surface_t *cells =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)drawn->columns, (int)drawn->rows);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(cells);
    const size_t pitch = (size_t)cairo_image_surface_get_stride(cells) / sizeof *pixels;
    for (size_t cell = 0; pixels && cell < drawn->rows * drawn->columns; cell++) {
        const double number = drawn->highs[cell];
        pixels[cell / drawn->columns * pitch + cell % drawn->columns] =
            isnan(number) ? no_value : scale_colour(fraction_of(drawn, number));
    }
    cairo_surface_mark_dirty(cells);
    cairo_translate(canvas, LEFT, PLOT_BOTTOM);
    cairo_scale(canvas, PLOT_WIDTH / (double)drawn->columns, -PLOT_HEIGHT / (double)drawn->rows);
    cairo_set_source_surface(canvas, cells, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(canvas), CAIRO_FILTER_NEAREST);
    cairo_paint(canvas);
    cairo_surface_destroy(cells);
}

/* Through the middle of each cell, from its lowest value to its highest, and back in the next. */
static void draw_line(cairo_t *canvas, const plot *drawn, size_t line)
{
    const double width = PLOT_WIDTH / (double)drawn->columns;
    for (size_t column = 0; column < drawn->columns; column++) {
        const size_t cell = line * drawn->columns + column;
        const double ends[] = {drawn->lows[cell], drawn->highs[cell]};
        const double x = LEFT + ((double)column + 0.5) * width;
        if (isnan(*ends))
            cairo_new_sub_path(canvas);
        for (size_t i = column; !isnan(*ends) && i < column + 2; i++)
            cairo_line_to(canvas,
                          drawn->columns > 1 ? x
                          : i                ? PLOT_RIGHT
                                             : LEFT,
                          PLOT_BOTTOM -
                              fmin(fmax(fraction_of(drawn, ends[i % 2]), 0), 1) * PLOT_HEIGHT);
    }
    cairo_push_group(canvas);
    set_colour(canvas, line_colour(line));
    cairo_stroke(canvas);
    cairo_pop_group_to_source(canvas);
    cairo_paint_with_alpha(canvas, drawn->rows > 1 ? 0.8 : 1);
}

void draw_data(cairo_t *canvas, const plot *drawn)
{
    cairo_save(canvas);
    cairo_rectangle(canvas, LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT);
    cairo_clip(canvas);
    cairo_set_line_width(canvas, 1.5);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(canvas, CAIRO_LINE_CAP_ROUND);
    if (drawn->is_heat_map)
        draw_heat_map(canvas, drawn);
    for (size_t line = 0; !drawn->is_heat_map && line < drawn->rows; line++)
        draw_line(canvas, drawn, line);
    cairo_restore(canvas);
}

#endif
