/* Transposes bytes and 16-bit elements, in the 128-bit vectors that need no choice at run time. */
#include <string.h>

#include "providers/cpu/move/move.h"

enum { BYTES = PH_NARROW_BYTES };

typedef uint8_t line __attribute__((vector_size(BYTES)));

#define EACH_BYTE(f)                                                                               \
    f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
        f(15)
#if defined(__clang__)
#define SHUFFLE(a, b, source) __builtin_shufflevector(a, b, EACH_BYTE(source))
#else
#define SHUFFLE(a, b, source) __builtin_shuffle(a, b, (line){EACH_BYTE(source)})
#endif

#define LOW_BYTES(i) ((i) / 2 + (i) % 2 * BYTES)
#define HIGH_BYTES(i) (LOW_BYTES(i) + BYTES / 2)
#define LOW_PAIRS(i) ((i) / 4 * 2 + (i) % 2 + (i) / 2 % 2 * BYTES)
#define HIGH_PAIRS(i) (LOW_PAIRS(i) + BYTES / 2)

/* A perfect shuffle for each bit of the side. */
PH_INLINE void transpose_square(char *to, int64_t to_row, const char *from, int64_t from_row,
                                int side)
{
    line rows[BYTES], mixed[BYTES];
    PH_UNROLL
    for (int k = 0; k < side; k++)
        memcpy(&rows[k], from + k * from_row, BYTES);
    PH_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        PH_UNROLL
        for (int k = 0; k < side; k += 2) {
            line a = rows[k / 2], b = rows[(k + side) / 2];
            mixed[k] = side == BYTES ? SHUFFLE(a, b, LOW_BYTES) : SHUFFLE(a, b, LOW_PAIRS);
            mixed[k + 1] = side == BYTES ? SHUFFLE(a, b, HIGH_BYTES) : SHUFFLE(a, b, HIGH_PAIRS);
        }
        PH_UNROLL
        for (int k = 0; k < side; k++)
            rows[k] = mixed[k];
    }
    PH_UNROLL
    for (int k = 0; k < side; k++)
        memcpy(to + k * to_row, &rows[k], BYTES);
}

PH_INLINE void transpose_plane(char *to, const char *from, ph_plane p, int size)
{
    const int side = BYTES / size;
    for (int64_t next_row = 0; next_row < p.rows; next_row += side)
        for (int64_t next = 0; next < p.n; next += side) {
            int64_t row = ph_min(next_row, p.rows - side), i = ph_min(next, p.n - side);
            transpose_square(to + row * p.to_row + i * size, p.to_row,
                             from + i * p.from_step + row * size, p.from_step, side);
        }
}

#define TRANSPOSE_1(to, from, shape) transpose_plane(to, from, shape, 1)
#define TRANSPOSE_2(to, from, shape) transpose_plane(to, from, shape, 2)
PH_DEFINE_MOVE(transpose_1, TRANSPOSE_1);
PH_DEFINE_MOVE(transpose_2, TRANSPOSE_2);

ph_tile_fn *ph_narrow_transpose(int64_t size)
{
    return size == 1 ? transpose_1 : transpose_2;
}
