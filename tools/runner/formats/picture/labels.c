#include "config.h"

#ifdef HAVE_CAIRO

#include <math.h>
#include <string.h>

#include "formats/picture/draw.h"

enum { TICK = 5, BAR_GAP = 16, BAR_WIDTH = 16, MOST_LABELS = 20 };
static const uint32_t ink = 0x222222;
static const double quarter_turn = 1.5707963267948966;

/* `anchor` is 0, 0.5 or 1 for text that starts, is centred or ends at the point. */
static void put_text(cairo_t *canvas, const char *text, double x, double y, double anchor,
                     double angle)
{
    cairo_text_extents_t extents;
    cairo_text_extents(canvas, text, &extents);
    cairo_save(canvas);
    cairo_translate(canvas, x, y);
    cairo_rotate(canvas, angle);
    cairo_move_to(canvas, round(-anchor * extents.x_advance), 5);
    cairo_show_text(canvas, text);
    cairo_restore(canvas);
}

typedef struct ruler {
    enum { BELOW, ON_LEFT, ON_RIGHT } side;
    double edge; /* the pixel coordinate of its line */
} ruler;

static void draw_tick(cairo_t *canvas, ruler along, double fraction, const char *text)
{
    if (along.side == BELOW) {
        double x = floor(LEFT + fraction * PLOT_WIDTH) - 0.5;
        cairo_rectangle(canvas, x - 0.5, along.edge, 1, TICK);
        cairo_fill(canvas);
        put_text(canvas, text, x, along.edge + 3 * TICK + 1, 0.5, 0);
    } else {
        double y = floor(PLOT_BOTTOM - fraction * PLOT_HEIGHT),
               way = along.side == ON_LEFT ? -1 : 1;
        cairo_rectangle(canvas, along.edge, y, way * TICK, 1);
        cairo_fill(canvas);
        put_text(canvas, text, along.edge + way * (TICK + 4), y, along.side == ON_LEFT, 0);
    }
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(ruler along, double span)
{
    double rough = fabs(span) / (along.side == BELOW ? 12 : 9);
    double power = pow(10, floor(log10(rough)));
    return power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
}

static void draw_scale(cairo_t *canvas, ruler along, double from, double to, double least_step)
{
    double step = fmax(tick_step(along, to - from), least_step),
           first = ceil(fmin(from, to) / step);
    for (int i = 0; (first + i) * step <= fmax(from, to) && i < MOST_LABELS; i++) {
        char text[32];
        (void)snprintf(text, sizeof text, "%.8g", (first + i) * step + 0.0);
        draw_tick(canvas, along, ((first + i) * step - from) / (to - from), text);
    }
}

static const char *element_text(arena *memory, const legend_axis *of, size_t index)
{
    if (of->labels)
        return valid_utf8(memory, of->labels[index]);
    return arena_format(memory, "%.8g",
                        of->classes ? (double)of->classes[index] : coordinate_of(of, index));
}

/* Gives the axis's title. A step of time starts at its coordinate, and any other is centred on it.
 */
static const char *draw_axis(arena *memory, cairo_t *canvas, ruler along, const legend_axis *of)
{
    const char *unit = of->unit;
    const double count = (double)of->extent;
    if (of->labels || of->classes || of->values) {
        const size_t step = of->extent <= MOST_LABELS ? 1 : (size_t)tick_step(along, count);
        for (size_t i = 0; i < of->extent; i += step)
            draw_tick(canvas, along, ((double)i + 0.5) / count, element_text(memory, of, i));
    } else if (of->step == 0) {
        unit = NULL;
        draw_scale(canvas, along, -0.5, count - 0.5, 1);
    } else {
        const double from = of->start - (strcmp(of->name, "time") ? of->step / 2 : 0);
        const double to = from + count * of->step;
        const bool is_radio = unit && !strcmp(unit, "Hz") && fmax(fabs(from), fabs(to)) >= 2e5;
        unit = is_radio ? "MHz" : unit;
        draw_scale(canvas, along, from / (is_radio ? 1e6 : 1), to / (is_radio ? 1e6 : 1), 0);
    }
    return valid_utf8(memory, with_unit(memory, of->name ? of->name : "index", unit));
}

static void draw_colour_bar(cairo_t *canvas, const plot *drawn)
{
    for (int y = 0; y < PLOT_HEIGHT; y++) {
        set_colour(canvas, scale_colour(1 - (y + 0.5) / PLOT_HEIGHT));
        cairo_rectangle(canvas, PLOT_RIGHT + BAR_GAP, TOP + y, BAR_WIDTH, 1);
        cairo_fill(canvas);
    }
    set_colour(canvas, ink);
    draw_scale(canvas, (ruler){ON_RIGHT, PLOT_RIGHT + BAR_GAP + BAR_WIDTH}, drawn->low, drawn->high,
               0);
}

static void draw_line_names(arena *memory, cairo_t *canvas, const plot *drawn)
{
    for (size_t line = 0; drawn->rows > 1 && line < drawn->rows; line++) {
        const legend_axis *lines = &drawn->y;
        double y = TOP + 10 + 22 * (double)line;
        const char *text = lines->labels || lines->classes || has_coordinates(lines)
                               ? element_text(memory, lines, line)
                               : arena_format(memory, "[%zu]", line);
        set_colour(canvas, line_colour(line));
        cairo_rectangle(canvas, PLOT_RIGHT + BAR_GAP, y - 1, 22, 3);
        cairo_fill(canvas);
        set_colour(canvas, ink);
        put_text(canvas, text, PLOT_RIGHT + BAR_GAP + 30, y, 0, 0);
    }
}

/* On a system with no fonts, Cairo falls back on the one that it has built in. */
void draw_labels(arena *memory, cairo_t *canvas, const plot *drawn)
{
    cairo_select_font_face(canvas, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(canvas, 16);
    set_colour(canvas, ink);
    put_text(canvas, valid_utf8(memory, drawn->title), LEFT, TOP / 2.0, 0, 0);
    cairo_set_font_size(canvas, 13);
    cairo_set_line_width(canvas, 1);
    cairo_rectangle(canvas, LEFT - 0.5, TOP - 0.5, PLOT_WIDTH + 1, PLOT_HEIGHT + 1);
    cairo_stroke(canvas);

    const char *values = valid_utf8(memory, drawn->value_label);
    const double middle = TOP + PLOT_HEIGHT / 2.0;
    const ruler left = {ON_LEFT, LEFT};
    put_text(canvas, draw_axis(memory, canvas, (ruler){BELOW, PLOT_BOTTOM}, &drawn->x),
             LEFT + PLOT_WIDTH / 2.0, PLOT_BOTTOM + BOTTOM - 18, 0.5, 0);
    if (drawn->is_heat_map) {
        put_text(canvas, draw_axis(memory, canvas, left, &drawn->y), 16, middle, 0.5,
                 -quarter_turn);
        draw_colour_bar(canvas, drawn);
        put_text(canvas, values, PLOT_RIGHT + RIGHT - 14, middle, 0.5, -quarter_turn);
    } else {
        draw_scale(canvas, left, drawn->low, drawn->high, 0);
        put_text(canvas, values, 16, middle, 0.5, -quarter_turn);
        draw_line_names(memory, canvas, drawn);
    }
}

#endif
