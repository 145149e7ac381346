/* Primitives: all that operators may ask for, and all that a provider computes.
 *
 * Each is described by its inputs, its outputs and a struct of parameters. An input in brackets
 * may be NULL. Lowering has checked every shape and type, and no output is empty, though an input
 * may be. No output overlaps an input, unless the kernel offers that. "Real" is float or double:
 * halves reach only what moves data, PH_MAP_CAST, PH_MAP_SELECT, and x and y of a device's FFT. */
#ifndef PH_KERNEL_PRIMITIVE_H
#define PH_KERNEL_PRIMITIVE_H

#include "graph/graph.h"
#include "kernel/array.h"

typedef enum ph_primitive {
    PH_COPY,
    PH_ASSEMBLE,
    PH_PAD,
    PH_MAP,
    PH_REDUCE,
    PH_SCAN,
    PH_GATHER,
    PH_SCATTER,
    PH_NORMALIZE,
    PH_GEMM,
    PH_BYTE_PRODUCT,
    PH_PACKED_GEMM,
    PH_FIT_BYTES,
    PH_TRANSLATE,
    PH_RECURRENT,
    PH_CONV,
    PH_CONV_TRANSPOSE,
    PH_POOL,
    PH_FFT,
    PH_OVERLAP_ADD,
    PH_SYNTHESIZE,
    PH_REFINE,
    PH_HOST,
    PH_PRIMITIVE_COUNT
} ph_primitive;

/* A step of a plan, at given lengths. */
typedef struct ph_bound_step {
    ph_primitive primitive;
    const void *params;
    size_t params_size;
    int input_count, output_count;
    const ph_array **operands; /* the inputs, then the outputs */
    const ph_node *node;       /* where it came from, for messages; may be NULL */
} ph_bound_step;

/* NULL for an optional input that is left out. */
static inline const ph_array *ph_bound_input(const ph_bound_step *step, int index)
{
    return index < step->input_count ? step->operands[index] : NULL;
}

static inline const ph_array *ph_bound_output(const ph_bound_step *step, int index)
{
    return step->operands[step->input_count + index];
}

/* Parameters are fingerprinted as bytes, so they have no padding. */
#pragma GCC diagnostic push
#pragma GCC diagnostic warning "-Wpadded"

/* ---- PH_COPY: x -> y, of one shape and any type. Bits are kept. No parameters. ---- */

/* ---- PH_ASSEMBLE: pieces... -> y ----
 * Copies each piece, in order, to a place in y. The parameters are an array of one placement per
 * piece, counted in elements from y's first, with y dense. Elements of y that no piece reaches are
 * left as they are: an earlier step has written them. */
typedef struct ph_placement {
    int64_t offset;
    int64_t strides[PH_MAX_RANK];
} ph_placement;

/* ---- PH_PAD: x, [fill] -> y, of any type ----
 * x goes at `before` >= 0 on each axis, and y's shape gives the rest. `fill` has one element and
 * defaults to zero. Reflection and wrapping repeat as NumPy's do. */
typedef enum ph_pad_mode { PH_PAD_CONSTANT, PH_PAD_REFLECT, PH_PAD_EDGE, PH_PAD_WRAP } ph_pad_mode;

typedef struct ph_pad_params {
    int64_t mode;
    int64_t before[PH_MAX_RANK];
} ph_pad_params;

/* ---- PH_MAP: inputs... -> y, all of one shape ----
 * The parameters are an array of instructions. Registers are numbered from 0: the inputs, then the
 * result of each instruction; the last is y. Operands of an instruction have one type, but for
 * PH_MAP_SELECT's first, which is bool. Integers wrap. */
typedef enum ph_map_op {
    /* One operand */
    PH_MAP_CAST, /* any type to any, as ph_store_double and ph_store_int do it */
    PH_MAP_NEG,  /* numbers */
    PH_MAP_ABS,
    PH_MAP_SIGN,
    PH_MAP_NOT,   /* logical for bool, bitwise for integers */
    PH_MAP_FLOOR, /* reals, from here on */
    PH_MAP_CEIL,
    PH_MAP_ROUND, /* to nearest even */
    PH_MAP_SQRT,
    PH_MAP_EXP,
    PH_MAP_EXPM1,
    PH_MAP_LOG,
    PH_MAP_LOG1P,
    PH_MAP_SIN,
    PH_MAP_COS,
    PH_MAP_TAN,
    PH_MAP_ASIN,
    PH_MAP_ACOS,
    PH_MAP_ATAN,
    PH_MAP_SINH,
    PH_MAP_COSH,
    PH_MAP_TANH,
    PH_MAP_ASINH,
    PH_MAP_ACOSH,
    PH_MAP_ATANH,
    PH_MAP_ERF,
    PH_MAP_SIGMOID,
    PH_MAP_SOFTPLUS,
    /* Two operands */
    PH_MAP_ADD, /* numbers */
    PH_MAP_SUB,
    PH_MAP_MUL,
    PH_MAP_DIV,  /* integers truncate; an integer divisor of 0 is an error, also in the next two */
    PH_MAP_MOD,  /* with the divisor's sign */
    PH_MAP_FMOD, /* with the dividend's sign */
    PH_MAP_POW,
    PH_MAP_MIN, /* NaN wins */
    PH_MAP_MAX,
    PH_MAP_LEAKY, /* a < 0 ? a * b : a */
    PH_MAP_AND,   /* bool and integers */
    PH_MAP_OR,
    PH_MAP_XOR,
    PH_MAP_SHIFT_LEFT, /* integers; a count outside the width shifts every bit out */
    PH_MAP_SHIFT_RIGHT,
    PH_MAP_EQUAL, /* numbers and bool, to bool */
    PH_MAP_LESS,
    PH_MAP_LESS_EQUAL,
    /* Three operands */
    PH_MAP_SELECT, /* a ? b : c, of any type */
    /* round(a / b) + c, from float to int8 or uint8, of which c is a level. It saturates, and NaN
     * gives the lowest level. */
    PH_MAP_QUANTIZE,
    PH_MAP_OP_COUNT
} ph_map_op;

enum { PH_MAP_MAX_INPUTS = 16, PH_MAP_MAX_INSTRUCTIONS = 32 };

typedef struct ph_instruction {
    uint8_t op;
    uint8_t type; /* of the result */
    uint8_t operands[3];
} ph_instruction;

static inline int ph_map_arity(ph_map_op op)
{
    return op < PH_MAP_ADD ? 1 : op < PH_MAP_SELECT ? 2 : 3;
}

static inline bool ph_map_commutes(ph_map_op op)
{
    return op == PH_MAP_ADD || op == PH_MAP_MUL || op == PH_MAP_MIN || op == PH_MAP_MAX;
}

/* Whether it costs several times what a sum does. */
static inline bool ph_map_is_dear(ph_map_op op)
{
    return (op >= PH_MAP_SQRT && op < PH_MAP_ADD) || op == PH_MAP_POW;
}

/* ---- PH_REDUCE: x -> y, of one rank, over each axis on which y's extent differs (it is 1) ----
 * Numbers; also bool for MIN and MAX. NaN wins. Over no elements the result is the identity (for
 * MEAN, NaN). The ARG forms reduce at most one axis, and give int64. */
typedef enum ph_reduce_op {
    PH_REDUCE_SUM,
    PH_REDUCE_MEAN,
    PH_REDUCE_SUM_SQUARE,
    PH_REDUCE_PRODUCT,
    PH_REDUCE_MIN,
    PH_REDUCE_MAX,
    PH_REDUCE_ARG_FIRST_MIN,
    PH_REDUCE_ARG_LAST_MIN,
    PH_REDUCE_ARG_FIRST_MAX,
    PH_REDUCE_ARG_LAST_MAX
} ph_reduce_op;

typedef struct ph_reduce_params {
    ph_reduce_op op;
} ph_reduce_params;

/* ---- PH_SCAN: x -> y, running sums or products of numbers along an axis ---- */
typedef struct ph_scan_params {
    ph_reduce_op op; /* SUM or PRODUCT */
    int axis;
    int exclusive;
} ph_scan_params;

/* ---- PH_GATHER: data, i0, i1... -> y, of any type ----
 * y[p] = data[i0[p], i1[p]..., p]. The indices are int32 or int64 and have y's shape. `data` has an
 * axis per index, then y's axes, each with y's extent or else 1 for "does not move". A negative
 * index counts from the end; one out of range is an error. No parameters. */

/* ---- PH_SCATTER: data, updates, i0, i1... -> y, of any type ----
 * y starts as `data`. Then, for each position p of `updates` in row-major order, its element is
 * combined into dense y at sum(p[d] * walk[d]) + sum(ik[p] * index_strides[k]). The indices have
 * the shape of `updates`, and are treated as PH_GATHER's. */
typedef enum ph_scatter_op {
    PH_SCATTER_REPLACE,
    PH_SCATTER_ADD, /* these take no halves */
    PH_SCATTER_MUL,
    PH_SCATTER_MIN,
    PH_SCATTER_MAX
} ph_scatter_op;

typedef struct ph_scatter_params {
    int64_t op;
    int64_t walk[PH_MAX_RANK];
    int64_t index_extents[PH_MAX_RANK], index_strides[PH_MAX_RANK];
} ph_scatter_params;

/* ---- PH_NORMALIZE: x, [scale], [bias] -> y, real and all [outer, n, inner], along n ---- */
typedef enum ph_normalize_op {
    PH_SOFTMAX,
    PH_LOG_SOFTMAX,
    PH_STANDARDIZE,     /* (x - mean) / sqrt(variance + epsilon) * scale + bias */
    PH_ROOT_MEAN_SQUARE /* x / sqrt(mean(x * x) + epsilon) * scale + bias */
} ph_normalize_op;

typedef struct ph_normalize_params {
    int64_t op;
    double epsilon;
} ph_normalize_params;

/* The last thing that a product or convolution does. Zero is none. NaN stays NaN. */
typedef enum ph_activation_kind {
    PH_ACTIVATION_NONE,
    PH_ACTIVATION_CLAMP, /* min(max(y, low), high) */
    PH_ACTIVATION_LEAKY  /* y < 0 ? y * slope : y */
} ph_activation_kind;

typedef struct ph_activation {
    int64_t kind;
    double low, high, slope;
} ph_activation;

/* ---- PH_GEMM: a [..., M, K], b [..., K, N], [addend [..., M, N]], [a_zero], [b_zero] -> y ----
 * y = activation(a b + addend). The leading axes are equal; broadcasts have stride 0. All are real,
 * or all are one 32- or 64-bit integer type. Or a and b are int8 or uint8, less their zero points
 * ([..., M, 1] and [..., 1, N], of their types), and the addend and y are int32. */
typedef struct ph_gemm_params {
    ph_activation activation;
} ph_gemm_params;

/* ---- PH_BYTE_PRODUCT, PH_PACKED_GEMM, PH_FIT_BYTES and PH_TRANSLATE: kernel/quantized.h ---- */

/* ---- PH_RECURRENT: kernel/recurrent.h ---- */

/* Output o reads input o * stride + tap * dilation - pad, on each spatial axis. Shapes give the
 * padding at the far end. */
enum { PH_MAX_SPATIAL = 3 };

typedef struct ph_window {
    int64_t strides[PH_MAX_SPATIAL], dilations[PH_MAX_SPATIAL], pads[PH_MAX_SPATIAL];
} ph_window;

/* ---- PH_CONV: x [N, C, ...], w [M, C / groups, ...], [bias [M]], [addend] -> y [N, M, ...] ----
 * y = activation(convolution(before(x), w) + bias + addend). All are real, the addend has y's
 * shape, and `before` leaves 0 as it is.
 * ---- PH_CONV_TRANSPOSE: the adjoint, with w [C, M / groups, ...] and no addend ----
 * Its pads may be negative. */
typedef struct ph_conv_params {
    ph_window window;
    int64_t groups;
    ph_activation activation, before;
} ph_conv_params;

/* ---- PH_POOL: x [N, C, ...] -> y [N, C, ...], real ---- */
typedef enum ph_pool_op {
    PH_POOL_MAX,
    PH_POOL_SUM,
    PH_POOL_MEAN,       /* over the taps inside x */
    PH_POOL_PADDED_MEAN /* over the taps inside x, `pads` and `end_pads` */
} ph_pool_op;

typedef struct ph_pool_params {
    int64_t op;
    ph_window window;
    int64_t taps[PH_MAX_SPATIAL], end_pads[PH_MAX_SPATIAL];
} ph_pool_params;

/* ---- PH_FFT: x [..., m, 1 or 2], [window], [bank] -> y [..., k, 1 or 2], real ----
 * Transforms along the last axis but one; the last tells real (1) from complex (2). Any strides
 * hold, so another axis is a transposed view, and frames are an overlapping one.
 *
 * x is cut or zero-filled to `length` elements (COMPLEX_TO_REAL: to length / 2 + 1, with the
 * imaginary parts at DC and Nyquist never read). y holds k elements of the result from `first` on,
 * times `scale`. The window is real and multiplies the signal: x, as [min(m, length)], in a forward
 * transform, and y, as [k], in an inverse one.
 *
 * A forward transform may give POWER or MAGNITUDE, as [..., k, 1]. That may go on through a
 * constant, mostly zero `bank` [bins, k], which takes the bins from `first` on. On the CPU, the
 * bank's sums may go on through a logarithm. */
typedef enum ph_fft_kind {
    PH_FFT_FORWARD, /* complex to complex; a real x has imaginary parts of 0 */
    PH_FFT_INVERSE,
    PH_FFT_REAL_TO_COMPLEX, /* forward, of which length / 2 + 1 bins */
    PH_FFT_COMPLEX_TO_REAL  /* inverse */
} ph_fft_kind;

typedef enum ph_fft_result { PH_FFT_VALUES, PH_FFT_POWER, PH_FFT_MAGNITUDE } ph_fft_result;

/* log(min(max(y, low), high) + offset) * factor. A factor of 0 means none. NaN stays NaN. */
typedef struct ph_logarithm {
    double low, high, offset, factor;
} ph_logarithm;

typedef struct ph_fft_params {
    ph_fft_kind kind;
    ph_fft_result result;
    int64_t length, first;
    double scale;
    ph_logarithm logarithm;
} ph_fft_params;

/* ---- PH_OVERLAP_ADD: x [..., frames, n] -> y [..., length], real ----
 * y[t] is the sum of x[f, j] over f * hop + j == t + first, and 0 where there is none. */
typedef struct ph_overlap_add_params {
    int64_t hop, first;
} ph_overlap_add_params;

/* ---- PH_SYNTHESIZE: x [..., frames, m, 1 or 2], [window], [mask] -> y [..., length] ----
 * PH_OVERLAP_ADD of the whole frames of a COMPLEX_TO_REAL PH_FFT, which are never all in memory.
 * The mask multiplies x, and has its shape, but stands still on the last axis. All are real. Only a
 * rewrite makes it, and only for the CPU. */
typedef struct ph_synthesize_params {
    ph_fft_params fft;
    ph_overlap_add_params frames;
} ph_synthesize_params;

/* ---- PH_REFINE: x [..., C, L], filters [..., M, C, K], traits [..., M, 3],
 *                 estimate [..., M, blocks, hop] -> y [..., M, count], real ----
 * y[m, t] is the sum of x[c, t * stride + k - before] * filters[m, c, k]. The estimate holds those
 * sums for a stride of 1, each block from transforms of its hop + K - 1 samples. Where one is not
 * far above the transforms' error, the terms are added up instead. Only a rewrite makes it. */
enum {
    PH_REFINE_X,
    PH_REFINE_FILTERS,
    PH_REFINE_TRAITS,
    PH_REFINE_ESTIMATE,
    PH_REFINE_Y,
    PH_REFINE_OPERANDS
};

enum {
    PH_REFINE_GAIN,   /* at least the filter's greatest, at any frequency */
    PH_REFINE_MARGIN, /* the least estimate that stands, over gain * level * epsilon */
    PH_REFINE_QUANTUM /* as in ph_filter_traits */
};

typedef struct ph_refine_params {
    int64_t before, stride;
    int64_t keeps_integers; /* even those too large for the estimate to be rounded to */
} ph_refine_params;

/* ---- PH_HOST: inputs... -> outputs..., all dense; outputs may be empty ----
 * A plain function, for operators too rare to deserve a kernel. It must not allocate. Its
 * arguments follow this struct in the parameters. */
typedef struct ph_host_call ph_host_call;

typedef struct ph_host_params {
    const char *name;
    phasor_status *(*function)(const ph_host_call *call);
    uint64_t scratch_bytes;
    size_t is_random; /* differs from run to run: never folded, and never merged with its twin */
    size_t separable_axes; /* the first so many, along which it may be given a part at a time */
} ph_host_params;

#pragma GCC diagnostic pop

struct ph_host_call {
    const void *arguments;
    const ph_tensor *inputs; /* data is NULL for an omitted one */
    const ph_tensor *output_shapes;
    void *const *outputs;
    void *scratch;
    /* For random functions: the model's seed, and a count that each call advances. */
    uint64_t seed, *draws;
    const struct ph_stop *stop; /* for ph_pace in each long loop; may be NULL */
};

#endif
