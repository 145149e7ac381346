/* The reductions that have no vector loop, on runs widened to int64 or double. */
#include <math.h>

#include "providers/cpu/reduce/pass.h"
#include "providers/cpu/tile/wide.h"

/* The type's greatest integer, widened. */
static int64_t greatest(phasor_type type)
{
    int bits =
        type == PHASOR_BOOL ? 1 : 8 * (int)phasor_type_size(type) - ph_type_in(type, PH_SIGNED);
    return (int64_t)(UINT64_MAX >> (64 - bits));
}

static int64_t identity(ph_reduce_op op, phasor_type type)
{
    if (op == PH_REDUCE_MIN)
        return greatest(type);
    if (op == PH_REDUCE_MAX)
        return ph_type_in(type, PH_SIGNED) ? ~greatest(type) : 0;
    return op == PH_REDUCE_PRODUCT;
}

#define EACH(expression)                                                                           \
    for (int64_t i = 0; i < n; i++)                                                                \
        result = (expression);                                                                     \
    return result

static int64_t fold(ph_reduce_op op, int64_t bias, int64_t result, const int64_t *x, int64_t n)
{
    switch (op) {
    case PH_REDUCE_SUM_SQUARE:
        EACH(ph_wrapping_add(result, ph_wrapping_mul(x[i], x[i])));
    case PH_REDUCE_PRODUCT:
        EACH(ph_wrapping_mul(result, x[i]));
    case PH_REDUCE_MIN:
        EACH(ph_min(result ^ bias, x[i] ^ bias) ^ bias);
    case PH_REDUCE_MAX:
        EACH(ph_max(result ^ bias, x[i] ^ bias) ^ bias);
    default:
        EACH(ph_wrapping_add(result, x[i]));
    }
}

static int64_t reduce_line(const ph_pass *pass, const char *x, int64_t n)
{
    int64_t values[PH_WIDE_RUN], result = identity(pass->op, pass->from_type);
    for (int64_t i = 0; i < n; i += PH_WIDE_RUN) {
        int64_t count = ph_min(PH_WIDE_RUN, n - i);
        ph_load_ints(pass->from_type, x + i * pass->from[0], pass->from[0], count, values);
        result = fold(pass->op, ph_order_bias(pass->from_type), result, values, count);
    }
    if (pass->divisor <= 1)
        return result;
    return pass->from_type == PHASOR_UINT64 ? (int64_t)((uint64_t)result / (uint64_t)pass->divisor)
                                            : result / pass->divisor;
}

/* Sums of neighbouring lines, which are read side by side. */
static void sum_across(const ph_pass *pass, const char *x, char *y, int64_t n, int64_t lines)
{
    int64_t values[PH_WIDE_RUN], sums[PH_WIDE_RUN] = {0};
    for (int64_t i = 0; i < n; i++) {
        ph_load_ints(pass->from_type, x + i * pass->from[0], pass->from[1], lines, values);
        for (int64_t k = 0; k < lines; k++)
            sums[k] = ph_wrapping_add(sums[k], values[k]);
    }
    ph_store_ints(pass->to_type, y, pass->to[1], lines, sums);
}

/* Integers that grow as the elements get better. A NaN is the best of all. */
static void load_merits(const ph_pass *pass, const char *x, int64_t n, bool least, int64_t *merits)
{
    int64_t flip = least ? -1 : 0;
    if (!ph_type_in(pass->from_type, PH_FLOATS)) {
        ph_load_ints(pass->from_type, x, pass->from[0], n, merits);
        for (int64_t i = 0; i < n; i++)
            merits[i] ^= ph_order_bias(pass->from_type) ^ flip;
        return;
    }
    union {
        double reals[PH_WIDE_RUN];
        int64_t bits[PH_WIDE_RUN];
    } run;
    ph_load_doubles(pass->from_type, x, pass->from[0], n, run.reals);
    for (int64_t i = 0; i < n; i++) {
        int64_t size = run.bits[i] & INT64_MAX;
        merits[i] = isnan(run.reals[i]) ? INT64_MAX : (run.bits[i] < 0 ? -size : size) ^ flip;
    }
}

static phasor_status *search_line(const ph_pass *pass, const char *x, int64_t n, int64_t *position,
                                  const ph_run *run)
{
    bool least = pass->op == PH_REDUCE_ARG_FIRST_MIN || pass->op == PH_REDUCE_ARG_LAST_MIN;
    bool last = pass->op == PH_REDUCE_ARG_LAST_MIN || pass->op == PH_REDUCE_ARG_LAST_MAX;
    int64_t merits[PH_WIDE_RUN], best = INT64_MIN;
    for (int64_t i = 0; i < n; i += PH_WIDE_RUN) {
        PH_TRY(ph_check_stop_at(run, i, 1 << 16));
        int64_t count = ph_min(PH_WIDE_RUN, n - i);
        load_merits(pass, x + i * pass->from[0], count, least, merits);
        for (int64_t k = 0; k < count; k++)
            if (merits[k] > best || (last && merits[k] == best)) {
                best = merits[k];
                *position = i + k;
            }
    }
    return NULL;
}

phasor_status *ph_widened_pass(const void *state, void *const *at, const int64_t *extents,
                               const ph_run *run)
{
    const ph_pass *pass = state;
    bool is_across = pass->op == PH_REDUCE_SUM && pass->divisor == 1 && extents[1] >= 8 &&
                     (extents[0] < 8 || pass->from[1] < pass->from[0]);
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t row = 0; row < extents[1]; row += is_across ? PH_WIDE_RUN : 1) {
            const char *x = (const char *)at[0] + plane * pass->from[2] + row * pass->from[1];
            char *y = (char *)at[1] + plane * pass->to[2] + row * pass->to[1];
            if (is_across) {
                sum_across(pass, x, y, extents[0], ph_min(extents[1] - row, PH_WIDE_RUN));
                continue;
            }
            int64_t result = 0;
            if (pass->op > PH_REDUCE_MAX)
                PH_TRY(search_line(pass, x, extents[0], &result, run));
            else
                result = reduce_line(pass, x, extents[0]);
            ph_store_ints(pass->to_type, y, 0, 1, &result);
        }
    return NULL;
}
