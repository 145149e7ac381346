/* What the host and the generated kernels agree on.
 *
 * A transform is one or more passes. A pass reads lines from global memory, transforms them in
 * local memory, and writes them. In a transform of one pass, a line is a whole signal. In a longer
 * one, of `total` elements, line c of its `columns` is elements c, c + columns... */
#ifndef PH_OPENCL_FFT_RECIPE_H
#define PH_OPENCL_FFT_RECIPE_H

#include "providers/opencl/launch.h"

/* The lists are macros, so that the same names can be printed into a kernel's source. */
#define PH_CL_FFT_MODES(X)                                                                         \
    X(READS_SCRATCH)   /* what the pass before wrote, times twiddles */                            \
    X(READS_FILTERED)  /* the same, times Bluestein's filter */                                    \
    X(READS_ELEMENTS)  /* of x, as they are */                                                     \
    X(READS_PAIRS)     /* two real samples as one complex element */                               \
    X(READS_JOINED)    /* two bins of a half spectrum, joined into the spectrum of such pairs */   \
    X(READS_HERMITIAN) /* a half spectrum and its mirror image, for an odd length */               \
    X(WRITES_SCRATCH)                                                                              \
    X(WRITES_ELEMENTS)                                                                             \
    X(WRITES_PAIRS)                                                                                \
    X(WRITES_SPLIT) /* the spectrum of pairs, split into that of the real signal */

/* Constants in a kernel that is made for one length, and arguments of the general kernel. */
#define PH_CL_FFT_OPTIONS(X)                                                                       \
    X(length) /* of a line */                                                                      \
    X(reads)                                                                                       \
    X(writes)                                                                                      \
    X(reads_across) /* neighbours in memory are in neighbouring lines */                           \
    X(writes_across)                                                                               \
    X(is_chirped) /* Bluestein's algorithm */                                                      \
    X(x_is_complex)                                                                                \
    X(y_is_complex)                                                                                \
    X(x_is_dense) /* along a line */                                                               \
    X(y_is_dense)                                                                                  \
    X(windows_x)                                                                                   \
    X(windows_y)                                                                                   \
    X(has_real_ends) /* DC and Nyquist have no imaginary part */                                   \
    X(mirrors)       /* y goes on past Nyquist */                                                  \
    X(result)        /* a ph_fft_result */                                                         \
    X(is_whole)      /* the only pass */                                                           \
    X(has_bank)

/* The last of those, which the general kernel never has. */
enum { PH_CL_FFT_WHOLE_OPTIONS = 2 };

/* Always arguments. Strides count reals, and places in the table count complex numbers. */
#define PH_CL_FFT_SIZES(X)                                                                         \
    X(lines)         /* in the whole launch */                                                     \
    X(signal_length) /* the step's own */                                                          \
    X(points)        /* of the complex transform: that, or half of it */                           \
    X(total)         /* that, or the length of Bluestein's convolution */                          \
    X(columns)                                                                                     \
    X(span)        /* the product of the lengths of the passes before */                           \
    X(interleaved) /* transforms whose elements alternate in scratch */                            \
    X(sign)        /* -1 conjugates on the way in and out, which gives the inverse */              \
    X(x_count)                                                                                     \
    X(x_step)                                                                                      \
    X(x_part)                                                                                      \
    X(y_first)                                                                                     \
    X(y_count)                                                                                     \
    X(y_step)                                                                                      \
    X(y_part)                                                                                      \
    X(radices) /* of the general kernel's first four stages: a byte each, the first lowest */      \
    X(more_radices)                                                                                \
    X(root_shift) /* see root() in access.cl */                                                    \
    X(pass_roots) /* of order `total` */                                                           \
    X(real_roots) /* of order `signal_length` */                                                   \
    X(chirp)                                                                                       \
    X(filter)

#define PH_CL_FFT_ENUMERATOR(name) PH_##name,
#define PH_CL_FFT_FIELD(name) int32_t name;

enum { PH_CL_FFT_MODES(PH_CL_FFT_ENUMERATOR) };
enum { PH_CL_FFT_MAX_AXES = PH_MAX_RANK - 2 };

typedef struct ph_cl_fft_options {
    PH_CL_FFT_OPTIONS(PH_CL_FFT_FIELD)
} ph_cl_fft_options;

/* An axis of the batch. */
typedef struct ph_cl_fft_axis {
    int32_t extent, x_stride, y_stride;
} ph_cl_fft_axis;

typedef struct ph_cl_fft_arguments {
    ph_cl_fft_options options;
    PH_CL_FFT_SIZES(PH_CL_FFT_FIELD)
    ph_cl_fft_axis axes[PH_CL_FFT_MAX_AXES]; /* the innermost first */
} ph_cl_fft_arguments;

/* All that a kernel's source depends on, besides the device. Its bytes serve as a key. */
typedef struct ph_cl_fft_recipe {
    ph_cl_fft_options options; /* all 0 in the general kernel */
    int32_t type;              /* of the arithmetic */
    int32_t x_type, y_type;
    int32_t axes; /* that it has code for */
} ph_cl_fft_recipe;

static inline bool ph_cl_fft_is_general(const ph_cl_fft_recipe *recipe)
{
    return recipe->options.length == 0;
}

#endif
