/* Pictures of outputs: a heat map for a matrix, and a line plot for a series or a few of them. */
#ifndef RUNNER_FORMATS_PICTURE_PLOT_H
#define RUNNER_FORMATS_PICTURE_PLOT_H

#include "formats/result.h"

enum { PLOT_WIDTH = 1000, PLOT_HEIGHT = 400, MOST_LINES = 8 };

/* An output reduced to no more cells than the picture has pixels. */
typedef struct plot {
    const char *title, *value_label;
    bool is_heat_map;
    legend_axis x, y; /* y counts the lines of a line plot */
    size_t columns, rows;
    double *lows, *highs; /* of each cell's finite values, row by row; NaN if it has none */
    double low, high;     /* the range that is drawn */
} plot;

bool make_plot(arena *memory, const result *output, plot *made);

#endif
