/* What the engine's vector files share. Each is compiled once per instruction set and precision. */
#ifndef PH_FFT_KERNELS_H
#define PH_FFT_KERNELS_H

#include "fft/tables.h"
#include "simd/columns.h"
#include "simd/math.h"

/* A row of a tile. */
typedef struct cvec {
    vec re, im;
} cvec;

enum { ROW_REALS = 2 * LANES };

#if PH_REAL_BITS == 32 && (VECTOR_BITS != 128 || VECTOR_REGISTERS == 32)
#define HAS_LARGE_REAL_RADICES 1
#else
#define HAS_LARGE_REAL_RADICES 0
#endif

/* A task of a long line takes this many rows through one pass. */
enum { TASK_ROWS = 128 * 1024 / sizeof(cvec) };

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

/* The same for a row that may not be aligned. */
PH_INLINE cvec cload(const real *row)
{
    return (cvec){vload(row), vload(row + LANES)};
}

PH_INLINE void cstore(real *row, cvec value)
{
    vstore(row, value.re);
    vstore(row + LANES, value.im);
}

/* Keeps a loaded vector in a register. The compiler would load it again for each use, and loads
 * are as scarce as arithmetic. */
PH_INLINE vec held(vec v)
{
#if defined(PH_TARGET_AVX2) || (defined(PH_TARGET_AVX512) && !defined(PH_EMULATED_AVX512))
    __asm__("" : "+v"(v));
#endif
    return v;
}

PH_INLINE cvec cheld(cvec x)
{
    return (cvec){held(x.re), held(x.im)};
}

/* Keeps the compiler from working out every multiple of a stride before a loop, only to spill them.
 */
PH_INLINE int64_t opaque(int64_t stride)
{
    __asm__ volatile("" : "+r"(stride));
    return stride;
}

PH_INLINE const void *opaque_address(const void *address)
{
    __asm__("" : "+r"(address));
    return address;
}

/* Turns bins k and half - k of a packed real signal into the signal's own bins. With the tangles of
 * an inverse plan it goes the other way, and halves them. */
PH_INLINE void untangle(cvec *low, cvec *high, cvec tangle)
{
    cvec a = *low, b = *high, turned = cmul((cvec){a.re - b.re, a.im + b.im}, tangle);
    *low = (cvec){turned.re + b.re, turned.im - b.im};
    *high = (cvec){a.re - turned.re, turned.im - a.im};
}

PH_INLINE vec measure_of(cvec value, ph_fft_measure measure)
{
    if (measure == PH_MEASURE_REAL_PART)
        return value.re;
    vec power = vfma(value.re, value.re, value.im * value.im);
    return measure == PH_MEASURE_POWER ? power : (vec)vsqrt(power);
}

static inline void take_logarithms(vec *sums, int64_t count, const ph_fft_logarithm *terms)
{
    const vec low = vsplat((real)terms->low), high = vsplat((real)terms->high);
    const vec offset = vsplat((real)terms->offset), factor = vsplat((real)terms->factor);
    for (int64_t i = 0; i < count; i++)
        sums[i] = vlog(vmin(high, vmax(low, sums[i])) + offset) * factor;
}

/* Where the transforms of a tile lie in memory. Lanes from `count` on repeat the last one, so
 * stores go from the last lane to the first. */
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
    for (int i = 0; i < LANES; i++, first += i < count ? spacing : 0)
        lanes->starts[i] = (real *)first;
}

PH_INLINE vec gather_lanes(const lane_set *from, int64_t at)
{
#define ELEMENT(lane) from->starts[lane][at]
    return (vec){EACH_LANE(ELEMENT)};
#undef ELEMENT
}

/* Memory that will be needed soon. A pass fetches a piece of it for each of its rows, so that the
 * wait for memory overlaps with arithmetic. */
typedef struct forecast {
    uintptr_t next; /* 0 for nothing; it may run past the end of an array */
    intptr_t stride;
} forecast;

/* What the first and the last pass of a transform fetch. */
typedef struct forecasts {
    forecast early, late;
} forecasts;

PH_INLINE void fetch_rows(forecast *soon, int count)
{
    if (!soon->next)
        return;
    PH_UNROLL
    for (int i = 0; i < count; i++, soon->next += (uintptr_t)soon->stride)
        for (size_t line = 0; line < sizeof(cvec); line += PH_ALIGNMENT)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside every array. */
            __builtin_prefetch((const char *)soon->next + line, 0, 2);
}

#define run_passes PH_VARIANT(ph_fft_run_passes)
#define run_later_stage PH_VARIANT(ph_fft_run_later_stage)
#define run_stage_backwards PH_VARIANT(ph_fft_run_stage_backwards)
#define run_real_passes PH_VARIANT(ph_fft_run_real_passes)
#define run_inverse_real_passes PH_VARIANT(ph_fft_run_inverse_real_passes)
#define run_passes_from PH_VARIANT(ph_fft_run_passes_from)
#define spread_passes_from PH_VARIANT(ph_fft_spread_passes_from)
#define transform_cross PH_VARIANT(ph_fft_transform_cross)
#define transform_real_cross PH_VARIANT(ph_fft_transform_real_cross)
#define transform_short_lines PH_VARIANT(ph_fft_transform_short_lines)
#define transform_matrix PH_VARIANT(ph_fft_transform_matrix)
#define transform_tile PH_VARIANT(ph_fft_transform_tile)
#define load_reals PH_VARIANT(ph_fft_load_reals)
#define load_complex PH_VARIANT(ph_fft_load_complex)
#define store_reals PH_VARIANT(ph_fft_store_reals)
#define store_complex PH_VARIANT(ph_fft_store_complex)
#define run_tile_units PH_VARIANT(ph_fft_run_tile_units)
#define transform_any_line PH_VARIANT(ph_fft_transform_any_line)

/* passes.c */
void run_passes(const ph_fft_tile_plan *plan, cvec *tile, forecasts *soon);
/* One stage of a fixed radix. The second has its twiddles after the butterflies, not before. */
void run_later_stage(const ph_fft_stage *stage, cvec *rows, const cvec *end);
void run_stage_backwards(const ph_fft_stage *stage, cvec *rows, const cvec *end);

/* Rows in memory, for the first pass to read: row j is at `start + j * stride`. */
typedef struct row_source {
    const real *start;
    int64_t stride;
    bool has_pairs; /* rather than a vector of real parts and one of imaginary parts */
    bool backwards; /* row -j stands for row j, which makes the transform an inverse one */
} row_source;

void run_passes_from(const ph_fft_tile_plan *plan, const row_source *source, cvec *tile);
/* The same for a long line, as tasks. */
void spread_passes_from(const ph_fft_tile_plan *plan, const row_source *source, cvec *tile,
                        const ph_fft_call *call);

/* real_passes.c. The inverse takes the conjugates of the bins, doubled unless they are real. */
void run_real_passes(const ph_fft_real_plan *plan, const real *signal, cvec *tile);
void run_inverse_real_passes(const ph_fft_real_plan *plan, cvec *tile, real *signal);

/* tile.c */
void transform_tile(const ph_fft_tile_plan *plan, cvec *tile, forecasts *soon);

/* transfer.c. Real i of each lane goes to plane[2 * row_of[i]]. If `packed`, neighbours make up one
 * row instead. The window may be NULL. */
void load_reals(vec *plane, const uint32_t *row_of, bool packed, const lane_set *from,
                int64_t count, const real *window);
void load_complex(cvec *tile, const uint32_t *row_of, const lane_set *from, int64_t count);
/* Stores values[i * step] times window[i] and `scale`. */
void store_reals(const vec *values, int64_t step, const lane_set *to, int64_t count,
                 const real *window, real scale);
void store_complex(const cvec *rows, const lane_set *to, int64_t count, real scale);

/* batch.c */
ph_fft_units_fn run_tile_units;

/* cross.c, short_cross.c, real_cross.c, matrix.c and line.c. `out` may be `in`. */
void transform_cross(const ph_fft_line_plan *plan, const real *in, real *out,
                     const ph_fft_room *room);
void transform_short_lines(const ph_fft_line_plan *plan, const real *in, int64_t in_step, real *out,
                           int64_t out_step, int64_t count);
void transform_real_cross(const ph_fft_line_plan *plan, const real *in, real *out,
                          const ph_fft_room *room);
void transform_matrix(const ph_fft_line_plan *plan, const real *in, real *out,
                      const ph_fft_room *room);
void transform_any_line(const ph_fft_line_plan *plan, const void *in, void *out,
                        const ph_fft_room *room);

#endif
