#include "formats/picture/plot.h"

#include <math.h>

/* How an output's elements lie, with axes of 1 left out. Of an axis that is neither x nor y, the
 * first slice is drawn. */
typedef struct arrangement {
    bool is_complex; /* pairs, drawn as magnitudes */
    int rank;
    legend_axis axes[MAX_RANK + 1];
    int x, y;  /* -1 for none */
    int calls; /* the axis of a stream whose calls each cover a stretch of x, or -1 */
} arrangement;

static legend_axis axis_at(const arrangement *order, int index)
{
    return index < 0 ? (legend_axis){.extent = 1} : order->axes[index];
}

/* Without time: an axis with coordinates, else the longer of the last two. */
static int choose_x(const arrangement *order)
{
    const int last = order->rank - 1;
    for (int i = last; i >= 0; i--)
        if (has_coordinates(&order->axes[i]))
            return i;
    return last > 0 && order->axes[last - 1].extent > order->axes[last].extent ? last - 1 : last;
}

static arrangement arrange(const result *output)
{
    const legend *key = &output->legend;
    arrangement found = {.x = -1, .y = -1, .calls = -1};
    for (int i = 0; i < (int)key->rank; i++) {
        if (key->axes[i].extent == 1)
            continue;
        found.x = i == key->time ? found.rank : found.x;
        found.calls = !i && output->is_stacked && key->time ? 0 : found.calls;
        found.axes[found.rank++] = key->axes[i];
    }
    int last = found.rank - 1;
    found.is_complex = found.rank > 2 && found.axes[last].extent == 2 && !found.axes[last].labels &&
                       found.x != last;
    found.rank -= found.is_complex;
    last = found.rank - 1;
    found.x = found.x < 0 ? choose_x(&found) : found.x;
    found.y = found.x == last ? last - 1 : last;
    if (found.y < 0 || found.y == found.calls)
        found.y = -1;
    if (found.rank > 2 + (found.calls >= 0))
        note("'%s' is %s, so only its first matrix is drawn", output->name,
             tensor_text(&output->tensor).chars);
    return found;
}

/* With the label of each axis of which one element is drawn, such as a channel's name. */
static const char *title_of(arena *memory, const result *output, const plot *made)
{
    const char *title = arena_format(memory, "%.80s", output->name);
    for (size_t i = 0; i < output->legend.rank; i++) {
        const char *const *labels = output->legend.axes[i].labels;
        if (labels && labels != made->x.labels && labels != made->y.labels)
            title = arena_format(memory, "%s, %.40s", title, *labels);
    }
    return arena_format(memory, "%s   %s", title, tensor_text(&output->tensor).chars);
}

static bool is_drawn(const arrangement *order, const size_t *index)
{
    for (int i = 0; i < order->rank; i++)
        if (index[i] && i != order->x && i != order->y && i != order->calls)
            return false;
    return true;
}

static bool advance(const arrangement *order, size_t *index)
{
    for (int i = order->rank - 1; i >= 0; i--) {
        if (++index[i] < order->axes[i].extent)
            return true;
        index[i] = 0;
    }
    return false;
}

static bool next_value(cursor *at, bool is_complex, double *number)
{
    long double real, imaginary = 0;
    TRY(next_element(at, &real) && (!is_complex || next_element(at, &imaginary)));
    *number = is_complex ? hypot((double)real, (double)imaginary) : (double)real;
    return true;
}

/* Fills the cells, and gives the mean of the finite values. */
static bool reduce(const result *output, const arrangement *order, plot *made, double *mean)
{
    cursor at = {.of = output};
    double count = 0;
    size_t index[MAX_RANK] = {0};
    do {
        double number;
        TRY(next_value(&at, order->is_complex, &number));
        if (!is_drawn(order, index) || !isfinite(number))
            continue;
        size_t x = order->x < 0 ? 0 : index[order->x], y = order->y < 0 ? 0 : index[order->y];
        x += order->calls < 0 ? 0 : index[order->calls] * axis_at(order, order->x).extent;
        size_t cell =
            y * made->rows / made->y.extent * made->columns + x * made->columns / made->x.extent;
        made->lows[cell] = fmin(made->lows[cell], number);
        made->highs[cell] = fmax(made->highs[cell], number);
        made->low = fmin(made->low, number);
        made->high = fmax(made->high, number);
        *mean += (number - *mean) / ++count;
    } while (advance(order, index));
    return true;
}

/* On a linear scale, a spectrum is a few bright dots on black. `factor` is what ten times as much
 * adds. */
static void take_logarithms(plot *made, double factor, double span)
{
    made->high = factor * log10(made->high);
    made->low = fmax(factor * log10(made->low), made->high - span);
    for (size_t cell = 0; cell < made->rows * made->columns; cell++) {
        made->lows[cell] = factor * log10(made->lows[cell]);
        made->highs[cell] = factor * log10(made->highs[cell]);
    }
}

static void choose_scale(arena *memory, const result *output, bool is_complex, double mean,
                         plot *made)
{
    const legend *key = &output->legend;
    const char *name = is_complex ? "magnitude" : "value";
    const bool is_positive = made->low >= 0 && made->high > 0;
    made->value_label = with_unit(memory, name, key->unit);
    if (key->decibels && is_positive) {
        take_logarithms(made, key->decibels, made->is_heat_map ? 80 : 120);
        made->value_label = key->unit ? arena_format(memory, "dB re 1 %s", key->unit) : "dB";
    } else if (made->is_heat_map && (is_complex || made->high > 1) && is_positive &&
               mean < made->high / 30) {
        take_logarithms(made, 1, 7);
        made->value_label = arena_format(memory, "log10 of %s", made->value_label);
    }
}

static void settle_range(plot *made)
{
    const double largest = 1e300;
    if (isnan(made->low))
        made->low = made->high = 0;
    made->low = fmin(fmax(made->low, -largest), largest);
    made->high = fmin(fmax(made->high, -largest), largest);
    double span = made->high - made->low, size = fmax(fabs(made->low), fabs(made->high));
    double margin = made->is_heat_map ? 0 : span / 20;
    if (span <= 1e-12 * size || span < 1 / largest)
        margin = fmax(size, 1) / 2;
    made->low -= margin;
    made->high += margin;
}

bool make_plot(arena *memory, const result *output, plot *made)
{
    arrangement order = arrange(output);
    *made = (plot){
        .x = axis_at(&order, order.x), .y = axis_at(&order, order.y), .low = NAN, .high = NAN};
    made->x.extent *= axis_at(&order, order.calls).extent;
    if (!made->x.extent || !made->y.extent || !phasor_tensor_count(&output->tensor))
        return fail("'%s' is empty, so there is nothing to draw", output->name);
    made->title = title_of(memory, output, made);
    made->is_heat_map =
        made->y.extent > MOST_LINES || (made->y.extent > 1 && made->x.extent < 4 * made->y.extent);
    made->columns = made->x.extent < PLOT_WIDTH ? made->x.extent : PLOT_WIDTH;
    made->rows = made->y.extent < PLOT_HEIGHT ? made->y.extent : PLOT_HEIGHT;
    made->lows = ARENA_NEW(memory, double, made->rows * made->columns);
    made->highs = ARENA_NEW(memory, double, made->rows * made->columns);
    for (size_t cell = 0; cell < made->rows * made->columns; cell++)
        made->lows[cell] = made->highs[cell] = NAN;

    double mean = 0;
    TRY(reduce(output, &order, made, &mean));
    choose_scale(memory, output, order.is_complex, mean, made);
    settle_range(made);
    return true;
}
