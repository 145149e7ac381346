/* A team normalises one line. The host defines T, and EXPONENTIATES for the two softmaxes. */
typedef NEST_OF(4) nest;
enum { X, Y, SCALE, BIAS };
enum { SOFTMAX, LOG_SOFTMAX, STANDARDIZE, ROOT_MEAN_SQUARE };

#define EACH for (int i = me.lane; i < length; i += me.lanes)
#define ELEMENT x[at[X] + i * step.s0]

/* Kahan's sum, since a lane may have very many terms. */
#define SUM(total, term)                                                                           \
    do {                                                                                           \
        T lost = total = 0;                                                                        \
        EACH                                                                                       \
        {                                                                                          \
            T addend = (term) + lost, sum = total + addend;                                        \
            lost = isfinite(sum) ? addend - (sum - total) : 0;                                     \
            total = sum;                                                                           \
        }                                                                                          \
        FOLD(total, ADD, shared, me);                                                              \
    } while (0)

KERNEL normalize_lines(BUFFER(x), BUFFER(y), BUFFER(scale), BUFFER(bias), nest lines, int4 step,
                       int count, teams crew, int op, int has_scale, int has_bias, T epsilon)
{
    OPEN(const T, x);
    OPEN(T, y);
    OPEN(const T, scale);
    OPEN(const T, bias);
    __local T shared[GROUP_SIZE];
    member me = member_of(crew);
    int length = me.team < lines.count ? count : 0;
    WALK(at, lines, 4, me.team)
    T total;
#ifdef EXPONENTIATES
    T peak = -INFINITY;
    EACH peak = fmax(peak, ELEMENT);
    FOLD(peak, fmax, shared, me);
    SUM(total, exp(ELEMENT - peak));
    T logarithm = log(total);
    EACH y[at[Y] + i * step.s1] =
        op == SOFTMAX ? exp(ELEMENT - peak) / total : ELEMENT - peak - logarithm;
#else
    SUM(total, ELEMENT);
    T mean = op == STANDARDIZE ? total / count : 0;
    SUM(total, (ELEMENT - mean) * (ELEMENT - mean));
    T factor = 1 / sqrt(total / count + epsilon);
    EACH y[at[Y] + i * step.s1] =
        (ELEMENT - mean) * factor * (has_scale ? scale[at[SCALE] + i * step.s2] : 1) +
        (has_bias ? bias[at[BIAS] + i * step.s3] : 0);
#endif
}
