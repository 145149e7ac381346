/* Making tables. Plans follow fixed rules, so that they give the same bits every time. */
#ifndef PH_FFT_PLANNER_H
#define PH_FFT_PLANNER_H

#include "fft/roots.h"
#include "fft/tables.h"

typedef struct ph_fft_planner {
    ph_region *keep, *work;
    ph_isa isa;
    bool is_double;
    const ph_fft_kernels *kernels;
} ph_fft_planner;

static inline uint64_t ph_fft_pair_bytes(const ph_fft_planner *planner)
{
    return planner->is_double ? 2 * sizeof(double) : 2 * sizeof(float);
}

static inline uint64_t ph_fft_row_bytes(const ph_fft_planner *planner)
{
    return (uint64_t)planner->kernels->lanes * ph_fft_pair_bytes(planner);
}

static inline uint64_t ph_fft_tile_bytes(const ph_fft_planner *planner, int64_t rows)
{
    return ph_align(rows * ph_fft_row_bytes(planner));
}

/* Whether a line is out of the second-level cache, and worth several threads. */
static inline bool ph_fft_is_long(const ph_fft_planner *planner, int64_t length)
{
    return (size_t)length * ph_fft_pair_bytes(planner) >= (size_t)512 * 1024;
}

static inline void *ph_fft_new_pairs(const ph_fft_planner *planner, int64_t count)
{
    return ph_region_alloc_data(planner->keep, count * ph_fft_pair_bytes(planner));
}

/* The parts of `value` go to reals `at` and `at + part` of the table. */
static inline void ph_fft_set_parts(const ph_fft_planner *planner, void *table, int64_t at,
                                    int64_t part, ph_complex value)
{
    if (planner->is_double) {
        ((double *)table)[at] = value.re;
        ((double *)table)[at + part] = value.im;
    } else {
        ((float *)table)[at] = (float)value.re;
        ((float *)table)[at + part] = (float)value.im;
    }
}

static inline void ph_fft_set_pair(const ph_fft_planner *planner, void *table, int64_t index,
                                   ph_complex value)
{
    ph_fft_set_parts(planner, table, 2 * index, 1, value);
}

static inline void ph_fft_set_lane(const ph_fft_planner *planner, void *table, int64_t row,
                                   int lane, ph_complex value)
{
    int64_t lanes = planner->kernels->lanes;
    ph_fft_set_parts(planner, table, 2 * lanes * row + lane, lanes, value);
}

/* A row for each of `length` elements, and then a spare one. */
static inline uint32_t *ph_fft_new_row_map(const ph_fft_planner *planner, int64_t length,
                                           int64_t spare)
{
    uint32_t *row_of = PH_NEW_ARRAY(planner->keep, uint32_t, length + 1);
    row_of[length] = (uint32_t)spare;
    return row_of;
}

/* Each of the files below builds only on those before it. */

/* factors.c. Radices for a length with no prime above PH_FFT_MAX_PRIME, first stage first. */
typedef struct ph_fft_factors {
    int count;
    int radices[PH_FFT_MAX_STAGES];
    double cost; /* roughly, cycles for a row */
} ph_fft_factors;

ph_fft_factors ph_fft_factor(const ph_fft_planner *planner, int64_t length);
/* PASSES for a length that is best factored, else the convolution and its length. */
ph_fft_method ph_fft_choose_method(const ph_fft_planner *planner, int64_t length,
                                   int64_t *inner_length);

/* passes.c. From row_of[0], the rows where the stages need each of their inputs. */
void ph_fft_reverse_digits(const ph_fft_stage *stages, int count, uint32_t *row_of);
const ph_fft_tile_plan *ph_fft_plan_passes(const ph_fft_planner *planner, int64_t length,
                                           bool inverse);

/* real.c. For a length above 2, with no prime above PH_FFT_MAX_FIXED_PRIME. */
const ph_fft_real_plan *ph_fft_plan_real(const ph_fft_planner *planner, int64_t length);

/* cross.c */
void ph_fft_plan_cross(const ph_fft_planner *planner, ph_fft_line_plan *plan, double scale);
/* For a real signal of 2 * `half` samples. NULL if the length does not suit. */
const ph_fft_line_plan *ph_fft_plan_real_cross(const ph_fft_planner *planner, int64_t half,
                                               bool inverse, double scale);

/* factored_line.c. A line's plan tells whether it has taken the scale. */
const ph_fft_line_plan *ph_fft_plan_factored_line(const ph_fft_planner *planner, int64_t length,
                                                  bool inverse, double scale);

/* convolution.c */
ph_fft_convolution ph_fft_plan_convolution(const ph_fft_planner *planner, ph_fft_method method,
                                           int64_t length, int64_t inner_length, bool inverse);

/* any_length.c */
const ph_fft_tile_plan *ph_fft_plan_tile(const ph_fft_planner *planner, int64_t length,
                                         bool inverse);
const ph_fft_line_plan *ph_fft_plan_line(const ph_fft_planner *planner, int64_t length,
                                         bool inverse, double scale);

#endif
