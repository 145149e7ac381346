/* A Winograd output carries the rounding error of its whole tile. That passes for its own, unless
 * the tile holds something far louder than the output's window does, or something not finite. Such
 * outputs are summed again, term by term. */
#include <math.h>

#include "providers/cpu/conv/dot.h"
#include "providers/cpu/conv/tiles.h"

enum { TILE = PH_WINOGRAD_TILE };

/* An even signal has a ratio of about 6. */
static const real loudest_ratio = 1024, highest_level = 1e30F;

static real activated(real value, const ph_activation *activation)
{
    vec v = vsplat(value);
    activate_all(&v, 1, activation);
    return v[0];
}

/* By channel, then down, then across. */
static void gather_window(const ph_conv_problem *p, const real *x, int64_t row, int64_t column,
                          real *window)
{
    const ph_conv_axis *across = &p->axes[PH_ROW_AXIS], *down = across - 1;
    int64_t area = down->taps * across->taps;
    for (int64_t tap = 0; tap < area; tap++) {
        int64_t i = row + tap / across->taps * down->dilation - down->pad;
        int64_t j = column + tap % across->taps * across->dilation - across->pad;
        bool exists = i >= 0 && i < down->inputs && j >= 0 && j < across->inputs;
        for (int64_t c = 0; c < p->filters.channels; c++)
            window[c * area + tap] =
                exists ? activated(x[c * p->x_channel + i * down->x_step + j], &p->before) : 0;
    }
}

static real weigh(const ph_conv_problem *p, const real *filter, const real *window)
{
    const ph_conv_axis *across = &p->axes[PH_ROW_AXIS], *down = across - 1;
    if (ph_has_dense_filters(p))
        return dot(filter, window, ph_filter_depth(p));
    real sum = 0;
    for (int64_t c = 0; c < p->filters.channels; c++)
        for (int64_t i = 0; i < down->taps; i++)
            for (int64_t j = 0; j < across->taps; j++)
                sum += *window++ *
                       filter[c * p->filters.channel_step + i * down->w_step + j * across->w_step];
    return sum;
}

static void sum_again(const ph_winograd_share *s, int64_t row, int64_t column, bool is_silent)
{
    const ph_conv_problem *p = &s->call->plan->problem;
    const ph_filters *f = &p->filters;
    const real *bias = s->call->bias;
    if (!is_silent)
        gather_window(p, s->x, row, column, s->room);
    for (int64_t map = s->first_map; map < s->end_map; map++) {
        real *y = s->y + map * p->y_channel + row * p->axes[PH_DOWN_AXIS].y_step + column;
        const real *addend = addend_at(s->call, y);
        const real *filter = (const real *)s->call->w + filter_start(f, s->group, map);
        real sum = is_silent ? 0 : weigh(p, filter, s->room);
        sum += bias ? bias[(s->group * f->maps + map) * f->bias_step] : 0;
        *y = activated(addend ? sum + *addend : sum, &p->activation);
    }
}

PH_INLINE vec sum_of(const real *first, int64_t count, int64_t step)
{
    vec sum = vload(first);
    for (int64_t i = 1; i < count; i++)
        sum += vload(first + i * step);
    return sum;
}

/* How many places along a row the tile of an output may draw on. */
static int64_t reach_of(const ph_winograd_plan *g)
{
    return (g->segments - 1) * TILE + g->points_across + TILE - 1;
}

/* A vector of outputs on each row of a piece, from its element `i` on. */
static PH_NOINLINE void look_closely(const ph_winograd_share *s, const ph_line_piece *piece,
                                     int64_t i, const real *totals)
{
    const ph_winograd_plan *g = &s->call->plan->winograd;
    const ph_conv_axis *across = &s->call->plan->problem.axes[PH_ROW_AXIS], *down = across - 1;
    int64_t dilation = across->dilation, at = piece->at + i;
    vec tile = sum_of(totals + at - (TILE - 1) * dilation, reach_of(g), dilation), rows[2 * TILE];
    for (int r = 0; r < piece->end + g->taps_down - 1; r++)
        rows[r] = sum_of(s->levels + r * g->line_pitch + at, across->taps, dilation);
    for (int r = 0; r < piece->end; r++) {
        vec window = sum_of((const real *)&rows[r], g->taps_down, LANES);
        ivec fails = ~((ivec)(window * loudest_ratio >= tile) & (ivec)(tile < highest_level));
        if (!vany(fails))
            continue;
        for (int lane = 0; lane < ph_min(piece->count - i, LANES); lane++)
            if (fails[lane])
                sum_again(s, piece->row + r * down->dilation, piece->column + i + lane,
                          window[lane] == 0);
    }
}

/* Most windows are loud enough for any tile of the block, by a few taps of their middle row. */
static void refine_piece(const ph_winograd_share *s, const ph_line_piece *piece, const real *totals,
                         real enough)
{
    const ph_winograd_plan *g = &s->call->plan->winograd;
    const ph_conv_axis *across = &s->call->plan->problem.axes[PH_ROW_AXIS];
    int64_t taps = ph_min(across->taps, 6), step = across->dilation, pitch = g->line_pitch;
    const real *middle =
        s->levels + g->taps_down / 2 * pitch + piece->at + (across->taps - taps) / 2 * step;
    for (int64_t i = 0; i < piece->count; i += LANES) {
        ivec doubts = {0};
        for (int r = 0; r < piece->end; r++)
            doubts |= ~(ivec)(sum_of(middle + r * pitch + i, taps, step) >= enough);
        if (vany(doubts & (ivec)(vlane_index() < (lane_int)ph_min(piece->count - i, LANES))))
            look_closely(s, piece, i, totals);
    }
}

void PH_VARIANT(ph_winograd_refine)(const ph_winograd_share *share)
{
    const ph_winograd_plan *g = &share->call->plan->winograd;
    real *totals = share->levels + (g->points_down > 1 ? g->points_down * g->line_pitch : 0);
    vec peaks = vzero(), all = vzero();
    for (int64_t i = 0; i < g->line_pitch; i += LANES) {
        vec total = sum_of(share->levels + i, g->points_down, g->line_pitch);
        vstore(totals + i, total);
        peaks = vmax(total, peaks);
        all += total;
    }
    real peak = 0;
    for (int lane = 0; lane < LANES; lane++)
        peak = peaks[lane] > peak ? peaks[lane] : peak;
    real enough = vsum(all) < highest_level ? peak * (real)reach_of(g) / loudest_ratio : NAN;
    for (const ph_line_piece *piece = share->pieces; piece < share->pieces_end; piece++)
        refine_piece(share, piece, totals, enough);
}
