/* y = activation(a b + addend). The host defines the types A_TYPE and B_TYPE; and HAS_ZEROS for
 * bytes, or ACTIVATES for reals. */
enum { Y, A, B, ADDEND, A_ZERO, B_ZERO, ROW, COLUMN, OPERANDS };
typedef NEST_OF(OPERANDS) nest;

typedef struct {
    int rows, columns, depth;
    int a_depth_step, b_depth_step;
    int row_steps[ROW], column_steps[ROW];
    int is_given[ROW];
} product;

#define PARAMETERS                                                                                 \
    BUFFER(y), BUFFER(a), BUFFER(b), BUFFER(addend), BUFFER(a_zero), BUFFER(b_zero), nest loops,   \
        product p, number4 activation
#define OPEN_ALL                                                                                   \
    OPEN(NUMBER, y);                                                                               \
    OPEN(const A_TYPE, a);                                                                         \
    OPEN(const B_TYPE, b);                                                                         \
    OPEN(const NUMBER, addend);                                                                    \
    OPEN(const A_TYPE, a_zero);                                                                    \
    OPEN(const B_TYPE, b_zero)

#define PLACE(operand, row, column)                                                                \
    (at[operand] + (row)*p.row_steps[operand] + (column)*p.column_steps[operand])

#ifdef HAS_ZEROS
#define LESS_ZERO(value, zero, operand, row, column)                                               \
    ((value) - (p.is_given[operand] ? zero[PLACE(operand, row, column)] : 0))
#else
#define LESS_ZERO(value, zero, operand, row, column) (value)
#endif
#define A_AT(row, k)                                                                               \
    (NUMBER) LESS_ZERO(a[PLACE(A, row, 0) + (k)*p.a_depth_step], a_zero, A_ZERO, row, 0)
#define B_AT(k, column)                                                                            \
    (NUMBER) LESS_ZERO(b[PLACE(B, 0, column) + (k)*p.b_depth_step], b_zero, B_ZERO, 0, column)

#ifndef ACTIVATES
#undef ACTIVATE
#define ACTIVATE(y, f)
#endif

#define STORE(sum, row, column)                                                                    \
    do {                                                                                           \
        if (p.is_given[ADDEND])                                                                    \
            sum += addend[PLACE(ADDEND, row, column)];                                             \
        ACTIVATE(sum, activation);                                                                 \
        y[PLACE(Y, row, column)] = sum;                                                            \
    } while (0)

/* The nest counts tiles. */
KERNEL multiply_tiles(tile_shape tile, __local number4 *room, PARAMETERS)
{
    OPEN_ALL;
    __local NUMBER *stage = (__local NUMBER *)room;
    WALK(at, loops, OPERANDS, GROUP_ID)
    int rows = p.rows - at[ROW], columns = p.columns - at[COLUMN];
    bool a_is_deep = abs(p.a_depth_step) < abs(p.row_steps[A]);
    bool b_is_deep = abs(p.b_depth_step) < abs(p.column_steps[B]);
    DECLARE_SUMS;
    for (int first = 0; first < p.depth; first += DEPTH) {
        int depth = p.depth - first;
        STAGE(k, i, tile.row_bits, a_is_deep,
              LEFT(k, i) = i < rows && k < depth ? A_AT(i, first + k) : 0)
        STAGE(k, i, tile.column_bits, b_is_deep,
              RIGHT(k, i) = i < columns && k < depth ? B_AT(first + k, i) : 0)
        barrier(CLK_LOCAL_MEM_FENCE);
        MULTIPLY_STAGED
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    EACH_SUM(sum, row, column, if (row < rows && column < columns) STORE(sum, row, column))
}

/* For a result too thin or too small for tiles. The nest counts its elements, and a team makes
 * each. */
KERNEL multiply_lines(teams crew, PARAMETERS)
{
    OPEN_ALL;
    __local NUMBER shared[GROUP_SIZE];
    member me = member_of(crew);
    WALK(at, loops, OPERANDS, me.team)
    NUMBER sum = 0;
    for (int k = me.team < loops.count ? me.lane : p.depth; k < p.depth; k += me.lanes)
        sum = MULTIPLY_ADD(A_AT(0, k), B_AT(k, 0), sum);
    FOLD(sum, ADD, shared, me);
    if (me.team < loops.count && me.lane == 0)
        STORE(sum, 0, 0);
}
