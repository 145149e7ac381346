/* Rates, as fractions of the first input's. */
#include <stdlib.h>

#include "plan/pipeline/sizes.h"

static const ph_ratio unknown = {0, 0};

/* Beyond this, a period is not gone through. */
enum { LONGEST_PERIOD = 1 << 24 };

static ph_ratio reduced(int64_t over, int64_t under)
{
    const int64_t common = ph_gcd(llabs(over), llabs(under)) * (under < 0 ? -1 : 1);
    return under ? (ph_ratio){over / common, under / common} : unknown;
}

static ph_ratio scaled(ph_ratio rate, int64_t over, int64_t under)
{
    const bool overflows = __builtin_mul_overflow(rate.over, over, &over) ||
                           __builtin_mul_overflow(rate.under, under, &under);
    return overflows || over == INT64_MIN ? unknown : reduced(over, under);
}

static ph_ratio plus(ph_ratio a, ph_ratio b)
{
    const int64_t most = INT32_MAX;
    if (llabs(a.over) > most || llabs(b.over) > most || a.under > most || b.under > most)
        return unknown;
    return reduced(a.over * b.under + b.over * a.under, a.under * b.under);
}

static ph_ratio slope_of(ph_extent extent, const ph_ratio *slopes)
{
    return extent.formula ? slopes[extent.formula->index] : (ph_ratio){0, 1};
}

/* From those of the symbols, how fast each other formula grows in the long run. */
static void find_slopes(const ph_sheet *sheet, ph_ratio *slopes)
{
    for (size_t i = sheet->symbol_count; i < sheet->formulas.count; i++) {
        const ph_formula *f = sheet->formulas.items[i];
        slopes[i] = f->kind == PH_SUM ? (ph_ratio){0, 1} : unknown;
        for (int k = 0; f->kind == PH_SUM && k < f->count; k++)
            slopes[i] =
                plus(slopes[i], scaled(slope_of(f->terms[k].of, slopes), f->terms[k].weight, 1));
        if (f->kind == PH_QUOTIENT && !f->terms[1].of.formula)
            slopes[i] = scaled(slope_of(f->terms[0].of, slopes), 1, f->terms[1].of.example);
    }
}

/* A guard that ties a length to the earlier ones gives its rate. With none, it has the first's. */
static ph_ratio *slopes_of_all(const ph_sheet *sheet, ph_region *work)
{
    ph_ratio *slopes = PH_NEW_ARRAY(work, ph_ratio, sheet->formulas.count);
    ph_ratio *alone = PH_NEW_ARRAY(work, ph_ratio, sheet->formulas.count);
    for (size_t symbol = 0; symbol < sheet->symbol_count; symbol++) {
        for (size_t i = 0; i < sheet->symbol_count; i++) {
            alone[i] = (ph_ratio){i == symbol, i <= symbol};
            slopes[i] = i < symbol ? slopes[i] : (ph_ratio){0, i == symbol};
        }
        find_slopes(sheet, slopes);
        find_slopes(sheet, alone);
        ph_ratio rate = {1, 1};
        for (size_t i = sheet->symbol_count; i < sheet->formulas.count; i++) {
            const ph_ratio tied = scaled(slopes[i], -alone[i].under, alone[i].over);
            if (sheet->formulas.items[i]->low == sheet->formulas.items[i]->high && tied.over > 0)
                rate = tied;
        }
        slopes[symbol] = rate;
    }
    find_slopes(sheet, slopes);
    return slopes;
}

static void take_into_period(ph_pipeline *p, ph_ratio rate)
{
    const int64_t factor = rate.under ? rate.under / ph_gcd(rate.under, p->period) : 1;
    p->period *= factor <= LONGEST_PERIOD / p->period ? factor : 1;
}

static void pace(ph_staging *s, const ph_crew *crew, const ph_ratio *slopes)
{
    ph_stage *stage = crew->stage;
    stage->rate = slope_of(s->pipeline->formulas.items[stage->length], slopes);
    for (size_t i = 0; i < stage->readings.count; i++) {
        const ph_reading *r = stage->readings.items[i];
        const ph_ratio rate = r->line->is_timed ? scaled(r->line->rate, 1, r->hop) : unknown;
        if (rate.under && stage->rate.under &&
            (rate.over != stage->rate.over || rate.under != stage->rate.under)) {
            s->draft->lowering.node = crew->members.items[0]->step->node;
            ph_refuse_to_stream(&s->draft->lowering, "takes a share of the signal's length");
        }
        stage->rate = rate.under ? rate : stage->rate;
    }
    for (size_t i = 0; i < stage->writings.count; i++)
        stage->writings.items[i]->line->rate =
            scaled(stage->rate, stage->writings.items[i]->hop, 1);
    take_into_period(s->pipeline, stage->rate);
}

void ph_find_rates(ph_staging *s)
{
    ph_pipeline *p = s->pipeline;
    const ph_ratio *slopes = slopes_of_all(&p->sheet, ph_work(&s->draft->lowering));
    p->period = 1;
    for (size_t i = 0; i < p->sheet.formulas.count; i++)
        take_into_period(p, slopes[i]);
    for (ph_terminal *t = p->inputs.items; t < p->inputs.items + p->inputs.count; t++) {
        t->rate = slopes[t->symbol];
        t->line->rate = scaled(t->rate, t->line->frame, 1);
    }
    for (size_t i = 0; i < s->crews.count; i++)
        if (!s->crews.items[i]->stage->is_single)
            pace(s, s->crews.items[i], slopes);
    p->longest = PH_MAX_ELEMENTS;
    for (size_t i = 0; i < p->lines.count; i++) {
        const ph_ratio rate = p->lines.items[i]->rate;
        if (rate.under)
            p->longest = ph_min(p->longest, (INT64_MAX >> 8) / (rate.over / rate.under + 1));
    }
    for (ph_terminal *t = p->outputs.items; t < p->outputs.items + p->outputs.count; t++) {
        t->rate = t->time_axis < 0 ? (ph_ratio){0, 1} : scaled(t->line->rate, 1, t->line->frame);
        if (!t->rate.under || t->rate.over > INT32_MAX || t->rate.under > INT32_MAX)
            ph_throwf(s->draft->lowering.planning->trap, PHASOR_UNSUPPORTED,
                      "'%s' needs the whole signal, since it comes at no fixed rate",
                      t->line->name);
    }
}
