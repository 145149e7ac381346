/* How formulas are made: as polynomials over atoms, interned so that equal ones are one object.
 * The algebra need not be complete, since what it cannot prove becomes a guard. */
#ifndef PH_EXTENT_FORMULA_H
#define PH_EXTENT_FORMULA_H

#include "base/table.h"
#include "extent/extent.h"

enum { PH_MOST_SYMBOLS = 64 };

typedef struct ph_exclusion {
    ph_formula *formula;
    int64_t value; /* that it must not have */
} ph_exclusion;

/* All the formulas of one trace. Initialise with {.region = ...}. */
typedef struct ph_algebra {
    ph_region *region;
    ph_table interned;
    int formula_count;
    PH_LIST(ph_formula *) symbols, guarded;
    PH_LIST(ph_exclusion) exclusions;
    uint64_t pinned;    /* a bit for each symbol */
    const char *reason; /* for the guards that arise now: a node's operator, or a rewrite */

    /* For a trace whose symbols are time, to be run in pieces. To pin one is then an error. */
    bool is_streamed, is_endless;
    ph_extent mismatch; /* the latest difference that other lengths could make 0 */
    /* Of an endless signal: where one of these is negative, the model does something else. */
    PH_LIST(ph_extent) margins;
} ph_algebra;

typedef enum ph_formula_kind {
    PH_SYMBOL,
    PH_SUM,      /* of atoms times weights, and a constant. The other kinds are the atoms */
    PH_PRODUCT,  /* of atoms that are no products */
    PH_QUOTIENT, /* rounded down */
    PH_CALL
} ph_formula_kind;

typedef struct ph_term {
    int64_t weight;
    ph_extent of;
} ph_term;

struct ph_formula {
    ph_formula_kind kind;
    int index; /* in order of making */
    int depth, count;
    int64_t example, constant;
    int64_t low, high;  /* as far as is known or guarded; the ends of int64 for no bound */
    uint64_t symbols;   /* a bit for each that it depends on */
    const char *reason; /* of the latest guard on it, or NULL if it has none */
    const char *name;   /* of a symbol */
    const ph_formula_function *function;
    ph_algebra *algebra; /* NULL on a sheet */
    ph_formula *copy;    /* on a sheet */
    ph_term terms[];
};

/* A free length, or an integer that a run supplies. Equal examples share a symbol, as the lengths
 * of a model's caches do. The result is a number for -1, 0 and 1, on which shapes turn, and when
 * there are too many symbols. `name` may be NULL. */
ph_extent ph_new_symbol(ph_algebra *algebra, int64_t example, const char *name);

static inline bool ph_has_free_symbols(const ph_algebra *algebra)
{
    return (size_t)__builtin_popcountll(algebra->pinned) < algebra->symbols.count;
}

static inline ph_extent ph_extent_of(ph_formula *formula)
{
    return (ph_extent){formula->example, formula};
}

static inline int64_t ph_floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

/* ---- For this folder ---- */

enum { PH_MOST_TERMS = 12 };

/* A sum in the making, with its atoms in order of index. */
typedef struct ph_polynomial {
    int64_t constant;
    int count;
    bool has_failed; /* by overflow, or with too many terms */
    ph_term terms[PH_MOST_TERMS];
} ph_polynomial;

void ph_accumulate(ph_polynomial *sum, ph_extent extent, int64_t weight);
/* Of the weights; 0 if there are none. */
int64_t ph_common_factor(const ph_polynomial *sum, int64_t with);

/* These two give false if the result overflows or is too intricate. */
bool ph_sum_of(const ph_polynomial *sum, ph_extent *result);
bool ph_intern(ph_formula_kind kind, const ph_formula_function *function, const ph_term *terms,
               int count, int64_t constant, ph_extent *result);

/* From its operands' examples, or with `values` from theirs by index. False on overflow. */
bool ph_evaluate(const ph_formula *formula, const int64_t *values, int64_t *result);

typedef struct ph_range {
    int64_t low, high;
} ph_range;

ph_range ph_range_of_sum(const ph_polynomial *sum);
/* Whether it varies, but within bounds of its own however long the lengths are. */
bool ph_is_remainder(const ph_polynomial *sum);

#endif
