#include "providers/opencl/kernels/tile.h"

static const char tile_source[] =
#include "src/providers/opencl/kernels/tile.inc"
    ;

/* A staged row or column is 64 bytes deep. An item has 4 rows and 8 columns. */
enum { DEPTH_BYTES = 64, GROUP_SIZE = 128, SUMS_PER_ITEM = 32, ITEM_COLUMN_BITS = 3, PADDING = 4 };

bool ph_cl_tiles_fit(const ph_planning *planning)
{
    return ph_cl_limits_of(planning)->local_bytes >= 24 << 10;
}

ph_cl_draft ph_cl_tile_draft(ph_planning *planning, const ph_bound_step *step, int rank,
                             phasor_type number)
{
    ph_cl_draft draft = ph_cl_draft_of(planning, step, rank, GROUP_SIZE);
    ph_cl_typedef(&draft, "NUMBER", number);
    /* The compiler fuses this where that is fast. Where it is not, fma() would be emulated. */
    ph_cl_print(&draft.source,
                "#define DEPTH %d\n#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))\n",
                DEPTH_BYTES / (int)phasor_type_size(number));
    ph_cl_append(&draft.source, tile_source);
    return draft;
}

ph_cl_tile ph_cl_tile_for(const ph_cl_draft *draft, int64_t rows, int64_t columns)
{
    /* Staging an element costs about as much as this many products. */
    enum { STAGING_COST = 16, FEWEST_BITS = 4 };
    int bits = __builtin_ctzll((uint64_t)draft->group_size * SUMS_PER_ITEM);
    /* This stands if the work-group is too small for any other. */
    ph_cl_tile best = {bits - ITEM_COLUMN_BITS, ITEM_COLUMN_BITS};
    double least = 0;
    for (int row_bits = FEWEST_BITS; row_bits <= bits - FEWEST_BITS; row_bits++) {
        int64_t height = 1 << row_bits, width = 1 << (bits - row_bits);
        double cost = (double)ph_ceil_div(rows, height) * (double)ph_ceil_div(columns, width) *
                      (double)(height * width + STAGING_COST * (height + width));
        if (row_bits == FEWEST_BITS || cost < least) {
            least = cost;
            best = (ph_cl_tile){row_bits, bits - row_bits};
        }
    }
    return best;
}

void ph_cl_launch_tiles(ph_cl_draft *draft, const char *function, ph_cl_tile tile, int64_t tiles,
                        int64_t depth)
{
    enum { OPERATIONS_PER_TERM = 16 };
    ph_cl_launch_items(draft, function, tiles * draft->group_size,
                       OPERATIONS_PER_TERM * (double)depth);
    ph_cl_pass_bytes(draft->job, &tile, sizeof tile);
    ph_cl_pass_local(draft->job, (size_t)DEPTH_BYTES * ((1U << tile.row_bits) +
                                                        (1U << tile.column_bits) + 2 * PADDING));
}
