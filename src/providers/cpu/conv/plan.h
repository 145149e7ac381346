/* How a convolution problem is computed: by which method, and in which pieces. The planners here
 * are compiled once, and the kernels that follow their plans once for each variant. */
#ifndef PH_PROVIDERS_CPU_CONV_PLAN_H
#define PH_PROVIDERS_CPU_CONV_PLAN_H

#include "providers/cpu/conv/problem.h"
#include "simd/variant.h"

typedef enum ph_conv_method {
    PH_ALONG_ROWS,     /* a vector holds neighbouring outputs of one map */
    PH_ACROSS_FILTERS, /* a vector holds one position of neighbouring maps: for short rows */
    PH_DOWN_COLUMNS,   /* as along rows, with rows that share their loads: for few filters */
    PH_ACROSS_GROUPS,  /* a vector holds one position of neighbouring groups: for small depthwise
                          maps */
    PH_WINOGRAD,
    PH_CONV_METHODS
} ph_conv_method;

/* One axis of a task's copy of the input. That is padded, and split into planes such that the
 * inputs of neighbouring outputs are neighbours: element i of plane p is the input under tap p of
 * output i. Tap t reads plane t % planes, from element t / planes * shift on. */
typedef struct ph_staged_axis {
    int64_t tile, tiles; /* a task's outputs; the last along a row takes up to a vector more */
    int64_t planes, shift, halo; /* a plane is `halo` longer than the tile */
    int64_t step, plane_step;    /* to the next element and plane; in x itself, if that is read */
} ph_staged_axis;

enum { PH_COLUMN_ROWS = 8, PH_COLUMN_TAPS = 5 };

/* Some of a filter's taps that meet staged rows one below the other. */
typedef struct ph_tap_column {
    int32_t input, weight; /* of the first */
    int32_t taps;
} ph_tap_column;

typedef struct ph_direct_plan {
    ph_staged_axis axes[PH_CONV_AXES];
    int64_t channel_step;
    int64_t task_groups, group_tasks, task_filters, filter_tasks;
    int64_t pass_filters; /* that go over a task's rows together */
    int64_t near_depth;   /* the weights whose inputs, for one register tile, fit the first cache */
    const ph_tap_column *columns, *columns_end;
    bool stages;       /* else x is read where it lies */
    bool scatters;     /* sums pass through scratch on their way to y */
    uint64_t sums_at;  /* in scratch, which starts with the staged input */
    uint64_t spots_at; /* where PH_ACROSS_FILTERS lists its positions */
} ph_direct_plan;

enum { PH_DEPTHWISE_TILE = 8 };

/* A turn takes a vector of maps of one image. It stages a vector of zeros, and then their inputs as
 * they lie. The plan's offsets are bytes into that, as [tiles, depth, PH_DEPTHWISE_TILE]. */
typedef struct ph_depthwise_plan {
    int64_t inputs, outputs; /* of a map, from the first to the last */
    int64_t images, x_image, y_image, batch_axis;
    int64_t turns, task_turns;
} ph_depthwise_plan;

/* Winograd's F(m, r): m outputs of a filter of r taps from m + r - 1 products. Along rows m is
 * always PH_WINOGRAD_TILE. */
enum { PH_WINOGRAD_TILE = 4, PH_WINOGRAD_MAX_TAPS = 5, PH_WINOGRAD_MAX_POINTS = 8 };

/* The tiles that start on one row of y form a line. Lines are laid end to end, and a task takes a
 * block of that sequence. A longer filter is cut along the row into segments of a tile's width:
 * each meets the transformed input that its predecessor meets one tile later. */
typedef struct ph_winograd_plan {
    int taps_down, taps_across; /* r; with 1 tap down, tiles are one row high */
    int points_down, points_across, tile_height;
    int64_t segments;
    int64_t lines, line_tiles; /* a line ends in `halo` tiles that are only read */
    int64_t halo, tiles;
    int64_t block, blocks;
    int64_t task_maps, map_tasks;
    int64_t pass_maps;   /* whose sums are made and restored together */
    int64_t pass_size;   /* of their transformed filters */
    int64_t next_block;  /* how much further the same thread is likely to go on */
    int64_t most_wishes; /* cache lines that a pass fetches for later */
    int64_t line_pitch, plane_pitch;
    int64_t input_pitch, input_point_step, sum_pitch, sum_point_step;
    /* In scratch, after the lines. */
    uint64_t planes_at, levels_at, inputs_at, sums_at, filters_at, pieces_at, wishes_at;
} ph_winograd_plan;

/* The part of a line that lies in a block. */
typedef struct ph_line_piece {
    int64_t at, count;   /* elements, in the block's lines */
    int first, end;      /* the rows that exist */
    int64_t offset;      /* in x or y, of row `first` */
    int64_t row, column; /* of that element */
} ph_line_piece;

typedef struct ph_conv_plan {
    ph_conv_problem problem;
    ph_conv_method method;
    double cost; /* in cycles, roughly */
    int64_t depth;
    const int32_t *offsets; /* of the input that each of a filter's `depth` weights meets */
    bool keeps_filters;     /* filters stay in the cache while inputs pass, or else the reverse */
    /* Weights are read where they lie. So a large model needs no second copy of them. */
    bool borrows;
    int64_t tasks;
    uint64_t packed_bytes, scratch_bytes;
    const void *packed; /* NULL if the weights are borrowed or not constant */
    union {
        ph_direct_plan direct;
        ph_depthwise_plan depthwise;
        ph_winograd_plan winograd;
    };
} ph_conv_plan;

/* The context of a problem's tasks. */
typedef struct ph_conv_call {
    const ph_conv_plan *plan;
    const void *x, *w, *packed;
    const void *bias, *addend; /* either may be NULL; the addend is laid out like y */
    void *y;
    char *scratch; /* of thread 0 */
    uint64_t thread_bytes;
} ph_conv_call;

typedef struct ph_conv_kernels {
    int lanes, element_size;
    int tile_height, tile_sums; /* the most filters, and the most vectors, of a register tile */
    struct ph_conv_routines {
        /* `bias` may be NULL. */
        void (*pack)(const ph_conv_plan *plan, const void *w, const void *bias, void *packed);
        ph_task_fn *task;
    } methods[PH_CONV_METHODS];
} ph_conv_kernels;

PH_DECLARE_LAYER_VARIANTS(ph_conv_kernels, ph_conv_variant);

/* The most vectors in a register tile of this height. */
#define PH_TILE_WIDTH(height, sums)                                                                \
    ((sums) / (height) > 6 ? 6 + 2 * ((height) == 1) : (sums) / (height))

/* The filters whose weights fill whole vectors and whole register tiles. */
#define PH_FILTER_UNIT(height) (2 * (height))

/* An odd number of cache lines, so that rows this far apart spread over the cache's sets. */
static inline int64_t ph_spread(int64_t elements, int64_t element_size)
{
    int64_t line = PH_ALIGNMENT / element_size;
    return (ph_ceil_div(elements, line) | 1) * line;
}

/* Cycles for one weight of each of `height` broadcast rows against `vectors` vectors. */
double ph_tile_cost(const ph_conv_kernels *kernels, int64_t height, int64_t vectors);

/* The estimates are HUGE_VAL for a method that does not apply. */
double ph_direct_cost(const ph_conv_kernels *kernels, const ph_conv_problem *problem,
                      ph_conv_method method);
double ph_depthwise_cost(const ph_conv_kernels *kernels, const ph_conv_problem *problem);
double ph_winograd_cost(const ph_conv_kernels *kernels, const ph_conv_problem *problem);

/* Given the problem, the method and its cost, these fill in all but `packed`. */
void ph_plan_direct(ph_planning *planning, const ph_conv_kernels *kernels, ph_conv_plan *plan);
void ph_plan_depthwise(ph_planning *planning, const ph_conv_kernels *kernels, ph_conv_plan *plan);
void ph_plan_winograd(ph_planning *planning, const ph_conv_kernels *kernels, ph_conv_plan *plan);

#endif
