#include <math.h>

#include "formats/picture/plot.h"

static const uint32_t white = 0xffffffff, no_value = 0xffc8c8c8;
static const double line_width = 1.5;

static uint32_t blend(uint32_t from, uint32_t to, double fraction)
{
    uint32_t mixed = 0;
    for (int shift = 0; shift < 32; shift += 8)
        mixed |= (uint32_t)lrint((from >> shift & 0xff) * (1 - fraction) +
                                 (to >> shift & 0xff) * fraction)
                 << shift;
    return mixed;
}

/* Nine points of the viridis scale. */
uint32_t scale_colour(double fraction)
{
    static const uint32_t stops[] = {0xff440154, 0xff472d7b, 0xff3b528b, 0xff2c728e, 0xff21918c,
                                     0xff28ae80, 0xff5ec962, 0xffaddc30, 0xfffde725};
    const size_t last = COUNT(stops) - 1;
    double place = fmin(fmax(fraction, 0), 1) * (double)last;
    size_t below = place < (double)last ? (size_t)place : last - 1;
    return blend(stops[below], stops[below + 1], place - (double)below);
}

/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
uint32_t line_colour(size_t line)
{
    static const uint32_t colours[MOST_LINES] = {0xff0072b2, 0xffd55e00, 0xff009e73, 0xffcc79a7,
                                                 0xffe69f00, 0xff56b4e9, 0xff000000, 0xffbfb52f};
    return colours[line];
}

static double fraction_of(const plot *drawn, double number)
{
    return (number - drawn->low) / (drawn->high - drawn->low);
}

/* A cell shows its highest value, so that a short event survives in a long recording. */
static void draw_heat_map(const plot *drawn, uint32_t *pixels)
{
    for (size_t y = 0; y < PLOT_HEIGHT; y++) {
        const double *row =
            drawn->highs + (PLOT_HEIGHT - 1 - y) * drawn->rows / PLOT_HEIGHT * drawn->columns;
        for (size_t x = 0; x < PLOT_WIDTH; x++) {
            double number = row[x * drawn->columns / PLOT_WIDTH];
            *pixels++ = isnan(number) ? no_value : scale_colour(fraction_of(drawn, number));
        }
    }
}

/* Points stand at the middles of their cells. */
static double interpolate(const plot *drawn, const double *cells, double x)
{
    double place = drawn->columns > 1 ? x * (double)drawn->columns / PLOT_WIDTH - 0.5 : 0;
    if (place < 0 || place > (double)drawn->columns - 1)
        return NAN;
    size_t before = (size_t)place;
    double fraction = place - (double)before;
    return fraction > 0 ? cells[before] * (1 - fraction) + cells[before + 1] * fraction
                        : cells[before];
}

static void draw_line(const plot *drawn, size_t line, uint32_t *pixels)
{
    const double *lows = drawn->lows + line * drawn->columns,
                 *highs = drawn->highs + line * drawn->columns;
    for (size_t x = 0; x < PLOT_WIDTH; x++) {
        double low = NAN, high = NAN;
        for (int half = 0; half < 3; half++) {
            low = fmin(low, interpolate(drawn, lows, (double)x + half / 2.0));
            high = fmax(high, interpolate(drawn, highs, (double)x + half / 2.0));
        }
        double top = (1 - fraction_of(drawn, high)) * PLOT_HEIGHT - line_width / 2;
        double bottom = (1 - fraction_of(drawn, low)) * PLOT_HEIGHT + line_width / 2;
        for (size_t y = 0; !isnan(low) && y < PLOT_HEIGHT; y++) {
            double covered = fmin(bottom, (double)y + 1) - fmax(top, (double)y);
            uint32_t *pixel = &pixels[y * PLOT_WIDTH + x];
            if (covered > 0)
                *pixel = blend(*pixel, line_colour(line), covered * (drawn->rows > 1 ? 0.8 : 1));
        }
    }
}

picture draw_data(arena *memory, const plot *drawn)
{
    const size_t count = (size_t)PLOT_WIDTH * PLOT_HEIGHT;
    uint32_t *pixels = ARENA_NEW(memory, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        pixels[i] = white;
    if (drawn->is_heat_map)
        draw_heat_map(drawn, pixels);
    for (size_t line = 0; !drawn->is_heat_map && line < drawn->rows; line++)
        draw_line(drawn, line, pixels);
    return (picture){PLOT_WIDTH, PLOT_HEIGHT, pixels};
}
