#include "ops/phasor/operands.h"

#include <math.h>
#include <string.h>

#include "ops/signal/window.h"

/* ---- Attributes and scalars ---- */

void ph_allow_attrs(ph_lowering *l, const char *const *names)
{
    const ph_node *node = ph_current_node(l);
    for (int a = 0; a < node->attribute_count; a++) {
        const char *const *name = names;
        while (*name && strcmp(*name, node->attributes[a].name) != 0)
            name++;
        if (*name)
            continue;
        const char *allowed = names[0];
        for (name = names + 1; *name; name++)
            allowed = ph_region_format(ph_work(l), "%s, %s", allowed, *name);
        ph_fail(l, "there is no attribute '%.100s'; the attributes are %s",
                node->attributes[a].name, allowed);
    }
}

bool ph_flag(ph_lowering *l, const char *name, bool otherwise)
{
    return ph_attr_int(l, name, otherwise) != 0;
}

int64_t ph_count_attr(ph_lowering *l, const char *name, int64_t otherwise, int64_t least)
{
    int64_t value = ph_at_least(l, name, ph_attr_int(l, name, otherwise), least);
    PH_REQUIRE(l, value <= PH_MAX_ELEMENTS, "%s is %" PRId64 ", but must be at most %" PRId64, name,
               value, PH_MAX_ELEMENTS);
    return value;
}

double ph_number_input(ph_lowering *l, int index, const char *name)
{
    const ph_view *x = ph_input(l, index);
    PH_REQUIRE(l, ph_type_in(x->type, PH_NUMBERS) && ph_count(x) == 1,
               "%s is %s%s, but must be one number", name,
               phasor_type_name(ph_input_type(l, index)), PH_SHAPE_OF(x));
    return ph_input_double(l, index);
}

double ph_positive_input(ph_lowering *l, int index, const char *name)
{
    double value = ph_number_input(l, index, name);
    PH_REQUIRE(l, value > 0 && isfinite(value), "%s is %g, but must be finite and above 0", name,
               value);
    return value;
}

/* ---- Signals ---- */

const ph_view *ph_signal_input(ph_lowering *l, int index, const char *name, bool is_complex)
{
    const ph_view *x = ph_input_of(l, index, PH_NUMBERS);
    if (ph_type_in(x->type, PH_INTEGERS))
        x = ph_cast(l, x, PHASOR_FLOAT64);
    if (!is_complex) {
        PH_REQUIRE(l, x->shape.rank >= 1, "%s is a scalar, but needs a rank of at least 1", name);
        return ph_insert_axis(l, x, -1);
    }
    PH_REQUIRE(l, x->shape.rank >= 2 && ph_dim(x, -1) == 2,
               "%s has shape %s, but a complex signal needs a rank of at least 2 and a last "
               "dimension of 2",
               name, PH_SHAPE_OF(x));
    return x;
}

const ph_view *ph_from_signal(ph_lowering *l, const ph_view *signal)
{
    return ph_dim(signal, -1) == 1 ? ph_pick(l, signal, -1, 0) : signal;
}

const ph_view *ph_power(ph_lowering *l, const ph_view *signal)
{
    const ph_view *re = ph_slice(l, signal, -1, 0, 1, 1), *im = ph_slice(l, signal, -1, 1, 1, 1);
    return ph_binary(l, PH_MAP_ADD, ph_binary(l, PH_MAP_MUL, re, re),
                     ph_binary(l, PH_MAP_MUL, im, im));
}

/* ---- Axes ---- */

int ph_named_axis(ph_lowering *l, const char *name, int64_t axis, int rank)
{
    PH_REQUIRE(l, axis >= -rank && axis < rank,
               "%s is %" PRId64 ", but for a signal of rank %d it must be in [%d, %d]", name, axis,
               rank, -rank, rank - 1);
    return ph_axis(l, axis, rank);
}

ph_axes ph_axes_attr(ph_lowering *l, int rank, int64_t otherwise)
{
    ph_ints given = ph_attr_ints(l, "axes");
    int64_t count = given.values ? given.count : otherwise;
    int *axes = PH_NEW_ARRAY(ph_work(l), int, count);
    for (int64_t i = 0; i < count; i++)
        axes[i] = ph_named_axis(l, "one of axes", given.values ? given.values[i] : i - count, rank);
    return (ph_axes){count, axes};
}

/* ---- Windows ---- */

int64_t ph_window_length(ph_lowering *l, int index, int64_t otherwise)
{
    if (!ph_has_input(l, index))
        return otherwise;
    const ph_view *window = ph_input_of(l, index, PH_NUMBERS);
    PH_REQUIRE(l, window->shape.rank == 1 && !ph_is_empty(window),
               "window has shape %s, but must have rank 1 and at least one element",
               PH_SHAPE_OF(window));
    return ph_count(window);
}

const ph_view *ph_window_operand(ph_lowering *l, int index, bool defaults_to_hann,
                                 const char *length_name, int64_t length)
{
    if (ph_has_input(l, index)) {
        PH_REQUIRE(l, !ph_has_attr(l, "window"),
                   "window is both an input and an attribute, but must be only one");
        int64_t given = ph_window_length(l, index, 0);
        PH_REQUIRE(l, given == length,
                   "window has %" PRId64 " elements, but must have %" PRId64 ", which is %s", given,
                   length, length_name);
        return ph_cast(l, ph_input(l, index), PHASOR_FLOAT64);
    }
    enum { BOXCAR, HANN, HAMMING, BLACKMAN };
    const ph_cosine_sum terms[] = {
        [HANN] = PH_HANN, [HAMMING] = {0.54, 0.46, 0}, [BLACKMAN] = PH_BLACKMAN};
    int kind = ph_attr_choice(l, "window", PH_CHOICES("boxcar", "hann", "hamming", "blackman"));
    if (defaults_to_hann && !ph_has_attr(l, "window"))
        kind = HANN;
    /* SciPy and PyTorch agree that any window of one element is 1. */
    if (kind == BOXCAR || length == 1)
        return ph_broadcast(l, ph_scalar(l, PHASOR_FLOAT64, 1), PH_EXTENTS(length));
    return ph_cosine_window(l, PHASOR_FLOAT64, terms[kind], length, length);
}

const ph_view *ph_unless_ones(ph_lowering *l, const ph_view *window)
{
    double value;
    return ph_known_scalar(l, window, &value) && value == 1 ? NULL : window;
}
