/* FFTShift and FFTFreq: the order of a spectrum's bins, and their frequencies. */
#include <math.h>
#include <string.h>

#include "ops/ops.h"
#include "ops/phasor/operands.h"

/* Moves the last amounts[axis] elements of each axis to its front, all in one pass. Each such axis
 * cuts every piece in two. */
static const ph_view *rolled(ph_lowering *l, const ph_view *x, const int64_t *amounts)
{
    int rank = x->shape.rank, count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= amounts[axis] ? 2 : 1;
    if (count == 1)
        return x;
    const ph_view **pieces = ph_region_alloc(ph_work(l), count * sizeof(void *));
    ph_place *places = PH_NEW_ARRAY(ph_work(l), ph_place, count);
    ph_view whole = ph_dense_view(NULL, x->type, &x->shape);
    pieces[0] = x;
    memcpy(places[0].strides, whole.strides, (size_t)rank * sizeof *whole.strides);
    for (int axis = 0, made = 1; axis < rank; made *= amounts[axis++] ? 2 : 1) {
        const int64_t amount = amounts[axis];
        const ph_extent rest = ph_sub(ph_length(x, axis), amount);
        for (int i = 0; amount && i < made; i++) {
            pieces[made + i] = ph_slice(l, pieces[i], axis, 0, rest, 1);
            pieces[i] = ph_slice(l, pieces[i], axis, rest, amount, 1);
            places[made + i] = places[i];
            places[made + i].offset = ph_add(places[i].offset, ph_mul(whole.strides[axis], amount));
        }
    }
    return ph_emit(l, &(ph_emission){PH_ASSEMBLE, .inputs = pieces, .input_count = count,
                                     PH_OUTPUT(x->type, x->shape), PH_PLACES(places, count)})[0];
}

static void lower_fft_shift(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    bool inverse = ph_flag(l, "inverse", false), is_complex = ph_flag(l, "complex", false);
    PH_REQUIRE(l, !is_complex || (x->shape.rank > 0 && ph_dim(x, -1) == 2),
               "x has shape %s, but complex = 1 needs a last dimension of 2", PH_SHAPE_OF(x));
    int rank = x->shape.rank - is_complex;
    ph_axes axes = ph_axes_attr(l, rank, rank);
    int64_t amounts[PH_MAX_RANK] = {0};
    for (int64_t i = 0; i < axes.count && !ph_is_empty(x); i++) {
        int64_t extent = ph_dim(x, axes.values[i]), *amount = &amounts[axes.values[i]];
        *amount = (*amount + (extent + inverse) / 2) % extent;
    }
    ph_output(l, 0, rolled(l, x, amounts));
}

const ph_view *ph_frequencies(ph_lowering *l, int64_t length, double spacing, bool onesided)
{
    const ph_view *k =
        ph_cast(l, ph_iota(l, ph_number(onesided ? length / 2 + 1 : length)), PHASOR_FLOAT64);
    if (!onesided)
        k = ph_select(l, ph_with_scalar(l, PH_MAP_LESS, k, (double)length / 2), k,
                      ph_with_scalar(l, PH_MAP_SUB, k, (double)length));
    return ph_with_scalar(l, PH_MAP_MUL, k, 1 / ((double)length * spacing));
}

static void lower_fft_freq(ph_lowering *l)
{
    enum { N, D };
    int64_t length = ph_count_input(l, N, "n", 1);
    double spacing = ph_has_input(l, D) ? ph_number_input(l, D, "d") : 1;
    PH_REQUIRE(l, spacing != 0 && isfinite(spacing), "d is %g, but must be finite and not 0",
               spacing);
    phasor_type type = PHASOR_FLOAT64;
    if (ph_has_attr(l, "output_datatype"))
        type = ph_output_datatype(l, PH_FLOATS);
    else if (ph_has_input(l, D) && ph_type_in(ph_input_type(l, D), PH_FLOATS))
        type = ph_input_type(l, D);
    ph_output_as(l, 0, ph_frequencies(l, length, spacing, ph_flag(l, "onesided", false)), type);
}

const ph_operator ph_bins_operators[] = {
    {"FFTShift", 1, 1, 1, 1, PH_ANY_TYPE, .lower = lower_fft_shift, .domain = PH_PHASOR_DOMAIN},
    {"FFTFreq", 1, 1, 2, 1, PH_INDICES, .lower = lower_fft_freq, .domain = PH_PHASOR_DOMAIN},
    {0}};
