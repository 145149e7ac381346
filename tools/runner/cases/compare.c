#include "cases/compare.h"

#include <math.h>
#include <string.h>

static long double finite_peak(const phasor_tensor *tensor)
{
    long double peak = 0;
    for (size_t i = 0, count = phasor_tensor_count(tensor); i < count; i++) {
        long double magnitude = fabsl(get_element(tensor->type, tensor->data, i));
        if (isfinite(magnitude) && magnitude > peak)
            peak = magnitude;
    }
    return peak;
}

/* By how much the error is over its limit. Above 0 is a mismatch. */
static long double excess(long double got, long double want, long double limit)
{
    if (isfinite(got) && isfinite(want))
        return fabsl(got - want) - limit;
    return got == want || (isnan(got) && isnan(want)) ? 0 : INFINITY;
}

static short_text index_text(const phasor_tensor *tensor, size_t flat)
{
    int64_t index[MAX_RANK];
    for (size_t axis = tensor->rank; axis-- > 0;) {
        index[axis] = (int64_t)flat % tensor->shape[axis];
        flat /= (size_t)tensor->shape[axis];
    }
    return shape_text(tensor->rank, index);
}

static bool same_form(const phasor_tensor *a, const phasor_tensor *b)
{
    return a->type == b->type && a->rank == b->rank &&
           (!a->rank || !memcmp(a->shape, b->shape, a->rank * sizeof *a->shape));
}

static bool compare_tensors(const phasor_tensor *got, const phasor_tensor *want, tolerance allowed)
{
    if (!same_form(got, want))
        return fail("got %s, want %s", tensor_text(got).chars, tensor_text(want).chars);
    phasor_type type = want->type;
    if (!is_float_type(type))
        allowed = (tolerance){0};
    long double base = allowed.atol + allowed.peak_tol * finite_peak(want), most = 0;
    size_t count = phasor_tensor_count(want), wrong = 0, worst = 0;
    for (size_t i = 0; i < count; i++) {
        long double wanted = get_element(type, want->data, i);
        long double over =
            excess(get_element(type, got->data, i), wanted, base + allowed.rtol * fabsl(wanted));
        wrong += over > 0;
        if (over > most) {
            most = over;
            worst = i;
        }
    }
    if (!wrong)
        return true;
    long double a = get_element(type, got->data, worst), b = get_element(type, want->data, worst);
    return fail("%zu of %zu elements differ; worst at %s: got %s, want %s (off by %.3Lg, "
                "allowed %.3Lg)",
                wrong, count, index_text(want, worst).chars, number_text(type, a).chars,
                number_text(type, b).chars, fabsl(a - b),
                isfinite(b) ? base + allowed.rtol * fabsl(b) : 0);
}

bool compare_values(const value *got, const value *want, tolerance allowed)
{
    if (got->count != want->count)
        return fail("got a sequence of %zu, want %zu", got->count, want->count);
    for (size_t i = 0; i < want->count; i++)
        if (!compare_tensors(&got->tensors[i], &want->tensors[i], allowed))
            return want->is_sequence ? fail_in("element %zu", i) : false;
    return true;
}
