/* Making formulas, with their values and bounds. */
#include "extent/formula.h"

#include <string.h>

/* Past these, lengths are pinned. */
enum { MOST_FORMULAS = 1 << 16, DEEPEST = 256 };

static const ph_range unbounded = {INT64_MIN, INT64_MAX};

static bool is_infinite(int64_t bound)
{
    return bound == INT64_MIN || bound == INT64_MAX;
}

static int64_t bound_times(int64_t a, int64_t b)
{
    int64_t product = 0;
    if (a && b && (is_infinite(a) || is_infinite(b) || __builtin_mul_overflow(a, b, &product)))
        return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return product;
}

static int64_t bound_plus(int64_t a, int64_t b, int64_t no_bound)
{
    int64_t sum;
    return is_infinite(a) || is_infinite(b) || __builtin_add_overflow(a, b, &sum) ? no_bound : sum;
}

static ph_range range_of(ph_extent extent)
{
    return extent.formula ? (ph_range){extent.formula->low, extent.formula->high}
                          : (ph_range){extent.example, extent.example};
}

static ph_range range_plus(ph_range a, ph_range b)
{
    return (ph_range){bound_plus(a.low, b.low, INT64_MIN), bound_plus(a.high, b.high, INT64_MAX)};
}

static ph_range range_times(ph_range a, ph_range b)
{
    const int64_t corners[] = {bound_times(a.low, b.low), bound_times(a.low, b.high),
                               bound_times(a.high, b.low), bound_times(a.high, b.high)};
    return (ph_range){ph_min(ph_min(corners[0], corners[1]), ph_min(corners[2], corners[3])),
                      ph_max(ph_max(corners[0], corners[1]), ph_max(corners[2], corners[3]))};
}

static ph_range range_of_terms(const ph_term *terms, int count, int64_t constant)
{
    ph_range sum = {constant, constant};
    for (const ph_term *t = terms; t < terms + count; t++) {
        sum = range_plus(sum, range_times(range_of(t->of), (ph_range){t->weight, t->weight}));
    }
    return sum;
}

/* Frames that were cut from a signal are seen to lie inside it once each quotient is written as a
 * fraction, less a remainder. `sum` is then what is left, times `scale` and with `slack` added. */
typedef struct unrounded {
    ph_polynomial sum;
    int64_t scale;
    ph_range slack;
} unrounded;

static bool unround_one(unrounded *u)
{
    for (int i = u->sum.count - 1; i >= 0 && u->sum.count > 1; i--) {
        const ph_term term = u->sum.terms[i];
        const ph_formula *f = term.of.formula;
        if (f->kind != PH_QUOTIENT || f->terms[1].of.formula)
            continue;
        const int64_t divisor = f->terms[1].of.example;
        const int64_t factor =
            divisor / ph_common_factor(&(ph_polynomial){.count = 1, .terms = {term}}, divisor);
        const int64_t times = term.weight / (divisor / factor);
        ph_polynomial next = {0};
        next.has_failed = __builtin_mul_overflow(u->scale, factor, &u->scale);
        ph_accumulate(&next, ph_number(u->sum.constant), factor);
        for (int k = 0; k < u->sum.count; k++) {
            int64_t weight;
            next.has_failed |= __builtin_mul_overflow(u->sum.terms[k].weight, factor, &weight);
            ph_accumulate(&next, k == i ? f->terms[0].of : u->sum.terms[k].of,
                          k == i ? times : weight);
        }
        u->sum = next;
        u->slack = range_plus(range_times(u->slack, (ph_range){factor, factor}),
                              range_times((ph_range){0, divisor - 1}, (ph_range){-times, -times}));
        return !next.has_failed;
    }
    return false;
}

ph_range ph_range_of_sum(const ph_polynomial *sum)
{
    if (sum->has_failed)
        return unbounded;
    ph_range best = range_of_terms(sum->terms, sum->count, sum->constant);
    for (unrounded u = {*sum, 1, {0, 0}}; unround_one(&u);) {
        const ph_range r =
            range_plus(range_of_terms(u.sum.terms, u.sum.count, u.sum.constant), u.slack);
        if (!is_infinite(r.low))
            best.low = ph_max(best.low, -ph_floor_div(-r.low, u.scale));
        if (!is_infinite(r.high))
            best.high = ph_min(best.high, ph_floor_div(r.high, u.scale));
    }
    return best;
}

bool ph_is_remainder(const ph_polynomial *sum)
{
    for (unrounded u = {*sum, 1, {0, 0}}; !sum->has_failed && unround_one(&u);)
        if (u.sum.count == 0)
            return true;
    return false;
}

static ph_range range_of_quotient(ph_range a, ph_range b)
{
    return (ph_range){
        is_infinite(a.low) ? INT64_MIN : ph_floor_div(a.low, a.low < 0 ? ph_max(b.low, 1) : b.high),
        is_infinite(a.high) ? INT64_MAX
                            : ph_floor_div(a.high, a.high < 0 ? b.high : ph_max(b.low, 1))};
}

static ph_range range_of_formula(const ph_formula *f)
{
    ph_range product = {1, 1};
    switch (f->kind) {
    case PH_SUM:
        return range_of_terms(f->terms, f->count, f->constant);
    case PH_PRODUCT:
        for (int i = 0; i < f->count; i++)
            product = range_times(product, range_of(f->terms[i].of));
        return product;
    case PH_QUOTIENT:
        return range_of_quotient(range_of(f->terms[0].of), range_of(f->terms[1].of));
    default:
        return unbounded;
    }
}

static int64_t operand(const ph_formula *f, int i, const int64_t *values)
{
    const ph_extent of = f->terms[i].of;
    return values && of.formula ? values[of.formula->index] : of.example;
}

bool ph_evaluate(const ph_formula *f, const int64_t *values, int64_t *result)
{
    bool fails = false;
    int64_t term;
    switch (f->kind) {
    case PH_SUM:
        *result = f->constant;
        for (int i = 0; i < f->count; i++)
            fails = fails ||
                    __builtin_mul_overflow(f->terms[i].weight, operand(f, i, values), &term) ||
                    __builtin_add_overflow(*result, term, result);
        return !fails;
    case PH_PRODUCT:
        *result = 1;
        for (int i = 0; i < f->count; i++)
            fails |= __builtin_mul_overflow(*result, operand(f, i, values), result);
        return !fails;
    case PH_QUOTIENT:
        term = operand(f, 1, values);
        *result = term > 0 ? ph_floor_div(operand(f, 0, values), term) : 0;
        return term > 0;
    default:
        *result = f->function->compute(operand(f, 0, values), operand(f, 1, values));
        return true;
    }
}

static ph_formula *new_formula(ph_algebra *algebra, ph_formula_kind kind, int count)
{
    ph_formula *f = ph_region_alloc(algebra->region, sizeof *f + count * sizeof(ph_term));
    f->kind = kind;
    f->index = algebra->formula_count++;
    f->count = count;
    f->algebra = algebra;
    return f;
}

ph_extent ph_new_symbol(ph_algebra *algebra, int64_t example, const char *name)
{
    const int64_t largest = (int64_t)1 << 48;
    for (size_t i = 0; i < algebra->symbols.count; i++)
        if (algebra->symbols.items[i]->example == example)
            return ph_extent_of(algebra->symbols.items[i]);
    if ((example >= -1 && example <= 1) || example > largest || example < -largest ||
        algebra->symbols.count == PH_MOST_SYMBOLS)
        return ph_number(example);
    ph_formula *f = new_formula(algebra, PH_SYMBOL, 0);
    f->example = example;
    f->low = example > 0 ? 2 : -largest;
    f->high = example > 0 ? largest : -2;
    f->symbols = (uint64_t)1 << algebra->symbols.count;
    f->name = name;
    PH_APPEND(algebra->region, algebra->symbols, f);
    return ph_extent_of(f);
}

bool ph_formula_is_pinned(const ph_formula *formula)
{
    return formula->low == formula->high ||
           (formula->algebra && !(formula->symbols & ~formula->algebra->pinned));
}

bool ph_intern(ph_formula_kind kind, const ph_formula_function *function, const ph_term *terms,
               int count, int64_t constant, ph_extent *result)
{
    ph_algebra *algebra = NULL;
    ph_hash key = ph_hash_pair(ph_secret_seed(), kind + (uintptr_t)function, (uint64_t)constant);
    for (const ph_term *t = terms; t < terms + count; t++) {
        const ph_formula *of = t->of.formula;
        algebra = of ? of->algebra : algebra;
        key = ph_hash_pair(key, (uint64_t)(of ? t->weight : t->of.example), (uintptr_t)of);
    }
    ph_formula *f = algebra ? ph_table_get(&algebra->interned, key) : NULL;
    if (!f) {
        if (!algebra || algebra->formula_count >= MOST_FORMULAS)
            return false;
        f = new_formula(algebra, kind, count);
        f->function = function;
        f->constant = constant;
        memcpy(f->terms, terms, (size_t)count * sizeof *terms);
        for (const ph_term *t = terms; t < terms + count; t++) {
            f->symbols |= t->of.formula ? t->of.formula->symbols : 0;
            f->depth = (int)ph_max(f->depth, t->of.formula ? t->of.formula->depth + 1 : 0);
        }
        if (f->depth > DEEPEST || !ph_evaluate(f, NULL, &f->example))
            return false;
        ph_range range = range_of_formula(f);
        f->low = range.low;
        f->high = range.high;
        ph_table_put(&algebra->interned, algebra->region, key, f);
    }
    *result = ph_formula_is_pinned(f) ? ph_number(f->example) : ph_extent_of(f);
    return true;
}
