/* GroupedMatMul. Rows are sorted into tiles of one group each, so the work is a batch of products
 * whose shapes do not depend on the routing. */
#include <string.h>

#include "ops/matrix/matmul.h"

enum { INPUT, WEIGHTS, GROUPS, BIAS };
enum { TILE_GROUPS, TILE_TOKENS, PLACES };

typedef struct group_cursor {
    int64_t next, end; /* in the tile that the group is filling */
} group_cursor;

/* groups [M, S] -> each tile's group [tiles], the tokens in it [tiles, rows], and where among all
 * those rows each selection is [M, S]. What stays unused is 0. */
static phasor_status *fill_tiles(const ph_host_call *call)
{
    const ph_tensor *groups = &call->inputs[0];
    const int64_t group_count = *(const int64_t *)call->arguments;
    const int64_t *dims = call->output_shapes[TILE_TOKENS].shape.dims, rows = dims[1];
    int64_t *tile_groups = call->outputs[TILE_GROUPS], *tokens = call->outputs[TILE_TOKENS];
    int64_t *places = call->outputs[PLACES], used = 0;
    group_cursor *cursors = call->scratch;
    memset(cursors, 0, (size_t)group_count * sizeof *cursors);
    memset(tile_groups, 0, (size_t)dims[0] * sizeof *tile_groups);
    memset(tokens, 0, (size_t)(dims[0] * rows) * sizeof *tokens);
    for (int64_t i = 0, count = ph_shape_count(&groups->shape); i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        int64_t group = ph_load_int(groups->type, groups->data, i);
        if (group < 0 || group >= group_count)
            return ph_error(PHASOR_INVALID_ARGUMENT,
                            "group %" PRId64 " is out of range for %" PRId64 " groups", group,
                            group_count);
        group_cursor *cursor = &cursors[group];
        if (cursor->next == cursor->end) {
            *cursor = (group_cursor){used * rows, (used + 1) * rows};
            tile_groups[used++] = group;
        }
        places[i] = cursor->next++;
        tokens[places[i]] = i / groups->shape.dims[1];
    }
    return NULL;
}

static const ph_view *const *sort_into_tiles(ph_lowering *l, const ph_view *groups,
                                             int64_t group_count)
{
    /* Enough to pay for fetching a tile's weights. Each group may leave one tile nearly empty. */
    enum { MOST_ROWS = 256 };
    int64_t count = ph_count(groups), rows = ph_clamp(count / group_count / 2, 1, MOST_ROWS);
    int64_t tiles = (count + group_count * (rows - 1)) / rows;
    const ph_result outputs[] = {[TILE_GROUPS] = {PHASOR_INT64, PH_EXTENTS(tiles)},
                                 [TILE_TOKENS] = {PHASOR_INT64, PH_EXTENTS(tiles, rows)},
                                 [PLACES] = {PHASOR_INT64, groups->shape}};
    ph_host_params host = {"group-tiles", fill_tiles,
                           .scratch_bytes = (uint64_t)group_count * sizeof(group_cursor)};
    return ph_host(l, host,
                   &(ph_emission){PH_PARAMS(group_count), PH_INPUTS(groups), .outputs = outputs,
                                  .output_count = PH_COUNT(outputs)});
}

static void lower_grouped_matmul(ph_lowering *l)
{
    const ph_view *x = ph_input(l, INPUT), *w = ph_input_like(l, WEIGHTS, INPUT);
    const ph_view *groups = ph_input_of(l, GROUPS, PH_INDICES);
    const ph_view *bias = ph_has_input(l, BIAS) ? ph_input_like(l, BIAS, INPUT) : NULL;
    const bool transposes = ph_attr_int(l, "transB", 0);
    PH_REQUIRE(l,
               x->shape.rank == 2 && w->shape.rank == 3 && groups->shape.rank == 2 &&
                   ph_dim(w, 1 + transposes) == ph_dim(x, 1) && ph_dim(groups, 0) == ph_dim(x, 0),
               "input %s, weights %s and group_indices %s must be [M,K], %s and [M,S]",
               PH_SHAPE_OF(x), PH_SHAPE_OF(w), PH_SHAPE_OF(groups),
               transposes ? "[G,N,K]" : "[G,K,N]");
    const int64_t group_count = ph_dim(w, 0), width = ph_dim(w, 2 - transposes);
    PH_REQUIRE(l, !bias || ph_extents_equal(&bias->shape, &PH_EXTENTS(group_count, width)),
               "the bias is %s, but must be [%" PRId64 ",%" PRId64 "]", PH_SHAPE_OF(bias),
               group_count, width);
    if (ph_is_empty(groups) || width == 0) {
        ph_output(l, 0,
                  ph_zeros(l, x->type, &PH_EXTENTS(ph_length(x, 0), ph_length(groups, 1), width)));
        return;
    }
    PH_REQUIRE(l, group_count > 0, "the weights %s have no groups", PH_SHAPE_OF(w));

    const ph_view *const *sorted = sort_into_tiles(l, groups, group_count);
    const int64_t tiles = ph_dim(sorted[TILE_TOKENS], 0), rows = ph_dim(sorted[TILE_TOKENS], 1);
    const int64_t strip =
        ph_pin(ph_strip_length(l, ph_number(tiles), ph_div(ph_byte_size(w), group_count)));
    PH_LIST(const ph_view *) parts = {0};
    for (int64_t first = 0; first < tiles; first += strip) {
        int64_t count = ph_min(strip, tiles - first);
        const ph_view *chosen = ph_slice(l, sorted[TILE_GROUPS], 0, first, count, 1);
        const ph_view *a = ph_take(l, x, ph_slice(l, sorted[TILE_TOKENS], 0, first, count, 1), 0);
        const ph_view *b = ph_take(l, w, chosen, 0);
        const ph_view *addend = bias ? ph_insert_axis(l, ph_take(l, bias, chosen, 0), 1) : NULL;
        PH_APPEND(ph_work(l), parts, ph_matmul(l, a, transposes ? ph_transposed(l, b) : b, addend));
    }
    const ph_view *y = ph_concat(l, parts.items, (int64_t)parts.count, 0);
    ph_output(l, 0,
              ph_take(l, ph_reshape(l, y, PH_EXTENTS(tiles * rows, width)), sorted[PLACES], 0));
}

const ph_operator ph_grouped_matmul_operators[] = {
    {"GroupedMatMul", 29, 3, 4, 1, PH_FLOATS, PH_WIDENS, .lower = lower_grouped_matmul},
    {0},
};
