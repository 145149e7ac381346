/* What a plan keeps of its algebra: the formulas that it needs, in an order in which they can be
 * worked out, and its guards. Once it is closed, any thread may use it. */
#ifndef PH_EXTENT_SHEET_H
#define PH_EXTENT_SHEET_H

#include "extent/formula.h"

typedef struct ph_sheet {
    PH_LIST(ph_formula *) formulas; /* the free symbols come first */
    size_t symbol_count;
    PH_LIST(ph_exclusion) exclusions;
    PH_LIST(ph_formula *) pinned; /* symbols that became numbers, for people to see */
} ph_sheet;

/* From here on the algebra must get no further guard. */
void ph_sheet_open(ph_sheet *sheet, ph_region *region, const ph_algebra *algebra);
/* The extent as the sheet has it: good for ph_value_at and ph_extent_text, and for nothing else. */
ph_extent ph_sheet_enter(ph_sheet *sheet, ph_region *region, ph_extent extent);

/* Given the symbols' values, fills in those of the other formulas. False if a guard fails. */
bool ph_sheet_evaluate(const ph_sheet *sheet, int64_t *values);

/* With NULL for `values`, the example. */
static inline int64_t ph_value_at(ph_extent extent, const int64_t *values)
{
    return extent.formula && values ? values[extent.formula->index] : extent.example;
}

/* As "(samples-400)/160+1", where division rounds down. */
const char *ph_extent_text(ph_region *region, ph_extent extent);
/* A line for each guard, as "samples >= 400", or for a pinned length "samples == 16000, for DFT".
 */
const char *ph_guards_text(ph_region *region, const ph_sheet *sheet);

#endif
