/* Copies between a matrix with any strides and rows of whole vectors. */
#include "providers/cpu/gemm/tiles.h"

/* to[j][i] = from[i][j], reading `lines` by `length` and writing `length` by `width`. */
static void transpose_square(real *to, int64_t to_pitch, const real *from, int64_t from_pitch,
                             int64_t lines, int64_t length, int64_t width)
{
    vec square[LANES];
    if (lines == LANES && length == LANES) {
        PH_UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = vload(from + i * from_pitch);
        vtranspose(square);
        PH_UNROLL
        for (int i = 0; i < LANES; i++)
            vstore(to + i * to_pitch, square[i]);
        return;
    }
    vec edge[LANES];
    for (int i = 0; i < LANES; i++)
        edge[i] = i < lines ? vload_first(from + i * from_pitch, (size_t)length) : vzero();
    vtranspose(edge);
    for (int i = 0; i < length; i++)
        vstore_first(to + i * to_pitch, edge[i], (size_t)width);
}

void PH_VARIANT(ph_gemm_pack)(void *to, int64_t pitch, const void *from, ph_strides strides,
                              int64_t rows, int64_t columns)
{
    real *out = to;
    const real *in = from;
    int64_t whole = columns & -LANES;
    if (strides.column == 1 || columns == 1) {
        for (int64_t row = 0; row < rows; row++, out += pitch, in += strides.row) {
            for (int64_t column = 0; column < whole; column += LANES)
                vstore(out + column, vload(in + column));
            if (whole < columns)
                vstore(out + whole, vload_first(in + whole, (size_t)(columns - whole)));
        }
    } else if (strides.row == 1 && LANES > 1) {
        for (int64_t column = 0; column < columns; column += LANES)
            for (int64_t row = 0; row < rows; row += LANES)
                transpose_square(out + row * pitch + column, pitch,
                                 in + column * strides.column + row, strides.column,
                                 ph_min(columns - column, LANES), ph_min(rows - row, LANES), LANES);
    } else {
        for (int64_t row = 0; row < rows; row++, out += pitch, in += strides.row) {
            if (whole < columns)
                vstore(out + whole, vzero());
            for (int64_t column = 0; column < columns; column++)
                out[column] = in[column * strides.column];
        }
    }
}

void PH_VARIANT(ph_gemm_unpack)(real *to, ph_strides strides, const real *from, int64_t pitch,
                                int64_t rows, int64_t columns)
{
    int64_t whole = columns & -LANES;
    if (strides.column == 1 || columns == 1) {
        for (int64_t row = 0; row < rows; row++, to += strides.row, from += pitch) {
            for (int64_t column = 0; column < whole; column += LANES)
                vstore(to + column, vload(from + column));
            if (whole < columns)
                vstore_first(to + whole, vload(from + whole), (size_t)(columns - whole));
        }
    } else if (strides.row == 1 && LANES > 1) {
        for (int64_t column = 0; column < columns; column += LANES)
            for (int64_t row = 0; row < rows; row += LANES) {
                int64_t lines = ph_min(rows - row, LANES);
                transpose_square(to + column * strides.column + row, strides.column,
                                 from + row * pitch + column, pitch, lines,
                                 ph_min(columns - column, LANES), lines);
            }
    } else {
        for (int64_t row = 0; row < rows; row++, to += strides.row, from += pitch)
            for (int64_t column = 0; column < columns; column++)
                to[column * strides.column] = from[column];
    }
}
