/* Pictures of outputs: a heat map for a matrix, and a line plot for a series or a few of them. */
#ifndef RUNNER_FORMATS_PICTURE_PLOT_H
#define RUNNER_FORMATS_PICTURE_PLOT_H

#include "formats/result.h"

enum { PLOT_WIDTH = 1000, PLOT_HEIGHT = 400, MOST_LINES = 8 };

/* An output reduced to no more cells than the picture has pixels. */
typedef struct plot {
    const char *title, *x_label, *y_label, *value_label;
    bool is_heat_map;
    size_t x_count, y_count; /* of the data; y counts the lines of a line plot */
    double x_step;
    size_t columns, rows;
    double *lows, *highs; /* of each cell's finite values, row by row; NaN if it has none */
    double low, high;     /* the range that is drawn */
} plot;

bool make_plot(arena *memory, const result *output, plot *made);

/* Pixels are 0xffRRGGBB. */
typedef struct picture {
    int width, height;
    uint32_t *pixels;
} picture;

/* PLOT_WIDTH by PLOT_HEIGHT pixels of data, and nothing else. */
picture draw_data(arena *memory, const plot *drawn);
/* Adds the title, axes and colour scale around it. Without Cairo, says so and leaves it as it is.
 */
bool add_labels(arena *memory, const plot *drawn, picture *image);

/* From dark to light in even steps of lightness, for 0 to 1. */
uint32_t scale_colour(double fraction);
uint32_t line_colour(size_t line);

#endif
