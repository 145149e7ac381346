#include "extent/sheet.h"

/* NOLINTBEGIN(misc-no-recursion): formulas are of bounded depth */
static ph_formula *copy_of(ph_sheet *sheet, ph_region *region, ph_formula *f)
{
    if (f->copy)
        return f->copy;
    ph_formula *copy = ph_region_copy(region, f, sizeof *f + (size_t)f->count * sizeof(ph_term));
    for (int i = 0; i < f->count; i++)
        copy->terms[i].of = ph_sheet_enter(sheet, region, f->terms[i].of);
    copy->index = (int)sheet->formulas.count;
    copy->algebra = NULL;
    PH_APPEND(region, sheet->formulas, copy);
    return f->copy = copy;
}

ph_extent ph_sheet_enter(ph_sheet *sheet, ph_region *region, ph_extent extent)
{
    return ph_is_number(extent) ? ph_number(extent.example)
                                : ph_extent_of(copy_of(sheet, region, extent.formula));
}
/* NOLINTEND(misc-no-recursion) */

void ph_sheet_open(ph_sheet *sheet, ph_region *region, const ph_algebra *algebra)
{
    *sheet = (ph_sheet){0};
    for (size_t i = 0; i < algebra->symbols.count; i++) {
        ph_formula *symbol = algebra->symbols.items[i];
        symbol->name = symbol->name ? symbol->name : ph_region_format(region, "n%zu", i);
        if (ph_formula_is_pinned(symbol))
            PH_APPEND(region, sheet->pinned, ph_region_copy(region, symbol, sizeof *symbol));
        else
            (void)copy_of(sheet, region, symbol);
    }
    sheet->symbol_count = sheet->formulas.count;
    for (size_t i = 0; i < algebra->guarded.count; i++)
        if (algebra->guarded.items[i]->symbols & ~algebra->pinned)
            (void)copy_of(sheet, region, algebra->guarded.items[i]);
    for (size_t i = 0; i < algebra->exclusions.count; i++) {
        ph_exclusion e = algebra->exclusions.items[i];
        if (ph_formula_is_pinned(e.formula) || e.value < e.formula->low ||
            e.value > e.formula->high)
            continue;
        e.formula = copy_of(sheet, region, e.formula);
        PH_APPEND(region, sheet->exclusions, e);
    }
}

bool ph_sheet_evaluate(const ph_sheet *sheet, int64_t *values)
{
    for (size_t i = 0; i < sheet->formulas.count; i++) {
        const ph_formula *f = sheet->formulas.items[i];
        if ((i >= sheet->symbol_count && !ph_evaluate(f, values, &values[i])) ||
            values[i] < f->low || values[i] > f->high)
            return false;
    }
    for (size_t i = 0; i < sheet->exclusions.count; i++)
        if (values[sheet->exclusions.items[i].formula->index] == sheet->exclusions.items[i].value)
            return false;
    return true;
}
