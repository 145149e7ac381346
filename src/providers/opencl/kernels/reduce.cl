/* A team reduces one part of one result's terms. With several parts the teams leave partial
 * results, which a second launch reduces in turn. The host defines T, the result's type RESULT, the
 * type WIDE in which to compute, and either SEARCHES or COMBINE and IDENTITY. */
typedef NEST_OF(2) result_nest;
typedef NEST_OF(1) term_nest;

#ifdef SEARCHES
typedef struct {
    WIDE value;
    int position; /* -1 for none */
} partial;

enum { SEEKS_LEAST = 1, SEEKS_LAST = 2 };

/* A NaN is the best of all. */
INLINE partial better(partial a, partial b, int mode)
{
    bool a_is_nan = a.value != a.value, b_is_nan = b.value != b.value;
    bool ties = a.value == b.value || (a_is_nan && b_is_nan);
    bool b_wins = ties ? (b.position > a.position) == !!(mode & SEEKS_LAST)
                       : b_is_nan || (mode & SEEKS_LEAST ? b.value < a.value : b.value > a.value);
    return b.position >= 0 && (a.position < 0 || b_wins) ? b : a;
}

#define COMBINE(a, b) better(a, b, mode)
#define IDENTITY ((partial){0, -1})
#define TERM(x, index) ((partial){x, index})
#define FINISH(p) max(p.position, 0)
#else
typedef WIDE partial;

enum { SQUARES = 1, AVERAGES = 2 };

#define MULTIPLY(a, b) ((a) * (b))
#define TERM(x, index) (mode & SQUARES ? (WIDE)(x) * (WIDE)(x) : (WIDE)(x))
#define FINISH(p) (mode & AVERAGES ? (QUOTIENT)(p) / (QUOTIENT)total : (QUOTIENT)(p))
#endif

/* Partial results lie as [parts][results]. */
KERNEL reduce(BUFFER(y), BUFFER(x), BUFFER(partials), result_nest results, term_nest terms,
              divisor result_count, teams crew, int parts, int reads_partials, int mode, int total)
{
    OPEN(RESULT, y);
    OPEN(const T, x);
    OPEN(partial, partials);
    __local partial shared[GROUP_SIZE];
    member me = member_of(crew);
    int part = me.team, result = split(&part, result_count);
    WALK(at, results, 2, result)

    partial sum = IDENTITY;
    int count = part < parts ? terms.count : 0;
    for (uint i = part * me.lanes + me.lane; i < count; i += parts * me.lanes) {
        partial term;
        if (reads_partials) {
            term = partials[i * results.count + result];
        } else {
            WALK(within, terms, 1, i)
            T element = x[at[0] + within[0]];
            term = TERM(element, i);
        }
        sum = COMBINE(sum, term);
    }
    FOLD(sum, COMBINE, shared, me);
    if (part < parts && me.lane == 0) {
        if (parts > 1)
            partials[me.team] = sum;
        else
            y[at[1]] = FINISH(sum);
    }
}
