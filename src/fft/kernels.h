/* What the engine's vector files share. Each is compiled once per instruction set and precision. */
#ifndef PH_FFT_KERNELS_H
#define PH_FFT_KERNELS_H

#include "fft/tables.h"
#include "simd/columns.h"

/* A row of a tile. */
typedef struct cvec {
    vec re, im;
} cvec;

PH_INLINE cvec cadd(cvec a, cvec b)
{
    return (cvec){a.re + b.re, a.im + b.im};
}

PH_INLINE cvec csub(cvec a, cvec b)
{
    return (cvec){a.re - b.re, a.im - b.im};
}

PH_INLINE cvec cmul(cvec a, cvec b)
{
    return (cvec){vfnma(a.im, b.im, a.re * b.re), vfma(a.re, b.im, a.im * b.re)};
}

PH_INLINE cvec cscale(cvec a, vec factor)
{
    return (cvec){a.re * factor, a.im * factor};
}

/* a * factor + b */
PH_INLINE cvec cfma(cvec a, vec factor, cvec b)
{
    return (cvec){vfma(a.re, factor, b.re), vfma(a.im, factor, b.im)};
}

/* Pair `index` of a table, in every lane. */
PH_INLINE cvec csplat(const void *table, int64_t index)
{
    const real *pair = (const real *)table + 2 * index;
    return (cvec){vsplat(pair[0]), vsplat(pair[1])};
}

/* Member by member: GCC would copy a whole struct in pieces of 16 bytes. */
PH_INLINE cvec cget(const cvec *row)
{
    return (cvec){row->re, row->im};
}

PH_INLINE void cset(cvec *row, cvec value)
{
    row->re = value.re;
    row->im = value.im;
}

/* Turns bins k and half - k of a packed real signal into its own bins, times 2 * gain. With the
 * tangles of an inverse plan it goes the other way, times gain. */
PH_INLINE void untangle(cvec *low, cvec *high, cvec tangle, vec gain)
{
    cvec even = cscale((cvec){low->re + high->re, low->im - high->im}, gain);
    cvec odd = cmul((cvec){low->re - high->re, low->im + high->im}, tangle);
    *low = cfma(odd, gain, even);
    *high = (cvec){vfnma(odd.re, gain, even.re), vfms(odd.im, gain, even.im)};
}

PH_INLINE vec measure_of(cvec value, ph_fft_measure measure)
{
    if (measure == PH_MEASURE_REAL_PART)
        return value.re;
    vec power = vfma(value.re, value.re, value.im * value.im);
    return measure == PH_MEASURE_POWER ? power : (vec)vsqrt(power);
}

/* Where the transforms of a tile lie in memory. Lanes from `count` on repeat the last one. */
typedef struct lane_set {
    real *starts[LANES];
    int count;
    int64_t spacing; /* between starts; 0 if uneven */
    int64_t stride, part;
} lane_set;

PH_INLINE void space_lanes(lane_set *lanes, const real *first, int64_t spacing, int count)
{
    lanes->count = count;
    lanes->spacing = spacing;
    PH_UNROLL
    for (int i = 0; i < LANES; i++)
        lanes->starts[i] = (real *)first + ph_min(i, count - 1) * spacing;
}

#define run_passes PH_VARIANT(ph_fft_run_passes)
#define run_passes_from_line PH_VARIANT(ph_fft_run_passes_from_line)
#define transform_tile PH_VARIANT(ph_fft_transform_tile)
#define load_reals PH_VARIANT(ph_fft_load_reals)
#define load_complex PH_VARIANT(ph_fft_load_complex)
#define store_reals PH_VARIANT(ph_fft_store_reals)
#define store_complex PH_VARIANT(ph_fft_store_complex)
#define run_tile_units PH_VARIANT(ph_fft_run_tile_units)
#define run_line_units PH_VARIANT(ph_fft_run_line_units)
#define transform_any_line PH_VARIANT(ph_fft_transform_any_line)

/* passes.c */
void run_passes(const ph_fft_tile_plan *plan, cvec *tile);
/* Row j is read from pairs j * LANES onwards of the line, zipped; or row -j, if `backwards`. */
void run_passes_from_line(const ph_fft_tile_plan *plan, const real *line, bool backwards,
                          cvec *tile);

/* tile.c */
void transform_tile(const ph_fft_tile_plan *plan, cvec *tile);

/* transfer.c. Real i of each lane goes to plane[2 * slots[i]]. If `packed`, neighbours make up one
 * row instead. The window may be NULL. */
void load_reals(vec *plane, const uint32_t *slots, bool packed, const lane_set *from, int64_t count,
                const real *window);
void load_complex(cvec *tile, const uint32_t *slots, const lane_set *from, int64_t count);
/* Stores values[i * step] times window[i], or else times `scale`. */
void store_reals(const vec *values, int64_t step, const lane_set *to, int64_t count,
                 const real *window, real scale);
void store_complex(const cvec *rows, const lane_set *to, int64_t count, real scale);

/* batch.c */
void run_tile_units(const ph_fft_job *job, const ph_fft_call *call, int64_t from, int64_t to,
                    void *scratch);

/* line.c */
void transform_any_line(const ph_fft_line_plan *plan, const void *in, void *out,
                        const ph_fft_room *room);

/* single.c */
void run_line_units(const ph_fft_job *job, const ph_fft_call *call, int64_t from, int64_t to,
                    ph_fft_room room);

#endif
