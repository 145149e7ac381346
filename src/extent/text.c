/* Formulas and guards, for people. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "extent/sheet.h"

/* Formulas share their parts, so one may be far longer written out. That is cut short. */
typedef struct line {
    char text[160];
    size_t length;
} line;

PH_PRINTF(2, 3) static void put(line *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int added =
        vsnprintf(out->text + out->length, sizeof out->text - out->length, format, arguments);
    va_end(arguments);
    out->length = (size_t)ph_min((int64_t)out->length + ph_max(added, 0), sizeof out->text - 1);
}

static bool is_full(const line *out)
{
    return out->length == sizeof out->text - 1;
}

/* NOLINTBEGIN(misc-no-recursion): formulas are of bounded depth */
static void put_extent(line *out, ph_extent extent, bool is_operand);

static void put_sum(line *out, const ph_formula *f)
{
    for (const ph_term *t = f->terms; t < f->terms + f->count; t++) {
        int64_t size = t->weight < 0 ? -t->weight : t->weight;
        put(out, "%s", t->weight < 0 ? "-" : t > f->terms ? "+" : "");
        if (size != 1)
            put(out, "%" PRId64 "*", size);
        put_extent(out, t->of,
                   t->weight != 1 && t->of.formula && t->of.formula->kind != PH_PRODUCT);
    }
    if (f->constant)
        put(out, "%+" PRId64, f->constant);
}

static void put_extent(line *out, ph_extent extent, bool is_operand)
{
    const ph_formula *f = extent.formula;
    if (!f) {
        put(out, "%" PRId64, extent.example);
    } else if (f->kind == PH_SYMBOL || is_full(out)) {
        put(out, "%s", f->name ? f->name : "");
    } else if (f->kind == PH_CALL) {
        put(out, "%s(", f->function->name);
        for (int i = 0; i < f->function->arity; i++) {
            put_extent(out, f->terms[i].of, false);
            put(out, i + 1 < f->function->arity ? "," : ")");
        }
    } else {
        put(out, "%s", is_operand ? "(" : "");
        if (f->kind == PH_SUM)
            put_sum(out, f);
        for (int i = 0; f->kind != PH_SUM && i < f->count; i++) {
            put(out, "%s", !i ? "" : f->kind == PH_PRODUCT ? "*" : "/");
            put_extent(out, f->terms[i].of, true);
        }
        put(out, "%s", is_operand ? ")" : "");
    }
}
/* NOLINTEND(misc-no-recursion) */

const char *ph_extent_text(ph_region *region, ph_extent extent)
{
    line out = {"", 0};
    put_extent(&out, extent, false);
    return ph_region_format(region, "%s%s", out.text, is_full(&out) ? "..." : "");
}

static const char *bounds_text(ph_region *region, ph_formula *f)
{
    /* No tensor is this long. */
    const int64_t vast = (int64_t)1 << 40;
    const char *name = ph_extent_text(region, ph_extent_of(f));
    if (f->low == f->high)
        return ph_region_format(region, "%s == %" PRId64, name, f->low);
    if (f->high >= vast)
        return ph_region_format(region, "%s >= %" PRId64, name, f->low);
    if (f->low <= -vast)
        return ph_region_format(region, "%s <= %" PRId64, name, f->high);
    return ph_region_format(region, "%" PRId64 " <= %s <= %" PRId64, f->low, name, f->high);
}

const char *ph_guards_text(ph_region *region, const ph_sheet *sheet)
{
    PH_LIST(const char *) lines = {0};
    for (size_t i = 0; i < sheet->formulas.count; i++) {
        ph_formula *f = sheet->formulas.items[i];
        if (f->reason || f->kind == PH_SYMBOL)
            PH_APPEND(region, lines, bounds_text(region, f));
    }
    for (size_t i = 0; i < sheet->exclusions.count; i++) {
        const ph_exclusion *e = &sheet->exclusions.items[i];
        const char *name = ph_extent_text(region, ph_extent_of(e->formula));
        PH_APPEND(region, lines, ph_region_format(region, "%s != %" PRId64, name, e->value));
    }
    for (size_t i = 0; i < sheet->pinned.count; i++) {
        ph_formula *f = sheet->pinned.items[i];
        PH_APPEND(region, lines,
                  ph_region_format(region, "%s, for %s", bounds_text(region, f), f->reason));
    }
    size_t size = 1;
    for (size_t i = 0; i < lines.count; i++)
        size += strlen(lines.items[i]) + 1;
    char *text = ph_region_alloc(region, size), *end = text;
    for (size_t i = 0; i < lines.count; i++)
        end = ph_append_text(ph_append_text(end, lines.items[i]), "\n");
    return text;
}
