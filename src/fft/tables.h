/* What the planner hands to the vector code.
 *
 * A tile holds a transform in each lane: row j has element j of them all, as a vector of real parts
 * and one of imaginary parts. A line is a single transform, as interleaved pairs. Tables hold
 * reals of the plan's precision, with complex numbers as pairs unless they say otherwise. */
#ifndef PH_FFT_TABLES_H
#define PH_FFT_TABLES_H

#include "fft/engine.h"
#include "fft/lengths.h"
#include "simd/variant.h"

/* X(radix, a, b): butterflies of size a, then of size b. */
#define PH_FFT_RADICES(X)                                                                          \
    X(2, 2, 1)                                                                                     \
    X(3, 3, 1)                                                                                     \
    X(4, 4, 1)                                                                                     \
    X(5, 5, 1)                                                                                     \
    X(6, 3, 2)                                                                                     \
    X(7, 7, 1)                                                                                     \
    X(8, 4, 2)                                                                                     \
    X(9, 3, 3) X(10, 5, 2) X(11, 11, 1) X(12, 3, 4) X(13, 13, 1) X(15, 5, 3) X(16, 4, 4) X(20, 5, 4)

/* X(radix, fold, a, b, left), for real signals: a * b folds of `fold` samples, complex butterflies
 * of size a * b, and then the real butterfly of size `left`. */
/* clang-format off */
#define PH_FFT_REAL_RADICES(X)                                                                     \
    X(3, 3, 1, 1, 1)   X(4, 4, 1, 1, 2)   X(5, 5, 1, 1, 1)    X(6, 3, 2, 1, 2)                     \
    X(7, 7, 1, 1, 1)   X(8, 4, 2, 1, 4)   X(10, 5, 2, 1, 2)   X(11, 11, 1, 1, 1)                   \
    X(12, 4, 3, 1, 6)  X(13, 13, 1, 1, 1) X(15, 5, 3, 1, 3)   X(16, 4, 4, 1, 8)                    \
    X(20, 4, 5, 1, 10) X(25, 5, 5, 1, 5)  X(30, 5, 3, 2, 6)   X(32, 4, 4, 2, 16)
/* These take as much code as all the others, so only some variants have them. */
#define PH_FFT_LARGE_REAL_RADICES(X) X(60, 4, 5, 3, 30) X(64, 4, 4, 4, 32)
/* clang-format on */

/* Coprime sizes need none (Good and Thomas). A fold is 4 or a prime. */
PH_INLINE bool ph_fft_fold_has_twiddles(int fold, int count)
{
    return count % (fold == 4 ? 2 : fold) == 0;
}

enum {
    PH_FFT_MAX_RADIX = 20,
    PH_FFT_MAX_REAL_RADIX = 64,
    PH_FFT_MAX_FIXED_PRIME = 13,
    PH_FFT_MAX_PRIME = 127, /* for the quadratic butterfly */
    PH_FFT_MAX_STAGES = 32,
    PH_FFT_MAX_LANES = 16,
    PH_FFT_STRETCH_ROWS = 64
};

typedef enum ph_fft_method {
    PH_METHOD_PASSES, /* tiles: decimation in time, in place */
    PH_METHOD_CROSS,  /* lines: every LANES-th element in a lane, then butterflies across lanes */
    PH_METHOD_SHORT_CROSS, /* lines: the same for 4 or 8 rows, all in registers */
    PH_METHOD_REAL_CROSS,  /* lines: the same between a real signal and its bins */
    PH_METHOD_MATRIX,      /* lines: columns in tiles, twiddles and a transpose, then tiles again */
    PH_METHOD_RADER,       /* both: a prime length, as a convolution that is shorter by one */
    PH_METHOD_BLUESTEIN    /* both: any length, as a convolution at least twice as long */
} ph_fft_method;

/* Joins `radix` neighbouring transforms of `span` rows each. */
typedef struct ph_fft_stage {
    int64_t radix, span;
    int64_t width;        /* the rows of each to work on: `span`, but for a task's share */
    const void *twiddles; /* [span, radix - 1] */
    const void *roots;    /* [radix] for a quadratic butterfly, else NULL */
} ph_fft_stage;

typedef struct ph_fft_convolution {
    const void *filter;    /* its spectrum, over its length */
    const void *chirp;     /* Bluestein's */
    const uint32_t *order; /* Rader's: the powers of a primitive root */
} ph_fft_convolution;

/* Element j goes into row row_of[j], and result k comes out in row k. Passes are all forward: an
 * inverse plan has a row_of that puts the elements in backwards. */
typedef struct ph_fft_tile_plan {
    ph_fft_method method;
    int64_t length;
    int64_t rows;              /* that the tile needs; more than `length` */
    const uint32_t *row_of;    /* row_of[length] is a spare row */
    int64_t first_butterflies; /* in the first stage */
    int stage_count;
    const ph_fft_stage *stages;
    const struct ph_fft_tile_plan *inner; /* of a convolution */
    ph_fft_convolution convolution;
} ph_fft_tile_plan;

/* `count` real butterflies, each of every count-th sample. Butterfly i fills (radix - 1) / 2 rows
 * from row_of[i] on, and the stages join those. The sums make a shorter signal, from `sums_row` on.
 */
typedef struct ph_fft_real_pass {
    int kind, radix; /* the first counts in PH_FFT_REAL_RADICES */
    int64_t count, sums_row;
    const uint32_t *row_of;
    const void *twiddles; /* of a butterfly's own steps */
    int stage_count;
    const ph_fft_stage *stages;
} ph_fft_real_pass;

/* Bin k, up to length / 2, has its real part places[k] bytes into the tile, and its imaginary part
 * in the other half of that row. If they are the wrong way round, the row has bin -k: so reading it
 * gives bin k times i. Bin 0 is in row 0, and bin length / 2 of an even length in row 1. */
typedef struct ph_fft_real_plan {
    int64_t length, rows;
    const ph_fft_real_pass *passes, *last;
    const uint32_t *places;
} ph_fft_real_plan;

typedef struct ph_fft_line_plan {
    ph_fft_method method;
    int64_t length;
    bool inverse;
    bool is_long; /* out of the second-level cache, and cut into tasks */
    uint64_t shared_bytes, thread_bytes;
    bool is_scaled;                         /* the recipe's scale is in the twiddles */
    const ph_fft_tile_plan *columns, *rows; /* only MATRIX has rows */
    const ph_fft_real_plan *reals;          /* REAL_CROSS, in place of columns */
    /* Twiddles for each lane of each row of a tile. Those of a long CROSS are for one stretch of
     * rows, with a row of factors for each stretch. MATRIX has pairs [tiles, height] as factors. */
    const void *lane_twiddles, *factors;
    const void *turns;  /* crosses: rows of twiddles between their two steps across lanes */
    const void *middle; /* REAL_CROSS: [LANES, LANES] for a last row that is in no block, or NULL */
    int64_t block_rows; /* MATRIX: from one tile of the transpose to the next */
    const struct ph_fft_line_plan *inner; /* of a convolution */
    ph_fft_convolution convolution;
} ph_fft_line_plan;

struct ph_fft_tables {
    ph_fft_recipe recipe;
    const struct ph_fft_kernels *kernels;
    const ph_fft_tile_plan *tile; /* one of these two */
    const ph_fft_line_plan *line;
    /* If packed, but for REAL_CROSS: (1 - i w^k) / 2, to a little past a quarter turn. For lines
     * they are spelt out for vectors of pairs, as (re, re) in `tangles` and (-im, im) in
     * `cross_tangles`. */
    const void *tangles, *cross_tangles;
};

/* Scratch memory and threads, for a line. */
typedef struct ph_fft_room {
    char *shared, *threads;
    uint64_t thread_bytes;
    const ph_fft_call *call;              /* NULL to stay on this thread */
    const void *next_input, *next_output; /* lines to fetch meanwhile, or NULL */
} ph_fft_room;

static inline void ph_fft_spread(const ph_fft_call *call, size_t count, ph_task_fn *task,
                                 void *context)
{
    if (count > 1 && call && call->spread)
        call->spread(call->runner, count, task, context);
    else
        for (size_t i = 0; i < count; i++)
            task(context, i, 0);
}

/* Units `from` up to `to` of a job, with one thread's scratch, or with all if it splits lines. */
typedef void ph_fft_units_fn(const ph_fft_job *job, const ph_fft_call *call, int64_t from,
                             int64_t to, void *scratch);

typedef struct ph_fft_kernels {
    int lanes;
    int group_lanes; /* in 128 bits */
    int block_rows;  /* that a step across lanes takes at a time */
    bool has_large_real_radices;
    ph_fft_units_fn *run_tiles, *run_lines, *run_direct_lines;
    /* `out` may be `in`. */
    void (*transform_line)(const ph_fft_line_plan *plan, const void *in, void *out,
                           const ph_fft_room *room);
} ph_fft_kernels;

PH_DECLARE_LAYER_VARIANTS(ph_fft_kernels, ph_fft_kernels_for);

static inline int64_t ph_fft_batch_count(const ph_fft_problem *problem)
{
    int64_t count = 1;
    for (int axis = 0; axis < problem->batch_rank; axis++)
        count *= problem->batch[axis];
    return count;
}

/* Where transform `index` of the batch starts, on each side. */
static inline void ph_fft_locate(const ph_fft_problem *problem, int64_t index, int64_t *in,
                                 int64_t *out)
{
    *in = *out = 0;
    for (int axis = problem->batch_rank - 1; axis >= 0; axis--) {
        int64_t position = axis ? index % problem->batch[axis] : index;
        if (axis)
            index /= problem->batch[axis];
        *in += position * problem->in.batch_strides[axis];
        *out += position * problem->out.batch_strides[axis];
    }
}

/* The first pass reads the line, which a quadratic butterfly cannot. */
static inline bool ph_fft_has_fixed_factor(int64_t rows)
{
    for (int factor = 2; factor <= PH_FFT_MAX_FIXED_PRIME; factor++)
        if (rows % factor == 0)
            return true;
    return false;
}

static inline bool ph_fft_suits_short_cross(const ph_fft_kernels *kernels, int64_t length)
{
    return kernels->lanes > 1 &&
           (length == 4 * (int64_t)kernels->lanes || length == 8 * (int64_t)kernels->lanes);
}

static inline bool ph_fft_suits_cross(const ph_fft_kernels *kernels, int64_t length)
{
    int64_t rows = length / kernels->lanes;
    return length % kernels->lanes == 0 && rows >= kernels->block_rows &&
           ph_fft_has_fixed_factor(rows);
}

static inline bool ph_fft_suits_real_cross(const ph_fft_kernels *kernels, int64_t length)
{
    int64_t height = length / kernels->lanes;
    return kernels->lanes > 1 && length % kernels->lanes == 0 && height > 2 &&
           height / 2 + 1 >= kernels->block_rows &&
           ph_largest_prime_factor(height) <= PH_FFT_MAX_FIXED_PRIME;
}

/* The length of the complex transform that does the work. */
static inline int64_t ph_fft_complex_length(const ph_fft_recipe *recipe)
{
    return recipe->packed ? recipe->length / 2 : recipe->length;
}

/* A line's staging buffer, which comes before the scratch of its plan. */
static inline uint64_t ph_fft_staging_bytes(const ph_fft_recipe *recipe)
{
    return ph_align((ph_fft_complex_length(recipe) + 1) * (recipe->is_double ? 16 : 8));
}

#endif
