/* The ARG forms of a pass, for reals. A NaN beats every number. */
#include "providers/cpu/reduce/fold.h"
#include "providers/cpu/reduce/pass.h"

enum { BLOCK = 2048, STOP_PERIOD = 16 * BLOCK };

typedef struct search {
    bool least, last;
} search;

static search search_of(const ph_pass *pass)
{
    return (search){pass->op == PH_REDUCE_ARG_FIRST_MIN || pass->op == PH_REDUCE_ARG_LAST_MIN,
                    pass->op == PH_REDUCE_ARG_LAST_MIN || pass->op == PH_REDUCE_ARG_LAST_MAX};
}

/* Whether `next` replaces `best`, which came before it. Both are negated in a search for the least.
 */
PH_INLINE ivec beats(vec next, vec best, bool last)
{
    return last ? (ivec)(next >= best) | vis_nan(next) : ~((ivec)(next <= best) | vis_nan(best));
}

/* In every lane. */
static vec extreme_of(const real *x, int64_t n, bool least)
{
#define ROTATED(i) (((i) + 1) % LANES)
    vec lanes = least ? -fold_line(PH_REDUCE_MIN, x, n) : fold_line(PH_REDUCE_MAX, x, n);
    vec all = lanes;
    PH_UNROLL
    for (int i = 1; i < LANES; i++) {
        lanes = VSHUFFLE(lanes, lanes, ROTATED);
        all = vmaximum(all, lanes);
    }
    return all;
}

/* The element must be there. */
static int64_t find(const real *x, int64_t n, real wanted, bool last)
{
    int64_t step = last ? -1 : 1, i = last ? n - 1 : 0;
    for (int64_t left = n; left > LANES; left -= LANES, i += step * LANES) {
        vec next = vload(x + (last ? i + 1 - LANES : i));
        if (vany((ivec)(next == wanted) | vis_nan(next)))
            break;
    }
    while (x[i] != wanted && !isnan(x[i]))
        i += step;
    return i;
}

/* Finds the best block, and only then the place in it. */
static phasor_status *search_row(search s, const real *x, int64_t n, int64_t *place,
                                 const ph_run *run)
{
    vec best = vzero();
    int64_t block = 0;
    for (int64_t i = 0; i < n; i += BLOCK) {
        PH_TRY(ph_check_stop_at(run, i, STOP_PERIOD));
        vec next = extreme_of(x + i, ph_min(n - i, BLOCK), s.least);
        if (i == 0 || vany(beats(next, best, s.last))) {
            best = next;
            block = i;
        }
    }
    *place =
        block + find(x + block, ph_min(n - block, BLOCK), s.least ? -best[0] : best[0], s.last);
    return NULL;
}

static phasor_status *search_rows(const void *state, void *const *at, const int64_t *extents,
                                  const ph_run *run)
{
    const ph_pass *pass = state;
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t row = 0; row < extents[1]; row++) {
            const void *x = (const char *)at[0] + plane * pass->from[2] + row * pass->from[1];
            void *y = (char *)at[1] + plane * pass->to[2] + row * pass->to[1];
            PH_TRY(search_row(search_of(pass), x, extents[0], y, run));
        }
    return NULL;
}

static phasor_status *search_down(const ph_pass *pass, const char *x, char *y, int64_t n,
                                  int64_t count, const ph_run *run)
{
    const search s = search_of(pass);
    const vec sign = vsplat(s.least ? -1 : 1);
    vec best = vsplat((real)-INFINITY);
    ivec places = {0};
    for (int64_t first = 0; first < n; first += STOP_PERIOD) {
        PH_TRY(ph_check_stop_at(run, first, STOP_PERIOD));
        for (int64_t i = first; i < ph_min(first + STOP_PERIOD, n); i++) {
            vec next = vflip_sign(load_across(x + i * pass->from[0], pass->from[1], count), sign);
            ivec wins = beats(next, best, s.last);
            best = vselect(wins, next, best);
            places = (wins & (lane_int)i) | (~wins & places);
        }
    }
    for (int64_t i = 0; i < count; i++)
        *(int64_t *)(y + i * pass->to[1]) = places[i];
    return NULL;
}

static phasor_status *search_columns(const void *state, void *const *at, const int64_t *extents,
                                     const ph_run *run)
{
    const ph_pass *pass = state;
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t i = 0; i < extents[1]; i += LANES)
            PH_TRY(search_down(pass,
                               (const char *)at[0] + plane * pass->from[2] + i * pass->from[1],
                               (char *)at[1] + plane * pass->to[2] + i * pass->to[1], extents[0],
                               ph_min(extents[1] - i, LANES), run));
    return NULL;
}

const ph_search_loops PH_VARIANT(ph_vector_searches) = {search_rows, search_columns};
