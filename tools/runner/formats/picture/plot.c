#include "formats/picture/plot.h"

#include <math.h>

/* How an output's elements lie, with axes of 1 left out. Of an axis that is neither x nor y, the
 * first slice is drawn. */
typedef struct arrangement {
    bool is_complex; /* pairs, drawn as magnitudes */
    int rank;
    size_t extents[MAX_RANK];
    int x, y;  /* -1 for none */
    int calls; /* the axis of a stream whose calls each cover a stretch of x, or -1 */
    bool x_is_time;
} arrangement;

static size_t extent_of(const arrangement *order, int axis)
{
    return axis < 0 ? 1 : order->extents[axis];
}

static arrangement arrange(const result *output)
{
    const phasor_tensor *tensor = &output->tensor;
    arrangement found = {.x = -1, .y = -1, .calls = -1};
    for (int axis = 0; axis < (int)tensor->rank; axis++) {
        if (tensor->shape[axis] == 1)
            continue;
        found.x = axis == output->time_axis ? found.rank : found.x;
        found.calls = !axis && output->is_stacked && output->time_axis ? 0 : found.calls;
        found.extents[found.rank++] = (size_t)tensor->shape[axis];
    }
    int last = found.rank - 1;
    found.is_complex = found.rank > 2 && found.extents[last] == 2 && found.x != last;
    found.rank -= found.is_complex;
    last = found.rank - 1;
    found.x_is_time = found.x >= 0;
    if (!found.x_is_time)
        found.x = last > 0 && found.extents[last - 1] > found.extents[last] ? last - 1 : last;
    found.y = found.x == last ? last - 1 : last;
    if (found.y < 0 || found.y == found.calls)
        found.y = -1;
    if (found.rank > 2 + (found.calls >= 0))
        note("'%s' is %s, so only its first matrix is drawn", output->name,
             tensor_text(tensor).chars);
    return found;
}

static bool is_drawn(const arrangement *order, const size_t *index)
{
    for (int axis = 0; axis < order->rank; axis++)
        if (index[axis] && axis != order->x && axis != order->y && axis != order->calls)
            return false;
    return true;
}

static bool advance(const arrangement *order, size_t *index)
{
    for (int axis = order->rank - 1; axis >= 0; axis--) {
        if (++index[axis] < order->extents[axis])
            return true;
        index[axis] = 0;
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
        x += order->calls < 0 ? 0 : index[order->calls] * extent_of(order, order->x);
        size_t cell =
            y * made->rows / made->y_count * made->columns + x * made->columns / made->x_count;
        made->lows[cell] = fmin(made->lows[cell], number);
        made->highs[cell] = fmax(made->highs[cell], number);
        made->low = fmin(made->low, number);
        made->high = fmax(made->high, number);
        *mean += (number - *mean) / ++count;
    } while (advance(order, index));
    return true;
}

/* On a linear scale, a spectrum is a few bright dots on black. */
static void take_logarithms(plot *made)
{
    const double most_decades = 7;
    made->high = log10(made->high);
    made->low = fmax(log10(made->low), made->high - most_decades);
    for (size_t cell = 0; cell < made->rows * made->columns; cell++)
        made->highs[cell] = log10(made->highs[cell]);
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
    bool in_seconds = order.x_is_time && output->seconds > 0;
    *made = (plot){.title = arena_format(memory, "%.80s   %s", output->name,
                                         tensor_text(&output->tensor).chars),
                   .x_label = in_seconds ? "time (s)" : "index",
                   .value_label = order.is_complex ? "magnitude" : "value",
                   .x_count = extent_of(&order, order.calls) * extent_of(&order, order.x),
                   .y_count = extent_of(&order, order.y),
                   .x_step = in_seconds ? output->seconds : 1,
                   .low = NAN,
                   .high = NAN};
    if (!made->x_count || !made->y_count || !phasor_tensor_count(&output->tensor))
        return fail("'%s' is empty, so there is nothing to draw", output->name);
    made->is_heat_map =
        made->y_count > MOST_LINES || (made->y_count > 1 && made->x_count < 4 * made->y_count);
    made->columns = made->x_count < PLOT_WIDTH ? made->x_count : PLOT_WIDTH;
    made->rows = made->y_count < PLOT_HEIGHT ? made->y_count : PLOT_HEIGHT;
    made->lows = ARENA_NEW(memory, double, made->rows * made->columns);
    made->highs = ARENA_NEW(memory, double, made->rows * made->columns);
    for (size_t cell = 0; cell < made->rows * made->columns; cell++)
        made->lows[cell] = made->highs[cell] = NAN;

    double mean = 0;
    TRY(reduce(output, &order, made, &mean));
    bool is_spectrum = order.is_complex || made->high > 1;
    if (made->is_heat_map && is_spectrum && made->low >= 0 && mean < made->high / 30) {
        take_logarithms(made);
        made->value_label = arena_format(memory, "log10 of %s", made->value_label);
    }
    made->y_label = !made->is_heat_map ? made->value_label : order.x_is_time ? "bin" : "index";
    settle_range(made);
    return true;
}
