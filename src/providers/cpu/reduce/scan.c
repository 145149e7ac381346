/* PH_SCAN. Totals are kept in int64 or double, so a long running sum of floats does not drift. */
#include "providers/cpu/reduce/scan.h"

#include "providers/cpu/cpu.h"
#include "providers/cpu/tile/wide.h"

enum { X, Y };

typedef union wide_run {
    double reals[PH_WIDE_RUN];
    int64_t ints[PH_WIDE_RUN];
} wide_run;

#define ACCUMULATE(wide, member, next)                                                             \
    do {                                                                                           \
        wide total = totals->member[0];                                                            \
        for (int64_t i = 0; i < n; i++) {                                                          \
            wide a = s.across ? totals->member[i] : total, b = values.member[i];                   \
            total = (next);                                                                        \
            totals->member[s.across ? i : 0] = total;                                              \
            values.member[i] = s.exclusive ? a : total;                                            \
        }                                                                                          \
    } while (0)

static void scan_run(const ph_scan *state, const char *x, char *y, int64_t n, wide_run *totals)
{
    const ph_scan s = *state;
    wide_run values;
    if (ph_type_in(s.type, PH_FLOATS)) {
        ph_load_doubles(s.type, x, s.from[s.across], n, values.reals);
        ACCUMULATE(double, reals, s.multiplies ? a *b : a + b);
        ph_store_doubles(s.type, y, s.to[s.across], n, values.reals);
    } else {
        ph_load_ints(s.type, x, s.from[s.across], n, values.ints);
        ACCUMULATE(int64_t, ints, s.multiplies ? ph_wrapping_mul(a, b) : ph_wrapping_add(a, b));
        ph_store_ints(s.type, y, s.to[s.across], n, values.ints);
    }
}

/* `lines` is 1 unless runs lie across them. */
static phasor_status *scan_lines(const ph_scan *s, const char *x, char *y, int64_t n, int64_t lines,
                                 const ph_run *run)
{
    wide_run totals = {.ints[0] = 0};
    for (int64_t i = 0; i < lines && s->multiplies; i++) {
        if (ph_type_in(s->type, PH_FLOATS))
            totals.reals[i] = 1;
        else
            totals.ints[i] = 1;
    }
    for (int64_t i = 0; i < n; i += s->across ? 1 : PH_WIDE_RUN) {
        PH_TRY(ph_check_stop_at(run, i, PH_SCAN_STOP_PERIOD));
        scan_run(s, x + i * s->from[0], y + i * s->to[0],
                 s->across ? lines : ph_min(PH_WIDE_RUN, n - i), &totals);
    }
    return NULL;
}

static phasor_status *scan_tile(const void *state, void *const *at, const int64_t *extents,
                                const ph_run *run)
{
    const ph_scan *s = state;
    int64_t group = s->across ? PH_WIDE_RUN : 1;
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t line = 0; line < extents[1]; line += group)
            PH_TRY(scan_lines(s, (const char *)at[X] + plane * s->from[2] + line * s->from[1],
                              (char *)at[Y] + plane * s->to[2] + line * s->to[1], extents[0],
                              ph_min(group, extents[1] - line), run));
    return NULL;
}

static ph_kernel prepare_scan(ph_planning *planning, const ph_bound_step *step)
{
    const ph_scan_params *params = step->params;
    ph_nest nest;
    ph_nest_of_views(&nest, step->operands, 2);
    ph_nest_axis along = ph_nest_remove(&nest, nest.rank - 1 - params->axis);
    ph_nest_simplify(&nest, Y);
    ph_nest_insert(&nest, 0, &along);

    ph_scan *s = PH_NEW(planning->plan, ph_scan);
    *s = (ph_scan){.type = step->operands[Y]->type,
                   .multiplies = params->op == PH_REDUCE_PRODUCT,
                   .exclusive = params->exclusive != 0};
    for (int axis = 0; axis < PH_TILE_RANK; axis++) {
        s->from[axis] = nest.axes[axis].strides[X];
        s->to[axis] = nest.axes[axis].strides[Y];
    }
    int64_t lines = nest.axes[1].extent, size = (int64_t)phasor_type_size(s->type);
    s->across = (lines >= 16 && s->to[1] == size) || (along.extent < 8 && lines > along.extent);
    ph_tile_fn *loop = scan_tile;
    if (s->type == PHASOR_FLOAT32 && !s->multiplies) {
        const ph_scan_loops *loops = ph_vector_scans(planning->processor.isa, true);
        s->across = lines >= 4 && s->from[1] == size && s->to[1] == size;
        loop = s->across ? loops->across : loops->along;
    }
    ph_cut cut = ph_cut_nest(&nest, along.extent,
                             ph_max(4096, s->across ? along.extent * PH_SCAN_COLUMNS : 0));
    ph_kernel kernel =
        ph_tiled_kernel(planning, "scan", &nest, &cut, (ph_tile_work){loop, s, 4, 0});
    kernel.in_place_inputs = 1;
    return kernel;
}

const ph_kernel_family ph_cpu_scan = {PH_SCAN, ph_takes_any_view, prepare_scan};
