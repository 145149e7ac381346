/* A tile of a matrix product, for gemm.cl and conv.cl. A work-group stages DEPTH terms of the
 * tile's rows and columns in local memory, and each item keeps 4 x 8 sums in registers. Its columns
 * are two runs of four, half a tile apart, so that neighbouring items read and write neighbouring
 * places. The tile's shape is an argument. The host defines NUMBER, and MULTIPLY_ADD for it. */
typedef VECTOR(NUMBER, 4) number4;
typedef VECTOR(NUMBER, 8) number8;

typedef struct {
    int row_bits, column_bits;
} tile_shape;

#define ROWS (1 << tile.row_bits)
#define COLUMNS (1 << tile.column_bits)
/* Staged as [DEPTH][ROWS] and [DEPTH][COLUMNS], padded against bank conflicts. */
#define LEFT(k, row) stage[(k) * (ROWS + 4) + (row)]
#define RIGHT(k, column) stage[DEPTH * (ROWS + 4) + (k) * (COLUMNS + 4) + (column)]

#define MY_ROW (4 * ((int)get_local_id(0) >> (tile.column_bits - 3)))
#define MY_COLUMN (4 * ((int)get_local_id(0) & (COLUMNS / 8 - 1)))

/* Runs `place = value` for each k and i of DEPTH x 2^bits. Neighbouring items take neighbouring k
 * if `along_depth`, and else neighbouring i. */
#define STAGE(k, i, bits, along_depth, statement)                                                  \
    for (int e_ = get_local_id(0); e_ < DEPTH << (bits); e_ += GROUP_SIZE) {                       \
        int k = (along_depth) ? e_ % DEPTH : e_ >> (bits);                                         \
        int i = (along_depth) ? e_ / DEPTH : e_ & ((1 << (bits)) - 1);                             \
        statement;                                                                                 \
    }

#define DECLARE_SUMS number8 sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0

#define MULTIPLY_STAGED                                                                            \
    UNROLL for (int k_ = 0; k_ < DEPTH; k_++)                                                      \
    {                                                                                              \
        number4 left_ = *(__local const number4 *)&LEFT(k_, MY_ROW);                               \
        number8 right_ = (number8)(*(__local const number4 *)&RIGHT(k_, MY_COLUMN),                \
                                   *(__local const number4 *)&RIGHT(k_, MY_COLUMN + COLUMNS / 2)); \
        sum0 = MULTIPLY_ADD((number8)left_.s0, right_, sum0);                                      \
        sum1 = MULTIPLY_ADD((number8)left_.s1, right_, sum1);                                      \
        sum2 = MULTIPLY_ADD((number8)left_.s2, right_, sum2);                                      \
        sum3 = MULTIPLY_ADD((number8)left_.s3, right_, sum3);                                      \
    }

/* Runs `statement` for each of an item's sums, with its place in the tile. The loop is rolled, and
 * the sums move up through the registers, since an indexed array would live in memory. */
#define EACH_SUM(sum, row, column, statement)                                                      \
    for (int j_ = 0; j_ < 32; j_++) {                                                              \
        int row = MY_ROW + j_ / 8, column = MY_COLUMN + (j_ & 3) + (j_ & 4 ? COLUMNS / 2 : 0);     \
        NUMBER sum = sum0.s0;                                                                      \
        statement;                                                                                 \
        sum0 = sum0.s12345670;                                                                     \
        if (j_ % 8 == 7)                                                                           \
            sum0 = sum1, sum1 = sum2, sum2 = sum3;                                                 \
    }
