/* Puts sums from scratch into y. */
#ifndef PH_PROVIDERS_CPU_CONV_PLACE_H
#define PH_PROVIDERS_CPU_CONV_PLACE_H

#include "providers/cpu/conv/direct.h"
#include "providers/cpu/conv/quads.h"
#include "providers/cpu/gemm/tiles.h"

/* A row's sums for some filters, with either filters or positions next to each other. */
typedef struct row_sums {
    const real *first;
    int64_t filter_step, position_step;
} row_sums;

static void place_block(real *y, int64_t y_filter, int64_t y_position, row_sums sums,
                        int64_t filters, int64_t positions)
{
    if (sums.position_step == 1)
        PH_VARIANT(ph_gemm_unpack)
    (y, (ph_strides){y_filter, y_position}, sums.first, sums.filter_step, filters, positions);
    else PH_VARIANT(ph_gemm_unpack)(y, (ph_strides){y_position, y_filter}, sums.first,
                                    sums.position_step, positions, filters);
}

/* Interleaves whole vectors of two or four phases, and returns how many positions that covered. */
static int64_t interleave_phases(real *y, row_sums sums, int64_t phases, int64_t positions)
{
    int64_t whole = phases == 2 || phases == 4 ? positions & -LANES : 0;
    for (int64_t i = 0; i < whole; i += LANES) {
        const real *from = sums.first + i;
        vec v[4] = {vload(from), vload(from + sums.filter_step)};
        if (phases == 2) {
            vinterleave(v[0], v[1], &v[2], &v[3]);
            vstore(y + 2 * i, v[2]);
            vstore(y + 2 * i + LANES, v[3]);
        } else {
            v[2] = vload(from + 2 * sums.filter_step);
            v[3] = vload(from + 3 * sums.filter_step);
            store_quads(y + 4 * i, v);
        }
    }
    return whole;
}

/* One map's phases. y may lack some of those of a row's first and last position. */
static void place_phases(const tile *t, real *y, row_sums sums)
{
    const ph_conv_problem *p = &t->plan->problem;
    int64_t phases = p->filters.phases, step = p->axes[PH_ROW_AXIS].y_step;
    int64_t column = p->first + t->start[PH_ROW_AXIS] * p->spacing;
    for (int64_t left = t->extent[PH_ROW_AXIS], done; left > 0; left -= done) {
        int64_t begin = ph_max(-column, 0), end = ph_min(p->columns - column, phases);
        bool last_is_cut = column + (left - 1) * p->spacing + phases > p->columns;
        int64_t positions = end - begin < phases ? 1 : left - last_is_cut;
        bool is_dense = step == 1 && p->spacing == phases && sums.position_step == 1;
        done =
            is_dense && positions > 1 ? interleave_phases(y + column, sums, phases, positions) : 0;
        if (done == 0) {
            row_sums rest = {sums.first + begin * sums.filter_step, sums.filter_step,
                             sums.position_step};
            place_block(y + (column + begin) * step, step, positions > 1 ? p->spacing * step : 0,
                        rest, end - begin, positions);
            done = positions;
        }
        column += done * p->spacing;
        sums.first += done * sums.position_step;
    }
}

static void place_row(const tile *t, real *y, row_sums sums, int64_t filters)
{
    const ph_conv_problem *p = &t->plan->problem;
    int64_t phases = p->filters.phases, step = p->axes[PH_ROW_AXIS].y_step;
    if (phases == 1) {
        place_block(y + t->start[PH_ROW_AXIS] * step, p->y_channel, step, sums, filters,
                    t->extent[PH_ROW_AXIS]);
        return;
    }
    for (; filters > 0; filters -= phases, y += p->y_channel) {
        place_phases(t, y, sums);
        sums.first += phases * sums.filter_step;
    }
}

/* The activation has waited for this. */
static void add_addend(const tile *t, real *y, int64_t maps)
{
    const ph_conv_problem *p = &t->plan->problem;
    int64_t step = p->axes[PH_ROW_AXIS].y_step, count = t->extent[PH_ROW_AXIS];
    int64_t together = step == 1 ? LANES : 1;
    ph_activation activation = p->activation;
    for (y += t->start[PH_ROW_AXIS] * step; maps > 0; maps--, y += p->y_channel) {
        const real *addend = addend_at(t->call, y);
        for (int64_t i = 0; i < count; i += together) {
            int64_t some = ph_min(count - i, together);
            vec sum = load_some(y + i * step, some) + load_some(addend + i * step, some);
            activate_all(&sum, 1, &activation);
            store_some(y + i * step, sum, some);
        }
    }
}

#endif
