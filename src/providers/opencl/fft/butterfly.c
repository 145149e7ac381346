/* Writes small transforms. Value N is the variables rN and iN, and is assigned once. */
#include <inttypes.h>
#include <math.h>

#include "fft/lengths.h"
#include "fft/roots.h"
#include "providers/opencl/fft/source.h"

typedef struct writer {
    ph_cl_source *source;
    phasor_type type;
    int radix, values;
    ph_roots roots;
} writer;

/* Exact, and with no decimal point for the host's locale to change. */
static const char *literal(const writer *w, double value)
{
    int exponent;
    int64_t digits = (int64_t)ldexp(frexp(fabs(value), &exponent), 53);
    return ph_region_format(w->source->region, "%s0x%" PRIx64 "p%d%s", value < 0 ? "-" : "", digits,
                            exponent - 53, w->type == PHASOR_FLOAT32 ? "f" : "");
}

static ph_complex root_of(const writer *w, int k, int order)
{
    return ph_root(&w->roots, k % order * (w->radix / order));
}

static int combine(writer *w, int a, char sign, int b)
{
    int n = w->values++;
    ph_cl_print(w->source, "    wide r%d = r%d %c r%d, i%d = i%d %c i%d;\n", n, a, sign, b, n, a,
                sign, b);
    return n;
}

/* Times exp(-2 pi i k / order). */
static int rotate(writer *w, int a, int k, int order)
{
    if (k == 0)
        return a;
    int n = w->values++;
    if (4 * k == order) {
        ph_cl_print(w->source, "    wide r%d = i%d, i%d = -r%d;\n", n, a, n, a);
        return n;
    }
    ph_complex root = root_of(w, k, order);
    const char *re = literal(w, root.re), *im = literal(w, root.im);
    ph_cl_print(w->source, "    wide r%d = r%d * %s - i%d * %s, i%d = r%d * %s + i%d * %s;\n", n, a,
                re, a, im, n, a, im, a, re);
    return n;
}

/* sum + a * weight, where a negative `sum` is none. */
static int accumulate(writer *w, int sum, int a, double weight)
{
    int n = w->values++;
    const char *factor = literal(w, weight);
    for (const char *part = "ri"; *part; part++) {
        ph_cl_print(w->source, "    wide %c%d = %c%d * %s", *part, n, *part, a, factor);
        if (sum >= 0)
            ph_cl_print(w->source, " + %c%d", *part, sum);
        ph_cl_append(w->source, ";\n");
    }
    return n;
}

/* Outputs k and n - k share their products with cosines and with sines. */
static void write_odd_prime(writer *w, int n, int *v)
{
    int sums[PH_CL_FFT_MAX_RADIX], differences[PH_CL_FFT_MAX_RADIX], first = v[0];
    for (int j = 1; 2 * j < n; j++) {
        sums[j] = combine(w, v[j], '+', v[n - j]);
        differences[j] = combine(w, v[j], '-', v[n - j]);
        v[0] = combine(w, v[0], '+', sums[j]);
    }
    for (int k = 1; 2 * k < n; k++) {
        int even = first, odd = -1;
        for (int j = 1; 2 * j < n; j++) {
            ph_complex root = root_of(w, j * k, n);
            even = accumulate(w, even, sums[j], root.re);
            odd = accumulate(w, odd, differences[j], -root.im);
        }
        odd = rotate(w, odd, 1, 4);
        v[k] = combine(w, even, '+', odd);
        v[n - k] = combine(w, even, '-', odd);
    }
}

static void write_transform(writer *w, int n, int *v);

/* Cooley and Tukey's split. Factors with no common divisor take Good's, which has no twiddles. */
static void write_product(writer *w, int a, int b, int *v)
{
    int n = a * b, columns[PH_CL_FFT_MAX_RADIX][PH_CL_FFT_MAX_RADIX] = {{0}};
    int rows[PH_CL_FFT_MAX_RADIX][PH_CL_FFT_MAX_RADIX] = {{0}};
    bool is_coprime = a % b != 0;
    for (int c = 0; c < b; c++) {
        for (int j = 0; j < a; j++)
            columns[c][j] = v[(b * j + (is_coprime ? a * c : c)) % n];
        write_transform(w, a, columns[c]);
        for (int k = 0; k < a; k++)
            rows[k][c] = rotate(w, columns[c][k], is_coprime ? 0 : c * k, n);
    }
    for (int k = 0; k < a; k++)
        write_transform(w, b, rows[k]);
    for (int k = 0; k < n; k++)
        v[k] = rows[k % a][is_coprime ? k % b : k / a];
}

static void write_transform(writer *w, int n, int *v)
{
    int factor = n == 16 ? 4 : (int)ph_largest_prime_factor(n);
    if (factor < n) {
        write_product(w, n / factor, factor, v);
    } else if (n == 2) {
        int sum = combine(w, v[0], '+', v[1]);
        v[1] = combine(w, v[0], '-', v[1]);
        v[0] = sum;
    } else {
        write_odd_prime(w, n, v);
    }
}

void ph_cl_fft_write_butterfly(ph_cl_source *source, int radix, phasor_type type)
{
    writer w = {source, type, radix, radix, ph_roots_create(source->region, radix)};
    int v[PH_CL_FFT_MAX_RADIX] = {0};
    ph_cl_print(source, "INLINE void dft%d(pairs *v)\n{\n", radix);
    for (int k = 0; k < radix; k++) {
        v[k] = k;
        ph_cl_print(source, "    wide r%d = v[%d].re, i%d = v[%d].im;\n", k, k, k, k);
    }
    write_transform(&w, radix, v);
    for (int k = 0; k < radix; k++)
        ph_cl_print(source, "    v[%d].re = r%d, v[%d].im = i%d;\n", k, v[k], k, v[k]);
    ph_cl_append(source, "}\n");
}
