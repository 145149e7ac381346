/* A plot on a page, through Cairo. */
#ifndef RUNNER_FORMATS_PICTURE_DRAW_H
#define RUNNER_FORMATS_PICTURE_DRAW_H

#include <cairo.h>

#include "formats/picture/plot.h"

enum { LEFT = 90, RIGHT = 120, TOP = 44, BOTTOM = 58 }; /* margins */
enum { PLOT_RIGHT = LEFT + PLOT_WIDTH, PLOT_BOTTOM = TOP + PLOT_HEIGHT };

void draw_data(cairo_t *canvas, const plot *drawn);
/* The title, the axes, and the colour scale or the lines' names. */
void draw_labels(arena *memory, cairo_t *canvas, const plot *drawn);

/* Colours are 0xRRGGBB. */
void set_colour(cairo_t *canvas, uint32_t colour);
/* From dark to light in even steps of lightness, for 0 to 1. */
uint32_t scale_colour(double fraction);
uint32_t line_colour(size_t line);

#endif
