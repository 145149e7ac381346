/* Lengths as the planner sees them: numbers, or formulas of a model's free lengths.
 *
 * A plan is traced with one example. A question about an extent is answered from that example, and
 * the answer is recorded as a guard that later lengths must pass. So code that branches on these
 * functions is right for every length that reaches its plan. */
#ifndef PH_EXTENT_EXTENT_H
#define PH_EXTENT_EXTENT_H

#include "extent/value.h"

static inline ph_extent ph_number(int64_t value)
{
    return (ph_extent){value, NULL};
}

static inline ph_extent ph_extent_as_is(ph_extent extent)
{
    return extent;
}

/* An integer or an extent, as an extent. The macros below take either. */
#define PH_EXTENT(x) _Generic((x), ph_extent : ph_extent_as_is, default : ph_number)(x)

/* ---- Arithmetic. It wraps as int64 does, and leaves few guards or none. ---- */

#define ph_add(a, b) ph_extent_add(PH_EXTENT(a), PH_EXTENT(b))
#define ph_sub(a, b) ph_extent_sub(PH_EXTENT(a), PH_EXTENT(b))
#define ph_mul(a, b) ph_extent_mul(PH_EXTENT(a), PH_EXTENT(b))
/* These take a positive divisor. The first two round down. */
#define ph_div(a, b) ph_extent_div(PH_EXTENT(a), PH_EXTENT(b))
#define ph_mod(a, b) ph_extent_mod(PH_EXTENT(a), PH_EXTENT(b))
#define ph_div_up(a, b) ph_extent_div_up(PH_EXTENT(a), PH_EXTENT(b))

ph_extent ph_extent_add(ph_extent a, ph_extent b);
ph_extent ph_extent_sub(ph_extent a, ph_extent b);
ph_extent ph_extent_mul(ph_extent a, ph_extent b);
ph_extent ph_extent_div(ph_extent a, ph_extent b);
ph_extent ph_extent_mod(ph_extent a, ph_extent b);
ph_extent ph_extent_div_up(ph_extent a, ph_extent b);

/* What sums and quotients cannot say, such as arithmetic on the bits of floats. */
typedef struct ph_formula_function {
    const char *name;
    int arity; /* 1 or 2 */
    int64_t (*compute)(int64_t a, int64_t b);
} ph_formula_function;

ph_extent ph_apply(const ph_formula_function *function, ph_extent a, ph_extent b);

/* ---- Questions, each of which leaves a guard unless its answer is certain ---- */

#define ph_equal(a, b) ph_extent_equal(PH_EXTENT(a), PH_EXTENT(b))
#define ph_less(a, b) ph_extent_less(PH_EXTENT(a), PH_EXTENT(b))
#define ph_smaller(a, b) ph_extent_smaller(PH_EXTENT(a), PH_EXTENT(b))
#define ph_larger(a, b) ph_extent_larger(PH_EXTENT(a), PH_EXTENT(b))

#define ph_clamped(x, low, high) ph_smaller(ph_larger(x, low), high)

bool ph_extent_equal(ph_extent a, ph_extent b);
bool ph_extent_less(ph_extent a, ph_extent b);
ph_extent ph_extent_smaller(ph_extent a, ph_extent b);
ph_extent ph_extent_larger(ph_extent a, ph_extent b);

static inline ph_extent ph_abs(ph_extent a)
{
    return ph_less(a, 0) ? ph_mul(a, -1) : a;
}

/* As ph_equal, for a shortcut that one can do without. Extents that differ by a remainder are never
 * the same, even where it is 0, so that remainders do not each get a plan. */
#define ph_same(a, b) ph_extent_same(PH_EXTENT(a), PH_EXTENT(b))

bool ph_extent_same(ph_extent a, ph_extent b);

/* Whether `whole` is a multiple of a positive `part`. Likewise, one by chance does not count. */
bool ph_splits_evenly(ph_extent whole, ph_extent part);

/* As a plain number. The plan then serves this value alone. */
int64_t ph_pin(ph_extent extent);

bool ph_formula_is_pinned(const ph_formula *formula);

/* Whether it has one value for all lengths that the guards so far admit. This leaves no guard. */
static inline bool ph_is_number(ph_extent extent)
{
    return !extent.formula || ph_formula_is_pinned(extent.formula);
}

/* ---- Questions that leave no guard ---- */

/* False where it is not known. */
bool ph_is_certainly(ph_extent a, ph_extent b);
/* Whether it is neither a number nor a remainder. */
bool ph_follows_length(ph_extent extent);
/* The most that it can be, as far as is known. */
int64_t ph_most(ph_extent extent);

/* Notes that what is computed, and not only how, turns on a <= b, which the example meets. Until an
 * endless signal is so long, it gives no output. The clamps above do this themselves. */
void ph_rely_on_order(ph_extent a, ph_extent b);

/* Whether it is within +-`limit`, where that is only what some type holds exactly. The lengths of
 * an endless signal count as that. */
bool ph_is_modest(ph_extent extent, int64_t limit);

/* For a choice of speed. A number stands for itself. A positive formula is known only to within a
 * factor of two, and guarded for as far as the answer stays the same. */
int64_t ph_choose(ph_extent extent, int64_t (*choice)(int64_t extent, const void *context),
                  const void *context);

#endif
