/* Fourier transforms of arrays, with the meaning of NumPy's fft module.
 *
 * Make a plan once. Any number of threads may then execute it at the same time, each with a
 * workspace of its own. Executing allocates nothing, and leaves the floating-point mode alone. */
#ifndef PHASOR_FFT_H
#define PHASOR_FFT_H

#include <phasor/phasor.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PHASOR_FFT_MAX_RANK = 32 };

/* The real side of the last four is on the last of the axes, and n reals go with n / 2 + 1 complex
 * numbers. */
typedef enum phasor_fft_kind {
    PHASOR_FFT = 0,
    PHASOR_IFFT = 1,
    PHASOR_RFFT = 2,  /* real to complex, forward */
    PHASOR_IRFFT = 3, /* complex to real, inverse */
    PHASOR_HFFT = 4,  /* complex to real, forward */
    PHASOR_IHFFT = 5  /* real to complex, inverse */
} phasor_fft_kind;

/* n is the product of the lengths. */
typedef enum phasor_fft_scaling {
    PHASOR_FFT_NORM_BACKWARD = 0, /* inverse transforms divide by n */
    PHASOR_FFT_NORM_ORTHO = 1,    /* all divide by the square root of n */
    PHASOR_FFT_NORM_FORWARD = 2,  /* forward transforms divide by n */
    PHASOR_FFT_DIVIDE_BY_ONE = 3, /* these three hold in either direction */
    PHASOR_FFT_DIVIDE_BY_SQRT_N = 4,
    PHASOR_FFT_DIVIDE_BY_N = 5
} phasor_fft_scaling;

typedef enum phasor_fft_layout {
    PHASOR_FFT_DEFAULT_LAYOUT = 0, /* real on the real side of a kind, and otherwise interleaved */
    PHASOR_FFT_REAL = 1,           /* any input may be real */
    PHASOR_FFT_INTERLEAVED = 2,    /* an element is a real part and then an imaginary part */
    PHASOR_FFT_SPLIT = 3           /* two arrays of reals, with the same strides */
} phasor_fft_layout;

/* Start from PHASOR_FFT_SPEC_INIT, a float32 transform of the last axis, and set at least `rank`
 * and `input_shape`. Later versions only add fields at the end. Nothing that the fields point to
 * is used after planning, but the allocator's context. */
typedef struct phasor_fft_spec {
    size_t size;                         /* of this struct, as the caller was compiled */
    phasor_type input_type, output_type; /* of a real part; the output's may be left undefined */
    size_t axis_count;                   /* with none, a complex transform is a copy */
    phasor_fft_kind kind;
    phasor_fft_scaling scaling;
    size_t rank;
    const int64_t *input_shape;
    const int64_t *output_shape; /* checked if it is given */
    const int *axes;             /* may be negative or repeat; NULL for the last `axis_count` */
    /* For each of the axes, to cut or zero-pad the input to; -1 is the input's extent m. NULL is m
     * too, but 2 (m - 1) for a real output's last axis. */
    const int64_t *lengths;
    const int64_t *input_strides, *output_strides; /* in elements; NULL for row-major */
    phasor_fft_layout input_layout, output_layout;
    int threads;     /* for large transforms and batches; 0 means 1 */
    const char *isa; /* as in phasor_options */
    const phasor_allocator *allocator;
} phasor_fft_spec;

#ifdef __cplusplus
#define PHASOR_FFT_SPEC_INIT                                                                       \
    ([] {                                                                                          \
        phasor_fft_spec s{};                                                                       \
        s.size = sizeof s;                                                                         \
        s.input_type = PHASOR_FLOAT32;                                                             \
        s.axis_count = 1;                                                                          \
        return s;                                                                                  \
    }())
#else
#define PHASOR_FFT_SPEC_INIT                                                                       \
    {                                                                                              \
        .size = sizeof(phasor_fft_spec), .input_type = PHASOR_FLOAT32, .axis_count = 1             \
    }
#endif

typedef struct phasor_fft_plan phasor_fft_plan;

PHASOR_API phasor_status *phasor_fft_plan_create(const phasor_fft_spec *spec,
                                                 phasor_fft_plan **plan);
/* Takes NULL. */
PHASOR_API void phasor_fft_plan_free(phasor_fft_plan *plan);

/* The shape and the text live as long as the plan. The text gives the precision, the instruction
 * set and the algorithms, in wording that may change. */
PHASOR_API const int64_t *phasor_fft_output_shape(const phasor_fft_plan *plan);
PHASOR_API const char *phasor_fft_describe(const phasor_fft_plan *plan);
/* In bytes. A workspace needs no alignment, and keeps nothing between calls. */
PHASOR_API size_t phasor_fft_workspace_size(const phasor_fft_plan *plan);

/* The pointers are to element [0, 0...]. A complex transform whose two sides have one shape, layout
 * and strides may run in place. Any other overlap is an error, and the input is left as it is. */
PHASOR_API phasor_status *phasor_fft_execute(const phasor_fft_plan *plan, const void *input,
                                             void *output, void *workspace, size_t workspace_size);
/* The same with imaginary planes, which are NULL for a side that is not split. */
PHASOR_API phasor_status *phasor_fft_execute_split(const phasor_fft_plan *plan, const void *input,
                                                   const void *input_imaginary, void *output,
                                                   void *output_imaginary, void *workspace,
                                                   size_t workspace_size);

/* Moves frequency 0 to the middle of each of the axes, or back. The arrays are row-major, and may
 * be the same one. NULL means the last `axis_count` axes. */
PHASOR_API phasor_status *phasor_fftshift(const void *input, void *output, size_t element_size,
                                          size_t rank, const int64_t *shape, size_t axis_count,
                                          const int *axes);
PHASOR_API phasor_status *phasor_ifftshift(const void *input, void *output, size_t element_size,
                                           size_t rank, const int64_t *shape, size_t axis_count,
                                           const int *axes);

/* The frequencies of the n, or n / 2 + 1, bins of n samples that lie `spacing` apart. */
PHASOR_API phasor_status *phasor_fftfreq(int64_t n, double spacing, double *frequencies);
PHASOR_API phasor_status *phasor_rfftfreq(int64_t n, double spacing, double *frequencies);

/* The least product of 2, 3 and 5, and the least power of 2, at or above n; 0 for n above 2^60. */
PHASOR_API int64_t phasor_fft_next_fast_length(int64_t n);
PHASOR_API int64_t phasor_fft_next_power_of_two(int64_t n);

#ifdef __cplusplus
}
#endif
#endif
