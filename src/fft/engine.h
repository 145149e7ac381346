/* The FFT engine: a batch of one-dimensional transforms, with what comes just before and after.
 *
 * A problem gives a recipe, the recipe gives tables, and the problem with its tables gives a job.
 * Only the tables are slow to make, and problems with equal recipes can share them. Failures are
 * thrown to the region's trap. Tables and jobs are read-only once made. */
#ifndef PH_FFT_ENGINE_H
#define PH_FFT_ENGINE_H

#include "base/cpu.h"
#include "base/pool.h"
#include "base/region.h"

enum { PH_FFT_MAX_BATCH_RANK = 32 };
#define PH_FFT_MAX_LENGTH ((int64_t)INT32_MAX)

/* The input or the output. Strides count reals. */
typedef struct ph_fft_side {
    bool is_complex;
    int64_t count;  /* elements in each transform; an input is cut or zero-filled */
    int64_t stride; /* from one element to the next */
    int64_t part;   /* from a real part to its imaginary part */
    int64_t batch_strides[PH_FFT_MAX_BATCH_RANK];
} ph_fft_side;

/* What a real output holds of each complex result. */
typedef enum ph_fft_measure {
    PH_MEASURE_REAL_PART,
    PH_MEASURE_POWER,
    PH_MEASURE_MAGNITUDE
} ph_fft_measure;

typedef struct ph_fft_band {
    int64_t first, count;
} ph_fft_band;

/* A matrix from `bins` measures to the output, which has an element for each band. */
typedef struct ph_fft_bank {
    int64_t bins;
    const ph_fft_band *bands;
    const void *weights; /* of each band in turn */
} ph_fft_bank;

/* log(min(max(sum, low), high) + offset) * factor of each band; none if the factor is 0. */
typedef struct ph_fft_logarithm {
    double low, high, offset, factor;
} ph_fft_logarithm;

/* No extent is 0, but for the input's count. */
typedef struct ph_fft_problem {
    ph_processor processor;
    bool is_double;
    bool inverse;
    bool is_real; /* the signal is real, and the spectrum has length / 2 + 1 bins */
    bool is_part; /* of a large batch, whose input goes on in the same way */
    int64_t length;
    int64_t first; /* the element of the result at which the output starts */
    double scale;  /* applies before the measure */
    ph_fft_measure measure;
    const ph_fft_bank *bank; /* may be NULL */
    ph_fft_logarithm logarithm;
    ph_fft_side in, out;
    /* A real inverse with one batch axis may multiply its input by a real mask. */
    bool is_masked;
    int64_t mask_stride, mask_batch_stride;
    int batch_rank;
    int64_t batch[PH_FFT_MAX_BATCH_RANK];
} ph_fft_problem;

/* All that tables depend on. It has no padding, so its bytes can serve as a key. */
typedef struct ph_fft_recipe {
    int64_t length;
    double scale; /* which lines put in their twiddles where they can; 1 for tiles */
    int32_t isa;
    bool is_double, inverse;
    bool packed;   /* a real signal, taken as a complex one of half the length */
    bool in_tiles; /* a transform in each lane, rather than one at a time */
} ph_fft_recipe;

typedef struct ph_fft_tables ph_fft_tables;

typedef struct ph_fft_job {
    ph_fft_problem problem; /* with its batch simplified */
    const ph_fft_tables *tables;
    uint64_t shared_bytes, thread_bytes; /* scratch memory; multiples of PH_ALIGNMENT */
    bool fetches_ahead;                  /* the arrays are too large to be in a near cache */
    bool is_direct;                      /* its lines need nothing but the transform */
    bool splits_lines;                   /* tasks share each transform, rather than the batch */
    /* The batch is cut into runs, and each run into units: tiles or single transforms. */
    int64_t run_length, units_per_run, units, units_per_task;
} ph_fft_job;

/* One execution. The output is either exactly the input or apart from it. */
typedef struct ph_fft_call {
    const void *in;
    void *out;
    int64_t in_gap, out_gap; /* added to `part`, for planes that are allocated separately */
    /* NULL, or real weights for the signal: a forward input, or an inverse output. */
    const void *window;
    const void *mask;
    void *scratch; /* aligned: the shared bytes, then those of each thread */
    /* Runs tasks as ph_pool_run does. NULL runs them on the caller's thread. */
    void (*spread)(void *runner, size_t count, ph_task_fn *task, void *context);
    void *runner;
} ph_fft_call;

/* Simplifies the problem's batch, and so comes before ph_fft_job_create. */
ph_fft_recipe ph_fft_choose(ph_fft_problem *problem);
const ph_fft_tables *ph_fft_tables_create(ph_region *region, const ph_fft_recipe *recipe);
const ph_fft_job *ph_fft_job_create(ph_region *region, const ph_fft_problem *problem,
                                    const ph_fft_tables *tables);
void ph_fft_execute(const ph_fft_job *job, const ph_fft_call *call);

/* The algorithm, such as "8 lanes, real as complex, radix 10x20". */
const char *ph_fft_describe(ph_region *region, const ph_fft_tables *tables);

#endif
