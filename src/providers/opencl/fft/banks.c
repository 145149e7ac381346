/* Lays out local memory so that a warp's accesses fall into different banks. It tries gaps between
 * rows and between lines on a model of the accesses in stage.cl and access.cl. */
#include "providers/opencl/fft/shape.h"

enum { BANKS = PH_CL_FFT_BANKS };

/* One instruction's accesses: by the work-items of a stage, or of a copy to or from global memory.
 * Work-item j of a line takes column j, or else the element that a stage of this `radix` and `span`
 * has left for it. */
typedef struct access {
    bool across;
    int threads, count;
    int radix, span;
} access;

static int slot_of(const ph_cl_fft_layout *layout, const access *a, int line, int j)
{
    int row = j / a->span % a->radix, column = j / (a->span * a->radix) * a->span + j % a->span;
    return (line * layout->line_pitch + row * layout->row_pitch + column) ^
           (line * layout->line_twist + row * layout->row_twist) % BANKS;
}

typedef struct conflicts {
    int worst, extra_turns;
} conflicts;

static void count_conflicts(conflicts *found, const ph_cl_fft_shape *shape,
                            const ph_cl_fft_layout *layout, const access *a)
{
    int items = ph_cl_fft_group_size(shape);
    for (int warp = 0; warp < items; warp += BANKS) {
        int visitors[BANKS] = {0}, turns = 1;
        for (int item = warp; item < ph_min(warp + BANKS, items); item++) {
            int line = a->across ? item % shape->lines : item / a->threads;
            int j = a->across ? item / shape->lines : item % a->threads;
            if (line < shape->lines && j < a->count)
                turns = (int)ph_max(turns, ++visitors[slot_of(layout, a, line, j) % BANKS]);
        }
        found->worst = (int)ph_max(found->worst, turns);
        found->extra_turns += turns - 1;
    }
}

static access by_stage(const ph_cl_fft_shape *shape, int length, int index)
{
    const ph_cl_fft_stage *stage = &shape->stages.at[index];
    return (access){stage->across, shape->threads, length / stage->radix, 1, 1};
}

static conflicts conflicts_of(const ph_cl_fft_shape *shape, const ph_cl_fft_options *options,
                              int index)
{
    int length = options->length;
    access writer = {options->reads_across, shape->sweep, length, 1, 1};
    access reader = {options->writes_across, shape->sweep, length, 1, 1};
    if (index > 0)
        writer = by_stage(shape, length, index - 1);
    if (index < shape->stages.count)
        reader = by_stage(shape, length, index);
    if (index > 0 && index < shape->stages.count) {
        reader.radix = shape->stages.at[index - 1].radix;
        reader.span = shape->stages.at[index].span / reader.radix;
    }
    conflicts found = {0};
    count_conflicts(&found, shape, &shape->layouts[index], &writer);
    count_conflicts(&found, shape, &shape->layouts[index], &reader);
    return found;
}

static bool is_used(const ph_cl_fft_shape *shape, int index)
{
    return !(index == 0 && shape->loads_directly) &&
           !(index == shape->stages.count && shape->stores_directly);
}

int ph_cl_fft_worst_conflict(const ph_cl_fft_shape *shape, const ph_cl_fft_options *options,
                             int index)
{
    return is_used(shape, index) ? conflicts_of(shape, options, index).worst : 1;
}

static void choose_layout(ph_cl_fft_shape *shape, const ph_cl_fft_options *options, int index,
                          int room)
{
    int length = options->length, rows = index ? shape->stages.at[index - 1].radix : 1;
    int columns = length / rows;
    /* Copies want the elements of a line in order. */
    int row_gaps = index == 0 || index == shape->stages.count ? 1 : BANKS;
    int line_gaps = shape->lines > 1 ? BANKS : 1, least = INT32_MAX;
    ph_cl_fft_layout *layout = &shape->layouts[index], best = {0};
    for (int row_gap = 0; row_gap < row_gaps && least > 0; row_gap++) {
        for (int line_gap = 0; line_gap < line_gaps && least > 0; line_gap++) {
            *layout =
                (ph_cl_fft_layout){length + rows * row_gap + line_gap, columns + row_gap, 0, 0};
            /* A twist takes no room, but an instruction for each access. */
            if (layout->line_pitch * shape->lines > room) {
                if ((row_gap ? columns : length) % BANKS)
                    continue;
                *layout = (ph_cl_fft_layout){length, columns, line_gap, row_gap};
            }
            int turns = conflicts_of(shape, options, index).extra_turns;
            if (turns < least) {
                least = turns;
                best = *layout;
            }
        }
    }
    *layout = best;
}

void ph_cl_fft_avoid_conflicts(ph_cl_fft_shape *shape, const ph_cl_fft_options *options, int room)
{
    /* Gaps may add half: more would cost more, in groups that run at once, than it saves. */
    room = (int)ph_min(room, (options->length * 3 / 2 + 1) * shape->lines);
    shape->plane = 1;
    for (int i = 0; i <= shape->stages.count; i++) {
        if (!is_used(shape, i))
            continue;
        choose_layout(shape, options, i, room);
        shape->plane = (int)ph_max(shape->plane, shape->layouts[i].line_pitch * shape->lines);
    }
}
