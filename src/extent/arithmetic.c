/* Sums, products and quotients of formulas. What overflows or grows too intricate is pinned. */
#include <stdlib.h>
#include <string.h>

#include "extent/formula.h"

enum { MOST_FACTORS = 6 };

static void add_number(ph_polynomial *sum, int64_t value, int64_t weight)
{
    sum->has_failed = sum->has_failed || __builtin_mul_overflow(value, weight, &value) ||
                      __builtin_add_overflow(sum->constant, value, &sum->constant);
}

static void add_atom(ph_polynomial *sum, ph_extent atom, int64_t weight)
{
    if (ph_is_number(atom) || weight == 0) {
        add_number(sum, atom.example, weight);
        return;
    }
    ph_term *at = sum->terms, *end = at + sum->count;
    while (at < end && at->of.formula->index < atom.formula->index)
        at++;
    if (at < end && at->of.formula == atom.formula) {
        sum->has_failed |= __builtin_add_overflow(at->weight, weight, &weight);
        at->weight = weight;
        if (weight == 0)
            memmove(at, at + 1, (size_t)(--sum->count - (at - sum->terms)) * sizeof *at);
    } else if (sum->count < PH_MOST_TERMS) {
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        *at = (ph_term){weight, atom};
        sum->count++;
    } else {
        sum->has_failed = true;
    }
    sum->has_failed |= weight == INT64_MIN;
}

void ph_accumulate(ph_polynomial *sum, ph_extent extent, int64_t weight)
{
    const ph_formula *f = extent.formula;
    if (!f || ph_formula_is_pinned(f) || f->kind != PH_SUM) {
        add_atom(sum, extent, weight);
        return;
    }
    add_number(sum, f->constant, weight);
    for (const ph_term *t = f->terms; t < f->terms + f->count; t++) {
        int64_t product;
        sum->has_failed |= __builtin_mul_overflow(t->weight, weight, &product);
        add_atom(sum, t->of, product);
    }
}

static ph_polynomial polynomial_of(ph_extent extent)
{
    ph_polynomial sum = {0};
    ph_accumulate(&sum, extent, 1);
    return sum;
}

int64_t ph_common_factor(const ph_polynomial *sum, int64_t with)
{
    for (int i = 0; i < sum->count; i++) {
        for (int64_t other = llabs(sum->terms[i].weight); other;) {
            int64_t rest = with % other;
            with = other;
            other = rest;
        }
    }
    return with;
}

bool ph_sum_of(const ph_polynomial *sum, ph_extent *result)
{
    if (sum->has_failed)
        return false;
    if (sum->count > 1 || (sum->count == 1 && (sum->constant || sum->terms[0].weight != 1)))
        return ph_intern(PH_SUM, NULL, sum->terms, sum->count, sum->constant, result);
    *result = sum->count ? sum->terms[0].of : ph_number(sum->constant);
    return true;
}

static ph_extent wrapped(uint64_t value)
{
    return ph_number((int64_t)value);
}

static PH_NOINLINE ph_extent add_formulas(ph_extent a, ph_extent b, int sign)
{
    ph_polynomial sum = polynomial_of(a);
    ph_accumulate(&sum, b, sign);
    ph_extent result;
    return ph_sum_of(&sum, &result)
               ? result
               : wrapped((uint64_t)ph_pin(a) + (uint64_t)sign * (uint64_t)ph_pin(b));
}

ph_extent ph_extent_add(ph_extent a, ph_extent b)
{
    if (!a.formula && !b.formula)
        return wrapped((uint64_t)a.example + (uint64_t)b.example);
    return !a.formula && !a.example ? b : !b.formula && !b.example ? a : add_formulas(a, b, 1);
}

ph_extent ph_extent_sub(ph_extent a, ph_extent b)
{
    if (a.formula == b.formula)
        return wrapped((uint64_t)a.example - (uint64_t)b.example);
    return !b.formula && !b.example ? a : add_formulas(a, b, -1);
}

/* ---- Products ---- */

/* A weight times atoms that are no products, in order of index. */
typedef struct monomial {
    int64_t weight;
    int count;
    ph_term factors[2 * MOST_FACTORS];
} monomial;

static void add_factors(monomial *m, ph_extent atom)
{
    bool is_product = atom.formula->kind == PH_PRODUCT;
    for (int i = 0; i < (is_product ? atom.formula->count : 1); i++) {
        ph_extent factor = is_product ? atom.formula->terms[i].of : atom;
        int at = m->count++;
        for (; at > 0 && m->factors[at - 1].of.formula->index > factor.formula->index; at--)
            m->factors[at] = m->factors[at - 1];
        m->factors[at] = (ph_term){1, factor};
    }
}

/* The term after the last is the constant. */
static monomial monomial_of(const ph_polynomial *sum, int term)
{
    monomial m = {.weight = term < sum->count ? sum->terms[term].weight : sum->constant};
    if (term < sum->count)
        add_factors(&m, sum->terms[term].of);
    return m;
}

static void add_monomial(ph_polynomial *sum, const monomial *m)
{
    ph_extent product = m->count ? m->factors[0].of : ph_number(1);
    if (m->count > 1 && (m->count > MOST_FACTORS ||
                         !ph_intern(PH_PRODUCT, NULL, m->factors, m->count, 0, &product)))
        sum->has_failed = true;
    add_atom(sum, product, m->weight);
}

static void add_product(ph_polynomial *sum, const ph_polynomial *a, const ph_polynomial *b)
{
    sum->has_failed |= a->has_failed || b->has_failed;
    for (int i = 0; i < a->count + (a->constant != 0); i++) {
        for (int k = 0; k < b->count + (b->constant != 0); k++) {
            monomial m = monomial_of(a, i);
            sum->has_failed |= __builtin_mul_overflow(
                m.weight, k < b->count ? b->terms[k].weight : b->constant, &m.weight);
            if (k < b->count)
                add_factors(&m, b->terms[k].of);
            add_monomial(sum, &m);
        }
    }
}

static PH_NOINLINE ph_extent multiply_formulas(ph_extent formula, ph_extent other)
{
    ph_polynomial sum = {0};
    if (other.formula) {
        const ph_polynomial first = polynomial_of(formula), second = polynomial_of(other);
        add_product(&sum, &first, &second);
    } else {
        ph_accumulate(&sum, formula, other.example);
    }
    ph_extent result;
    return ph_sum_of(&sum, &result) ? result
                                    : wrapped((uint64_t)ph_pin(formula) * (uint64_t)ph_pin(other));
}

ph_extent ph_extent_mul(ph_extent a, ph_extent b)
{
    const ph_extent formula = a.formula ? a : b, other = a.formula ? b : a;
    if (!formula.formula || (!other.formula && other.example == 0))
        return wrapped((uint64_t)a.example * (uint64_t)b.example);
    return !other.formula && other.example == 1 ? formula : multiply_formulas(formula, other);
}

/* ---- Quotients ---- */

static ph_extent quotient_atom(ph_extent a, ph_extent b)
{
    ph_extent result;
    if (ph_intern(PH_QUOTIENT, NULL, (ph_term[]){{1, a}, {1, b}}, 2, 0, &result))
        return result;
    return ph_number(ph_floor_div(ph_pin(a), ph_pin(b)));
}

/* Whole multiples leave the quotient, and a chain of strides becomes one division. */
/* NOLINTNEXTLINE(misc-no-recursion): formulas are of bounded depth */
static ph_extent divide_by_number(ph_extent a, int64_t divisor)
{
    const ph_polynomial all = polynomial_of(a);
    ph_polynomial whole = {ph_floor_div(all.constant, divisor), .has_failed = all.has_failed};
    ph_polynomial rest = {.constant =
                              all.constant % divisor + (all.constant % divisor < 0 ? divisor : 0)};
    for (const ph_term *t = all.terms; t < all.terms + all.count; t++) {
        bool is_whole = t->weight % divisor == 0;
        add_atom(is_whole ? &whole : &rest, t->of, is_whole ? t->weight / divisor : t->weight);
    }
    const int64_t common = ph_common_factor(&rest, divisor), reduced = divisor / common;
    rest.constant /= common;
    for (int i = 0; i < rest.count; i++)
        rest.terms[i].weight /= common;
    ph_extent sum, numerator;
    if (!ph_sum_of(&whole, &sum) || !ph_sum_of(&rest, &numerator))
        return ph_number(ph_floor_div(ph_pin(a), divisor));
    if (rest.count == 0)
        return sum;

    const ph_formula *inner = rest.terms[0].of.formula;
    int64_t both;
    if (rest.count == 1 && rest.terms[0].weight == 1 && inner->kind == PH_QUOTIENT &&
        !inner->terms[1].of.formula &&
        !__builtin_mul_overflow(reduced, inner->terms[1].of.example, &both) && both <= INT32_MAX &&
        inner->terms[0].of.example < INT64_MAX / 2)
        return ph_add(
            sum, divide_by_number(
                     ph_add(inner->terms[0].of, rest.constant * inner->terms[1].of.example), both));
    return ph_add(sum, quotient_atom(numerator, ph_number(reduced)));
}

/* Of the highest degree, and then with the latest factors. */
static monomial leading_monomial(const ph_polynomial *sum)
{
    monomial best = monomial_of(sum, sum->count);
    for (int term = 0; term < sum->count; term++) {
        monomial m = monomial_of(sum, term);
        int i = m.count - 1;
        while (m.count == best.count && i > 0 &&
               m.factors[i].of.formula == best.factors[i].of.formula)
            i--;
        const ph_formula *ours = m.factors[i].of.formula, *theirs = best.factors[i].of.formula;
        if (m.count > best.count ||
            (m.count == best.count && ours && theirs && ours->index > theirs->index))
            best = m;
    }
    return best;
}

static bool cancel(monomial *m, const monomial *divisor)
{
    int kept = 0, cancelled = 0;
    for (int i = 0; i < m->count; i++) {
        if (cancelled < divisor->count &&
            m->factors[i].of.formula == divisor->factors[cancelled].of.formula)
            cancelled++;
        else
            m->factors[kept++] = m->factors[i];
    }
    m->count = kept;
    if (cancelled < divisor->count || m->weight % divisor->weight)
        return false;
    m->weight /= divisor->weight;
    return true;
}

/* Long division, which settles the shapes and strides that are multiples of one another. It gives
 * the whole times, and leaves the rest in *a. */
static ph_extent take_multiples(ph_extent *a, ph_extent b)
{
    if (b.formula && (!a->formula || a->formula == b.formula) && !ph_is_number(b)) {
        const bool is_once = a->formula;
        *a = is_once ? ph_number(0) : *a;
        return ph_number(is_once);
    }
    const ph_polynomial divisor = polynomial_of(b);
    const monomial lead = leading_monomial(&divisor);
    ph_extent whole = {0}, times;
    for (int round = 0; round <= PH_MOST_TERMS && !divisor.has_failed; round++) {
        const ph_polynomial left = polynomial_of(*a);
        monomial m = leading_monomial(&left);
        ph_polynomial part = {0};
        if (left.has_failed || m.weight == 0 || !cancel(&m, &lead))
            break;
        add_monomial(&part, &m);
        if (!ph_sum_of(&part, &times))
            break;
        whole = ph_add(whole, times);
        *a = ph_sub(*a, ph_mul(times, b));
    }
    return whole;
}

bool ph_splits_evenly(ph_extent whole, ph_extent part)
{
    if (ph_is_number(whole) && ph_is_number(part))
        return whole.example % part.example == 0;
    const ph_extent given = whole;
    if (ph_is_number(part)) {
        const ph_polynomial sum = polynomial_of(whole);
        return !sum.has_failed && sum.constant % part.example == 0 &&
               ph_common_factor(&sum, part.example) == part.example;
    }
    (void)take_multiples(&whole, part);
    /* Two formulas may be equal though the algebra cannot tell. */
    return ph_is_number(whole) && whole.example == 0
               ? true
               : given.formula && part.formula && ph_same(given, part);
}

ph_extent ph_extent_div(ph_extent a, ph_extent b)
{
    if (ph_is_number(b)) {
        if (ph_is_number(a))
            return ph_number(ph_floor_div(a.example, b.example));
        return b.example == 1 ? a : divide_by_number(a, b.example);
    }
    (void)ph_less(0, b); /* for its guard */
    const ph_extent whole = take_multiples(&a, b);
    if (!ph_less(a, b) || ph_less(a, ph_mul(b, -1)))
        return ph_add(whole, quotient_atom(a, b));
    return ph_sub(whole, ph_less(a, 0));
}

ph_extent ph_extent_mod(ph_extent a, ph_extent b)
{
    return ph_sub(a, ph_mul(ph_div(a, b), b));
}

ph_extent ph_extent_div_up(ph_extent a, ph_extent b)
{
    return ph_add(ph_div(ph_sub(a, 1), b), 1);
}

ph_extent ph_apply(const ph_formula_function *function, ph_extent a, ph_extent b)
{
    ph_extent result;
    if (ph_intern(PH_CALL, function, (ph_term[]){{1, a}, {1, b}}, 2, 0, &result))
        return result;
    return ph_number(function->compute(ph_pin(a), ph_pin(b)));
}
