#include "plot/plot.h"

#include <math.h>

/* How an output's elements lie, with axes of 1 left out. */
typedef struct arrangement {
    bool is_complex;     /* pairs, drawn as magnitudes */
    size_t skipped;      /* a stream's further slices in each call */
    size_t outer, inner; /* the matrix that is drawn */
    bool x_is_outer, x_is_time;
} arrangement;

static arrangement arrange(const result *output)
{
    const phasor_tensor *tensor = &output->tensor;
    size_t extents[MAX_RANK], rank = 0, time = MAX_RANK;
    for (size_t axis = 0; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] == 1)
            continue;
        time = (int)axis == output->time_axis ? rank : time;
        extents[rank++] = (size_t)tensor->shape[axis];
    }
    arrangement found = {.is_complex = rank > 2 && extents[rank - 1] == 2, .outer = 1, .inner = 1};
    rank -= found.is_complex;
    if (rank > 2)
        note("'%s' is %s, so only its first matrix is drawn", output->name,
             tensor_text(tensor).chars);
    size_t outer = rank > 2 && time > rank - 2 ? rank - 2 : time < rank - 1 ? time : 0;
    if (rank > 0)
        found.inner = extents[rank - 1];
    if (rank > 1) {
        found.outer = extents[outer];
        size_t stride = found.inner;
        for (size_t axis = outer + 1; axis < rank - 1; axis++)
            stride *= extents[axis];
        found.skipped = stride - found.inner;
    }
    found.x_is_time = time < rank;
    found.x_is_outer = rank > 1 && (found.x_is_time ? time == outer : found.outer > found.inner);
    return found;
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
    for (size_t i = 0; i < order->outer; i++) {
        for (size_t j = 0; j < order->inner + order->skipped; j++) {
            double number;
            TRY(next_value(&at, order->is_complex, &number));
            if (j >= order->inner || !isfinite(number))
                continue;
            size_t x = order->x_is_outer ? i : j, y = order->x_is_outer ? j : i;
            size_t cell =
                y * made->rows / made->y_count * made->columns + x * made->columns / made->x_count;
            made->lows[cell] = fmin(made->lows[cell], number);
            made->highs[cell] = fmax(made->highs[cell], number);
            made->low = fmin(made->low, number);
            made->high = fmax(made->high, number);
            *mean += (number - *mean) / ++count;
        }
    }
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
    if (!phasor_tensor_count(&output->tensor))
        return fail("'%s' is empty, so there is nothing to draw", output->name);
    arrangement order = arrange(output);
    bool in_seconds = order.x_is_time && output->seconds > 0;
    *made = (plot){.title = arena_format(memory, "%.80s   %s", output->name,
                                         tensor_text(&output->tensor).chars),
                   .x_label = in_seconds ? "time (s)" : "index",
                   .value_label = order.is_complex ? "magnitude" : "value",
                   .x_count = order.x_is_outer ? order.outer : order.inner,
                   .y_count = order.x_is_outer ? order.inner : order.outer,
                   .x_step = in_seconds ? output->seconds : 1,
                   .low = NAN,
                   .high = NAN};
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
