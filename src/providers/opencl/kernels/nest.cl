/* How a work-item finds its elements. nest.h describes the host's side. */

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))

/* GPUs have no integer division, so the host supplies a reciprocal. */
typedef struct {
    uint value, magic, shift;
} divisor;

/* For n >= 0. */
INLINE int divide(int n, divisor d)
{
    return (int)((mul_hi((uint)n, d.magic) + (uint)n) >> d.shift);
}

/* Takes the lowest digit off *n. */
INLINE int split(int *n, divisor d)
{
    int quotient = divide(*n, d), digit = *n - quotient * (int)d.value;
    *n = quotient;
    return digit;
}

/* Loops over `count` elements of several operands, the innermost axis first. */
#define NEST_OF(operands)                                                                          \
    struct {                                                                                       \
        int rank, count;                                                                           \
        divisor axes[RANK];                                                                        \
        int strides[operands][RANK];                                                               \
    }

/* Declares at[], the offsets of element `index`. Unrolled, the nest stays in constant registers. */
#define WALK(at, loops, operands, index)                                                           \
    int at[operands], at##_rest = (index);                                                         \
    UNROLL for (int k_ = 0; k_ < (operands); k_++) at[k_] = 0;                                     \
    UNROLL for (int axis_ = 0; axis_ < RANK; axis_++) if (axis_ < loops.rank)                      \
    {                                                                                              \
        int digit_ = split(&at##_rest, loops.axes[axis_]);                                         \
        UNROLL for (int k_ = 0; k_ < (operands); k_++) at[k_] += digit_ * loops.strides[k_][axis_]; \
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
