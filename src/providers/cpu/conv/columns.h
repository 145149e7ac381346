/* The register tile of PH_DOWN_COLUMNS. One filter has no other to share its loads with, so a
 * vector of x serves all the rows of y that it reaches. */
#ifndef PH_PROVIDERS_CPU_CONV_COLUMNS_H
#define PH_PROVIDERS_CPU_CONV_COLUMNS_H

#include "providers/cpu/conv/direct.h"

PH_INLINE void add_column(int taps, vec *sums, const real *weights, int64_t weight_step,
                          const real *in, int64_t pitch)
{
    vec factors[PH_COLUMN_TAPS];
    PH_UNROLL
    for (int t = 0; t < taps; t++)
        factors[t] = vsplat(weights[t * weight_step]);
    PH_UNROLL
    for (int r = 0; r < PH_COLUMN_ROWS + taps - 1; r++, in += pitch) {
        vec inputs = vload(in);
        __asm__("" : "+r"(in)); /* or each row would take a register */
        PH_UNROLL
        for (int t = 0; t < taps; t++)
            if (r >= t && r - t < PH_COLUMN_ROWS)
                sums[r - t] = vfma(factors[t], inputs, sums[r - t]);
    }
}

/* Up to PH_COLUMN_ROWS `rows` of one map, a dilation apart. `filter` starts with its bias. */
static void column_tiles(const tile *t, const real *filter, const real *in, real *y, int64_t rows)
{
    const ph_conv_problem *p = &t->plan->problem;
    const ph_direct_plan *d = &t->plan->direct;
    int64_t dilation = p->axes[PH_DOWN_AXIS].dilation;
    int64_t pitch = dilation * d->axes[PH_DOWN_AXIS].step,
            y_step = dilation * p->axes[PH_DOWN_AXIS].y_step;
    int64_t weight_step = d->axes[PH_DOWN_AXIS].planes * p->axes[PH_ROW_AXIS].taps;
    int64_t width = t->extent[PH_ROW_AXIS], last = ph_max(width - LANES, 0);
    const real *addend = addend_at(t->call, y);
    for (int64_t i = 0;; i = ph_min(i + LANES, last)) {
        vec sums[PH_COLUMN_ROWS];
        PH_UNROLL
        for (int r = 0; r < PH_COLUMN_ROWS; r++)
            sums[r] = vsplat(filter[0]);
        for (const ph_tap_column *c = d->columns; c < d->columns_end; c++) {
            const real *weights = filter + 1 + c->weight, *top = in + i + c->input;
            if (c->taps == 3)
                add_column(3, sums, weights, weight_step, top, pitch);
            else if (c->taps == 2)
                add_column(2, sums, weights, weight_step, top, pitch);
            else if (c->taps == 4)
                add_column(4, sums, weights, weight_step, top, pitch);
            else if (c->taps == 5)
                add_column(5, sums, weights, weight_step, top, pitch);
            else
                add_column(1, sums, weights, weight_step, top, pitch);
        }
        PH_UNROLL
        for (int r = 0; r < PH_COLUMN_ROWS; r++)
            if (addend && r < rows)
                sums[r] += load_some(addend + r * y_step + i, width);
        activate_all(sums, PH_COLUMN_ROWS, &p->activation);
        PH_UNROLL
        for (int r = 0; r < PH_COLUMN_ROWS; r++)
            if (r < rows)
                store_some(y + r * y_step + i, sums[r], width);
        if (i == last)
            break;
    }
}

static void column_tiles_down(const tile *t, const real *filter, const real *in, real *y,
                              int64_t rows)
{
    const ph_conv_axis *down = &t->plan->problem.axes[PH_DOWN_AXIS];
    int64_t pitch = t->plan->direct.axes[PH_DOWN_AXIS].step, dilation = down->dilation;
    for (int64_t top = 0; top < rows; top += PH_COLUMN_ROWS * dilation)
        for (int64_t r = top; r < ph_min(top + dilation, rows); r++)
            column_tiles(t, filter, in + r * pitch, y + r * down->y_step,
                         dilation == 1 ? rows - r : ph_ceil_div(rows - r, dilation));
}

#endif
