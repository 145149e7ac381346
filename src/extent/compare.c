/* Questions about extents, and the guards that they leave. A guard narrows a formula's bounds, and
 * where it can, those of the symbol inside. So thousands of checks come down to a few. */
#include "extent/formula.h"

/* Differences beyond this are not worth the care. */
static const int64_t far = (int64_t)1 << 62;

static void guard(ph_formula *f, ph_range range);

/* scale * formula + constant, where the formula has no common factor and starts positive. */
typedef struct affine {
    ph_formula *formula; /* NULL if it is a number */
    int64_t scale, constant;
} affine;

static bool factor_out(ph_polynomial sum, affine *result)
{
    *result = (affine){NULL, ph_common_factor(&sum, 0), sum.constant};
    if (sum.count && sum.terms[0].weight < 0)
        result->scale = -result->scale;
    sum.constant = 0;
    for (int i = 0; i < sum.count; i++)
        sum.terms[i].weight /= result->scale;
    ph_extent bare;
    if (result->constant <= -far || result->constant >= far || !ph_sum_of(&sum, &bare))
        return false;
    result->formula = bare.formula;
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): formulas are of bounded depth */

/* Guards that sign * sum >= least. False if that cannot be said. */
static bool guard_at_least(const ph_polynomial *sum, int sign, int64_t least)
{
    ph_range known = ph_range_of_sum(sum);
    if (sign > 0 ? known.low >= least : known.high <= -least)
        return true;
    affine a;
    if (!factor_out(*sum, &a))
        return false;
    const int64_t scale = sign * a.scale, room = sign * a.constant - least;
    if (a.formula)
        guard(a.formula, scale > 0 ? (ph_range){-ph_floor_div(room, scale), INT64_MAX}
                                   : (ph_range){INT64_MIN, ph_floor_div(room, -scale)});
    return true;
}

/* Bounds on a quotient by a number are bounds on what it divides. */
static bool guard_numerator(const ph_formula *f, ph_range range)
{
    if (f->kind != PH_QUOTIENT || f->terms[1].of.formula)
        return false;
    const int64_t divisor = f->terms[1].of.example, most = far / divisor - 1;
    ph_polynomial sum = {0};
    ph_accumulate(&sum, f->terms[0].of, 1);
    return (range.low <= f->low || (range.low > -most && range.low < most &&
                                    guard_at_least(&sum, 1, range.low * divisor))) &&
           (range.high >= f->high || (range.high > -most && range.high < most &&
                                      guard_at_least(&sum, -1, 1 - (range.high + 1) * divisor)));
}

static void guard(ph_formula *f, ph_range range)
{
    if (range.low <= f->low && range.high >= f->high)
        return;
    ph_algebra *algebra = f->algebra;
    if (!guard_numerator(f, range)) {
        if (!f->reason)
            PH_APPEND(algebra->region, algebra->guarded, f);
        f->reason = algebra->reason ? algebra->reason : "";
    }
    f->low = ph_max(f->low, range.low);
    f->high = ph_min(f->high, range.high);
    if (f->kind != PH_SYMBOL || f->low != f->high)
        return;
    algebra->pinned |= f->symbols;
    if (algebra->is_streamed)
        ph_throwf(algebra->region->trap, PHASOR_UNSUPPORTED,
                  "it needs the whole signal, since it is made for the signal's length");
}
/* NOLINTEND(misc-no-recursion) */

static ph_polynomial difference(ph_extent a, ph_extent b)
{
    ph_polynomial sum = {0};
    ph_accumulate(&sum, a, 1);
    ph_accumulate(&sum, b, -1);
    return sum;
}

static PH_NOINLINE void pin_formula(ph_extent extent)
{
    affine a;
    if (!factor_out(difference(extent, ph_number(0)), &a))
        a.formula = extent.formula;
    if (a.formula)
        guard(a.formula, (ph_range){a.formula->example, a.formula->example});
    extent.formula->low = extent.formula->high = extent.example;
}

int64_t ph_pin(ph_extent extent)
{
    if (!ph_is_number(extent))
        pin_formula(extent);
    return extent.example;
}

static void pin_both(ph_extent a, ph_extent b)
{
    (void)ph_pin(a);
    (void)ph_pin(b);
}

static int64_t low_of(ph_extent extent)
{
    return extent.formula ? extent.formula->low : extent.example;
}

static int64_t high_of(ph_extent extent)
{
    return extent.formula ? extent.formula->high : extent.example;
}

/* Guards that b - a >= gap, which is 0 or 1. */
static void guard_order(ph_extent a, ph_extent b, int gap)
{
    if (high_of(a) < low_of(b) || (gap == 0 && high_of(a) == low_of(b)))
        return;
    const ph_polynomial sum = difference(b, a);
    if (guard_at_least(&sum, 1, gap)) {
        /* It follows from the guard, and spares the next question. */
        if (b.formula && !a.formula)
            b.formula->low = ph_max(b.formula->low, a.example + gap);
    } else if (a.formula && !b.formula) {
        guard(a.formula, (ph_range){INT64_MIN, b.example - gap});
    } else if (b.formula && !a.formula) {
        guard(b.formula, (ph_range){a.example + gap, INT64_MAX});
    } else {
        pin_both(a, b);
    }
}

bool ph_extent_less(ph_extent a, ph_extent b)
{
    const bool is_less = a.example < b.example;
    if (a.formula != b.formula)
        guard_order(is_less ? a : b, is_less ? b : a, is_less);
    return is_less;
}

/* Whether a <= b at all lengths, or else is likelier to be than the reverse. They are equal now. */
static bool tends_lower(ph_extent a, ph_extent b)
{
    const ph_polynomial gap = difference(b, a);
    const ph_range range = ph_range_of_sum(&gap);
    return range.low >= 0 ||
           (range.high > 0 && (range.high == INT64_MAX || range.high + range.low > 0));
}

void ph_rely_on_order(ph_extent a, ph_extent b)
{
    ph_algebra *algebra = b.formula ? b.formula->algebra : NULL;
    const ph_extent margin = algebra && algebra->is_endless ? ph_sub(b, a) : ph_number(0);
    if (algebra && ph_follows_length(margin))
        PH_APPEND(algebra->region, algebra->margins, margin);
}

static bool comes_first(ph_extent a, ph_extent b)
{
    if (a.formula == b.formula)
        return a.example < b.example;
    const bool is_first = a.example != b.example ? a.example < b.example : tends_lower(a, b);
    ph_rely_on_order(is_first ? a : b, is_first ? b : a);
    guard_order(is_first ? a : b, is_first ? b : a, 0);
    return is_first;
}

ph_extent ph_extent_smaller(ph_extent a, ph_extent b)
{
    return comes_first(a, b) ? a : b;
}

ph_extent ph_extent_larger(ph_extent a, ph_extent b)
{
    return comes_first(a, b) ? b : a;
}

static void exclude(ph_formula *f, int64_t value)
{
    ph_algebra *algebra = f->algebra;
    if (value <= f->low || value >= f->high) {
        guard(f, value < f->example ? (ph_range){value + 1, INT64_MAX}
                                    : (ph_range){INT64_MIN, value - 1});
        return;
    }
    ph_hash key = ph_hash_pair(ph_secret_seed(), (uintptr_t)f, (uint64_t)value);
    if (ph_table_get(&algebra->interned, key))
        return;
    ph_table_put(&algebra->interned, algebra->region, key, f);
    PH_APPEND(algebra->region, algebra->exclusions, (ph_exclusion){f, value});
}

static void note_mismatch(const ph_polynomial *gap)
{
    ph_algebra *algebra = gap->count ? gap->terms[0].of.formula->algebra : NULL;
    ph_extent all;
    if (algebra && algebra->is_endless && ph_sum_of(gap, &all) && all.formula &&
        (ph_is_remainder(gap) || __builtin_popcountll(all.formula->symbols) > 1))
        algebra->mismatch = all;
}

static PH_NOINLINE bool guard_equality(ph_extent a, ph_extent b, bool counts_remainders)
{
    const bool are_equal = a.example == b.example;
    const ph_polynomial gap = difference(a, b);
    const ph_range known = ph_range_of_sum(&gap);
    if (known.low > 0 || known.high < 0 ||
        (!counts_remainders && known.low < known.high && ph_is_remainder(&gap)))
        return false;
    if (!are_equal && counts_remainders)
        note_mismatch(&gap);
    affine d;
    if (!factor_out(gap, &d))
        pin_both(a, b);
    else if (d.formula && are_equal)
        guard(d.formula, (ph_range){d.formula->example, d.formula->example});
    else if (d.formula && d.constant % d.scale == 0)
        exclude(d.formula, -d.constant / d.scale);
    return are_equal;
}

static bool are_apart(ph_extent a, ph_extent b)
{
    return high_of(a) < low_of(b) || high_of(b) < low_of(a);
}

bool ph_extent_equal(ph_extent a, ph_extent b)
{
    return a.formula == b.formula ? a.example == b.example
                                  : !are_apart(a, b) && guard_equality(a, b, true);
}

bool ph_extent_same(ph_extent a, ph_extent b)
{
    return a.formula == b.formula ? a.example == b.example
                                  : !are_apart(a, b) && guard_equality(a, b, false);
}

bool ph_is_certainly(ph_extent a, ph_extent b)
{
    if (a.example != b.example || a.formula == b.formula)
        return a.example == b.example;
    const ph_polynomial gap = difference(a, b);
    const ph_range range = ph_range_of_sum(&gap);
    affine d;
    return range.low == range.high || (factor_out(gap, &d) && !d.formula);
}

bool ph_follows_length(ph_extent extent)
{
    if (ph_is_number(extent))
        return false;
    const ph_polynomial sum = difference(extent, ph_number(0));
    return !ph_is_remainder(&sum) && !ph_is_certainly(extent, ph_number(extent.example));
}

int64_t ph_most(ph_extent extent)
{
    const ph_polynomial sum = difference(extent, ph_number(0));
    return ph_min(ph_range_of_sum(&sum).high, high_of(extent));
}

bool ph_is_modest(ph_extent extent, int64_t limit)
{
    if (extent.formula && extent.formula->algebra->is_endless)
        return true;
    return !ph_less(extent, -limit) && !ph_less(limit, extent);
}

static int64_t middle_of_octave(int octave)
{
    return ((int64_t)3 << octave) / 2;
}

int64_t ph_choose(ph_extent extent, int64_t (*choice)(int64_t extent, const void *context),
                  const void *context)
{
    enum { LAST_OCTAVE = 48 };
    if (ph_is_number(extent) || extent.example <= 0 || extent.example >> LAST_OCTAVE)
        return choice(ph_pin(extent), context);
    int low = 63 - __builtin_clzll((uint64_t)extent.example), high = low;
    const int64_t chosen = choice(middle_of_octave(low), context);
    while (low > 0 && choice(middle_of_octave(low - 1), context) == chosen)
        low--;
    while (high < LAST_OCTAVE && choice(middle_of_octave(high + 1), context) == chosen)
        high++;
    guard_order(ph_number((int64_t)1 << low), extent, 0);
    guard_order(extent, ph_number((int64_t)2 << high), 1);
    return chosen;
}
