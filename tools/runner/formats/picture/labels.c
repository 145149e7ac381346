#include "config.h"

#include "formats/picture/plot.h"

#ifdef HAVE_CAIRO

#include <cairo.h>
#include <math.h>
#include <string.h>

enum { LEFT = 90, RIGHT = 120, TOP = 44, BOTTOM = 58, TICK = 5, BAR_GAP = 16, BAR_WIDTH = 16 };
enum { PLOT_RIGHT = LEFT + PLOT_WIDTH, PLOT_BOTTOM = TOP + PLOT_HEIGHT };
static const uint32_t ink = 0xff222222;
static const double quarter_turn = 1.5707963267948966;

static void set_colour(cairo_t *canvas, uint32_t colour)
{
    cairo_set_source_rgb(canvas, (colour >> 16 & 0xff) / 255.0, (colour >> 8 & 0xff) / 255.0,
                         (colour & 0xff) / 255.0);
}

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

typedef struct axis {
    double low, high;
    bool is_whole;
    enum { BELOW, ON_LEFT, ON_RIGHT } side;
    double edge; /* the pixel coordinate of its line */
} axis;

/* 1, 2 or 5 times a power of ten. */
static double tick_step(const axis *along)
{
    double rough = (along->high - along->low) / (along->side == BELOW ? 12 : 9);
    double power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    return along->is_whole ? fmax(step, 1) : step;
}

static void draw_axis(cairo_t *canvas, axis along)
{
    double step = tick_step(&along), first = ceil(along.low / step);
    for (int i = 0; (first + i) * step <= along.high; i++) {
        double number = (first + i) * step,
               fraction = (number - along.low) / (along.high - along.low);
        char text[32];
        (void)snprintf(text, sizeof text, "%.8g", number + 0.0);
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
}

static void draw_colour_bar(cairo_t *canvas, const plot *drawn)
{
    for (int y = 0; y < PLOT_HEIGHT; y++) {
        set_colour(canvas, scale_colour(1 - (y + 0.5) / PLOT_HEIGHT));
        cairo_rectangle(canvas, PLOT_RIGHT + BAR_GAP, TOP + y, BAR_WIDTH, 1);
        cairo_fill(canvas);
    }
    set_colour(canvas, ink);
    draw_axis(canvas,
              (axis){drawn->low, drawn->high, false, ON_RIGHT, PLOT_RIGHT + BAR_GAP + BAR_WIDTH});
    put_text(canvas, drawn->value_label, PLOT_RIGHT + RIGHT - 14, TOP + PLOT_HEIGHT / 2.0, 0.5,
             -quarter_turn);
}

static void draw_legend(cairo_t *canvas, const plot *drawn)
{
    for (size_t line = 0; drawn->rows > 1 && line < drawn->rows; line++) {
        char text[32];
        double y = TOP + 10 + 22 * (double)line;
        (void)snprintf(text, sizeof text, "[%zu]", line);
        set_colour(canvas, line_colour(line));
        cairo_rectangle(canvas, PLOT_RIGHT + BAR_GAP, y - 1, 22, 3);
        cairo_fill(canvas);
        set_colour(canvas, ink);
        put_text(canvas, text, PLOT_RIGHT + BAR_GAP + 30, y, 0, 0);
    }
}

/* On a system with no fonts, Cairo falls back on the one that it has built in. */
static void draw_labels(cairo_t *canvas, const plot *drawn, const char *title)
{
    cairo_select_font_face(canvas, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(canvas, 16);
    set_colour(canvas, ink);
    put_text(canvas, title, LEFT, TOP / 2.0, 0, 0);
    cairo_set_font_size(canvas, 13);
    cairo_set_line_width(canvas, 1);
    cairo_rectangle(canvas, LEFT - 0.5, TOP - 0.5, PLOT_WIDTH + 1, PLOT_HEIGHT + 1);
    cairo_stroke(canvas);

    bool is_index = !strcmp(drawn->x_label, "index");
    double start = is_index ? -0.5 : 0;
    draw_axis(canvas, (axis){start, start + (double)drawn->x_count * drawn->x_step, is_index, BELOW,
                             PLOT_BOTTOM});
    put_text(canvas, drawn->x_label, LEFT + PLOT_WIDTH / 2.0, PLOT_BOTTOM + BOTTOM - 18, 0.5, 0);
    put_text(canvas, drawn->y_label, 16, TOP + PLOT_HEIGHT / 2.0, 0.5, -quarter_turn);
    if (drawn->is_heat_map) {
        draw_axis(canvas, (axis){-0.5, (double)drawn->y_count - 0.5, true, ON_LEFT, LEFT});
        draw_colour_bar(canvas, drawn);
    } else {
        draw_axis(canvas, (axis){drawn->low, drawn->high, false, ON_LEFT, LEFT});
        draw_legend(canvas, drawn);
    }
}

bool add_labels(arena *memory, const plot *drawn, picture *image)
{
    picture page = {.width = PLOT_RIGHT + RIGHT, .height = PLOT_BOTTOM + BOTTOM};
    size_t width = (size_t)page.width, size = width * (size_t)page.height * sizeof(uint32_t);
    page.pixels = memset(arena_alloc(memory, size, 1), 0xff, size);
    for (size_t y = 0; y < PLOT_HEIGHT; y++)
        memcpy(page.pixels + (TOP + y) * width + LEFT, image->pixels + y * PLOT_WIDTH,
               PLOT_WIDTH * sizeof(uint32_t));
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        (unsigned char *)page.pixels, CAIRO_FORMAT_ARGB32, page.width, page.height, page.width * 4);
    cairo_t *canvas = cairo_create(surface);
    draw_labels(canvas, drawn, valid_utf8(memory, drawn->title));
    cairo_status_t status = cairo_status(canvas);
    cairo_destroy(canvas);
    cairo_surface_destroy(surface);
    *image = page;
    return !status || fail("cannot draw: %s", cairo_status_to_string(status));
}

#else

bool add_labels(arena *memory, const plot *drawn, picture *image)
{
    (void)memory;
    (void)image;
    note("the picture has no axes, as onnx-runner was built without Cairo; it shows %s from %g to "
         "%g",
         drawn->value_label, drawn->low, drawn->high);
    return true;
}

#endif
