/* How a work-item finds its elements. nest.h describes the host's side. */

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))

/* GPUs have no integer division, so the host supplies a reciprocal. */
typedef struct {
    uint value, magic, shift;
} divisor;

/* For n >= 0. Compilers turn this into mul_hi, and PoCL's own mul_hi is slow. */
INLINE int divide(int n, divisor d)
{
    return (int)(((uint)((ulong)(uint)n * d.magic >> 32) + (uint)n) >> d.shift);
}

/* Takes the lowest digit off *n. */
INLINE int split(int *n, divisor d)
{
    int quotient = divide(*n, d), digit = *n - quotient * (int)d.value;
    *n = quotient;
    return digit;
}

/* Loops over `count` elements of several operands. The inner axes come first, from the innermost
 * on. The outermost needs no division, and always has the last place. */
#define NEST_OF(operands)                                                                          \
    struct {                                                                                       \
        int inner_rank, count;                                                                     \
        divisor axes[RANK];                                                                        \
        int strides[operands][RANK];                                                               \
    }

/* Unrolled, so that the nest stays in constant registers. */
#define EACH_AXIS(axis, loops)                                                                     \
    UNROLL for (int axis = 0; axis < RANK; axis++) if (axis < loops.inner_rank || axis == RANK - 1)
#define DIGIT(rest, axis, loops) (axis == RANK - 1 ? rest : split(&rest, loops.axes[axis]))

/* Declares at[], the offsets of element `index`. */
#define WALK(at, loops, operands, index)                                                           \
    int at[operands], at##_rest = (index);                                                         \
    UNROLL for (int k_ = 0; k_ < (operands); k_++) at[k_] = 0;                                     \
    EACH_AXIS(axis_, loops)                                                                        \
    {                                                                                              \
        int digit_ = DIGIT(at##_rest, axis_, loops);                                               \
        UNROLL for (int k_ = 0; k_ < (operands); k_++) at[k_] +=                                   \
            (uint)digit_ * loops.strides[k_][axis_];                                               \
    }

/* The items of a work-group form teams of 2^lane_bits lanes, and a team makes one result. */
typedef struct {
    int lane_bits, is_interleaved;
} teams;

typedef struct {
    int team; /* counted over the whole launch */
    int lane, lanes;
    int spacing; /* between the lanes, in items */
} member;

INLINE member member_of(teams t)
{
    int item = get_local_id(0), lanes = 1 << t.lane_bits, count = GROUP_SIZE >> t.lane_bits;
    member m = {GROUP_ID * count + (t.is_interleaved ? item & (count - 1) : item >> t.lane_bits),
                t.is_interleaved ? item >> (31 - clz(count)) : item & (lanes - 1), lanes,
                t.is_interleaved ? count : 1};
    return m;
}

/* Combines `value` over each team in a tree, and gives all lanes the result. Every item of the
 * group must come here. `shared` has a place for each. */
#define FOLD(value, combine, shared, me)                                                           \
    do {                                                                                           \
        int item_ = get_local_id(0);                                                               \
        shared[item_] = value;                                                                     \
        for (int half_ = me.lanes >> 1; half_ > 0; half_ >>= 1) {                                  \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
            if (me.lane < half_)                                                                   \
                shared[item_] = combine(shared[item_], shared[item_ + half_ * me.spacing]);        \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        value = shared[item_ - me.lane * me.spacing];                                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
    } while (0)

#define ADD(a, b) ((a) + (b))
/* NaN wins. */
#define LEAST(a, b) ((b) < (a) || (b) != (b) ? (b) : (a))
#define GREATEST(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))

#define JOINED(a, b) a##b
#define VECTOR(type, length) JOINED(type, length)

/* An activation is a slope for what is negative, and then two bounds. */
#define ACTIVATE(y, f)                                                                             \
    do {                                                                                           \
        y = y < 0 ? y * f.s0 : y;                                                                  \
        y = y < f.s1 ? f.s1 : y;                                                                   \
        y = y > f.s2 ? f.s2 : y;                                                                   \
    } while (0)
