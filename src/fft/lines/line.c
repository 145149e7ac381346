/* One complex transform of any length, on interleaved pairs. */
#include "fft/kernels.h"

/* out = a b. The signs multiply the imaginary parts of `a` and of `out`. */
PH_INLINE void multiply(real *out, real out_sign, const real *a, real a_sign, const real *b,
                        int64_t count)
{
    int64_t j = 0;
    for (; j + LANES <= count; j += LANES) {
        cvec x, y;
        vload_zipped(a + 2 * j, &x.re, &x.im);
        vload_zipped(b + 2 * j, &y.re, &y.im);
        x = cmul((cvec){x.re, x.im * a_sign}, y);
        vstore_zipped(out + 2 * j, x.re, x.im * out_sign);
    }
    for (; j < count; j++) {
        real re = a[2 * j], im = a[2 * j + 1] * a_sign;
        out[2 * j] = re * b[2 * j] - im * b[2 * j + 1];
        out[2 * j + 1] = (re * b[2 * j + 1] + im * b[2 * j]) * out_sign;
    }
}

static void rader(const ph_fft_line_plan *plan, const real *in, real *out, real *line,
                  const ph_fft_room *room)
{
    const uint32_t *order = plan->convolution.order;
    int64_t length = plan->inner->length;
    real first[2] = {in[0], in[1]};
    for (int64_t j = 0; j < length; j++)
        memcpy(line + 2 * j, in + 2 * (size_t)order[j], sizeof first);
    transform_any_line(plan->inner, line, line, room);
    out[0] = first[0] + line[0];
    out[1] = first[1] + line[1];
    multiply(line, 1, line, 1, plan->convolution.filter, length);
    line[0] += first[0];
    line[1] += first[1];
    transform_any_line(plan->inner, line, line, room);
    for (int64_t j = 0; j < length; j++)
        memcpy(out + 2 * (size_t)order[j], line + 2 * j, sizeof first);
}

/* The second transform is an inverse one, by conjugating its input and its output. */
static void bluestein(const ph_fft_line_plan *plan, const real *in, real *out, real *line,
                      const ph_fft_room *room)
{
    int64_t length = plan->length, inner_length = plan->inner->length;
    multiply(line, 1, in, 1, plan->convolution.chirp, length);
    memset(line + 2 * length, 0, (size_t)(inner_length - length) * 2 * sizeof(real));
    transform_any_line(plan->inner, line, line, room);
    multiply(line, -1, line, 1, plan->convolution.filter, inner_length);
    transform_any_line(plan->inner, line, line, room);
    multiply(out, 1, line, -1, plan->convolution.chirp, length);
}

void transform_any_line(const ph_fft_line_plan *plan, const void *in, void *out,
                        const ph_fft_room *room)
{
    if (plan->method == PH_METHOD_CROSS) {
        transform_cross(plan, in, out, room);
    } else if (plan->method == PH_METHOD_SHORT_CROSS) {
        transform_short_lines(plan, in, 0, out, 0, 1);
    } else if (plan->method == PH_METHOD_REAL_CROSS) {
        transform_real_cross(plan, in, out, room);
    } else if (plan->method == PH_METHOD_MATRIX) {
        transform_matrix(plan, in, out, room);
    } else {
        ph_fft_room rest = *room;
        rest.next_input = rest.next_output = NULL;
        rest.shared += plan->shared_bytes - plan->inner->shared_bytes;
        if (plan->method == PH_METHOD_RADER)
            rader(plan, in, out, (real *)room->shared, &rest);
        else
            bluestein(plan, in, out, (real *)room->shared, &rest);
    }
}
