#include "providers/cpu/reduce/fold.h"
#include "providers/cpu/reduce/pass.h"

/* Terms are combined in groups or runs first, which shortens the chain of roundings. */
enum { ROW_GROUP = 4, RUN = 12 };
enum { SIZE = sizeof(real), MOST_VECTORS = PH_PASS_COLUMNS * 3 / 2 / LANES };

PH_INLINE void put_results(const ph_pass *pass, char *y, vec results, int64_t count)
{
    if (pass->divisor != 1)
        results /= (real)pass->divisor;
    if (pass->to[1] == SIZE)
        vstore_first((real *)y, results, (size_t)count);
    else
        for (int64_t i = 0; i < count; i++)
            *(real *)(y + i * pass->to[1]) = results[i];
}

PH_INLINE void reduce_rows(ph_reduce_op op, const ph_pass *pass, const char *x, char *y, int64_t n,
                           int64_t rows)
{
    for (int64_t row = 0; row < rows; row += LANES) {
        int64_t count = ph_min(LANES, rows - row);
        vec partials[LANES];
        for (int64_t i = 0; i < LANES; i++)
            partials[i] = i < count
                              ? fold_line(op, (const real *)(x + (row + i) * pass->from[1]), n)
                              : identity(op);
        put_results(pass, y + row * pass->to[1], fold_lanes(op, partials), count);
    }
}

PH_INLINE vec fold_down(ph_reduce_op op, const ph_pass *pass, const char *x, int64_t n,
                        int64_t count)
{
    vec total = identity(op);
    for (int64_t i = 0; i < n;) {
        vec partial = identity(op);
        for (int64_t end = ph_min(i + RUN, n); i < end; i++)
            partial = combine(op, partial,
                              term(op, load_across(x + i * pass->from[0], pass->from[1], count)));
        total = combine(op, total, partial);
    }
    return total;
}

/* Takes a few rows at a time across all the columns, so that memory is read in long runs. */
PH_INLINE void reduce_columns(ph_reduce_op op, const ph_pass *pass, const char *x, char *y,
                              int64_t n, int64_t columns)
{
    vec partials[MOST_VECTORS];
    int64_t stride = pass->from[0], whole = columns / LANES;
    int64_t grouped = pass->from[1] == SIZE && whole > 0 ? n - n % ROW_GROUP : 0;
    for (int64_t i = 0; i < grouped; i += ROW_GROUP)
        for (int64_t v = 0; v < whole; v++) {
            vec terms[ROW_GROUP];
            PH_UNROLL
            for (int k = 0; k < ROW_GROUP; k++)
                terms[k] = term(op, vload((const real *)(x + (i + k) * stride) + v * LANES));
            vec group =
                combine(op, combine(op, terms[0], terms[1]), combine(op, terms[2], terms[3]));
            partials[v] = i == 0 ? group : combine(op, partials[v], group);
        }
    for (int64_t v = 0; v < whole; v++) {
        vec rest = fold_down(op, pass, x + grouped * stride + v * LANES * pass->from[1],
                             n - grouped, LANES);
        put_results(pass, y + v * LANES * pass->to[1],
                    grouped ? combine(op, partials[v], rest) : rest, LANES);
    }
    int64_t done = whole * LANES;
    if (done < columns)
        put_results(pass, y + done * pass->to[1],
                    fold_down(op, pass, x + done * pass->from[1], n, columns - done),
                    columns - done);
}

#define DEFINE_PASS(name, function, op)                                                            \
    static phasor_status *name(const void *state, void *const *at, const int64_t *extents,         \
                               const ph_run *run)                                                  \
    {                                                                                              \
        const ph_pass pass = *(const ph_pass *)state;                                              \
        for (int64_t i = 0; i < extents[2]; i++)                                                   \
            function(op, &pass, (const char *)at[0] + i * pass.from[2],                            \
                     (char *)at[1] + i * pass.to[2], extents[0], extents[1]);                      \
        (void)run;                                                                                 \
        return NULL;                                                                               \
    }                                                                                              \
    struct ph_expects_a_semicolon

DEFINE_PASS(sum_rows, reduce_rows, PH_REDUCE_SUM);
DEFINE_PASS(sum_square_rows, reduce_rows, PH_REDUCE_SUM_SQUARE);
DEFINE_PASS(product_rows, reduce_rows, PH_REDUCE_PRODUCT);
DEFINE_PASS(min_rows, reduce_rows, PH_REDUCE_MIN);
DEFINE_PASS(max_rows, reduce_rows, PH_REDUCE_MAX);
DEFINE_PASS(sum_columns, reduce_columns, PH_REDUCE_SUM);
DEFINE_PASS(sum_square_columns, reduce_columns, PH_REDUCE_SUM_SQUARE);
DEFINE_PASS(product_columns, reduce_columns, PH_REDUCE_PRODUCT);
DEFINE_PASS(min_columns, reduce_columns, PH_REDUCE_MIN);
DEFINE_PASS(max_columns, reduce_columns, PH_REDUCE_MAX);

const ph_pass_loops PH_VARIANT(ph_vector_passes) = {
    .rows = {sum_rows, NULL, sum_square_rows, product_rows, min_rows, max_rows},
    .columns = {sum_columns, NULL, sum_square_columns, product_columns, min_columns, max_columns},
};
