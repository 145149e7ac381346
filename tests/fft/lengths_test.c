/* Every length, on every instruction set, against the definition. */
#include <float.h>
#include <phasor/fft.h>
#include <string.h>

#include "graph/type.h"
#include "tests/fft/reference.h"

/* More than the widest tile, and not a multiple of any. */
enum { BATCH = 19 };

/* One transform and its result. Row r of a batch is that times 2^r, which is exact. */
typedef struct example {
    phasor_fft_kind kind;
    int64_t length, inputs, outputs;
    int in_parts, out_parts;
    int64_t step; /* only some of a long result is worked out */
    exact *x, *want;
} example;

static int64_t step_for(int64_t n)
{
    if (LDBL_MANT_DIG > 64) /* such a long double is done in software */
        return ph_min(n * n / 20000, n / 6) | 1;
    return n <= 600 ? 1 : (n * n / 3000000 + 2) | 1;
}

static example make_example(phasor_fft_kind kind, int64_t n)
{
    example e = {.kind = kind,
                 .length = n,
                 .inputs = kind == PHASOR_IRFFT ? n / 2 + 1 : n,
                 .outputs = kind == PHASOR_RFFT ? n / 2 + 1 : n,
                 .in_parts = kind == PHASOR_RFFT ? 1 : 2,
                 .out_parts = kind == PHASOR_IRFFT ? 1 : 2,
                 .step = step_for(n),
                 .x = calloc((size_t)n, sizeof(exact)),
                 .want = calloc((size_t)n, sizeof(exact))};
    uint64_t random = (uint64_t)n;
    for (int64_t j = 0; j < e.inputs; j++) {
        e.x[j] = (float)random_signed(&random);
        e.x[j] += e.in_parts == 2 ? I * (float)random_signed(&random) : 0;
    }
    if (kind == PHASOR_IRFFT)
        make_hermitian(e.x, n);
    exact *roots = exact_roots(n, kind == PHASOR_IFFT || kind == PHASOR_IRFFT);
    for (int64_t k = e.outputs - 1; k >= 0; k -= e.step)
        e.want[k] = exact_bin(e.x, roots, n, k);
    free(roots);
    return e;
}

static void fill(const example *e, phasor_type type, int64_t batch, void *in)
{
    for (int64_t row = 0, at = 0; row < batch; row++)
        for (int64_t j = 0; j < e->inputs; j++) {
            bool unread = e->kind == PHASOR_IRFFT && (j == 0 || 2 * j == e->length);
            ph_store_double(type, in, at++, (double)creall(e->x[j]) * (1 << row));
            if (e->in_parts == 2)
                ph_store_double(type, in, at++,
                                unread ? NAN : (double)cimagl(e->x[j]) * (1 << row));
        }
}

/* The root mean square, relative to that of a result of such noise. */
static double error_of(const example *e, phasor_type type, int64_t row, const void *out)
{
    long double sum = 0;
    int64_t count = 0;
    for (int64_t k = e->outputs - 1; k >= 0; k -= e->step, count++) {
        int64_t at = (row * e->outputs + k) * e->out_parts;
        double im = e->out_parts == 2 ? ph_load_double(type, out, at + 1) : 0;
        long double off_re = ph_load_double(type, out, at) / (1 << row) - creall(e->want[k]);
        long double off_im = im / (1 << row) - cimagl(e->want[k]);
        sum += off_re * off_re + off_im * off_im;
        if (e->kind == PHASOR_RFFT && (k == 0 || 2 * k == e->length))
            assert_true(im == 0);
    }
    return (double)sqrtl(sum / count / ((long double)e->length * e->in_parts / 3));
}

static void check(const example *e, ph_isa isa, phasor_type type, int64_t batch)
{
    phasor_fft_spec spec = PHASOR_FFT_SPEC_INIT;
    spec.kind = e->kind;
    spec.input_type = type;
    spec.scaling = PHASOR_FFT_DIVIDE_BY_ONE;
    spec.rank = 2;
    spec.input_shape = (int64_t[]){batch, e->inputs};
    spec.lengths = &e->length;
    spec.isa = ph_isa_name(isa);
    phasor_fft_plan *plan;
    assert_ok(phasor_fft_plan_create(&spec, &plan));
    size_t in_size = (size_t)(batch * e->inputs * e->in_parts) * phasor_type_size(type);
    size_t out_size = (size_t)(batch * e->outputs * e->out_parts) * phasor_type_size(type);
    size_t size = phasor_fft_workspace_size(plan);
    void *in = guarded_alloc(in_size), *out = guarded_alloc(out_size), *work = guarded_alloc(size);
    fill(e, type, batch, in);
    assert_ok(
        phasor_fft_execute(plan, in, memset(out, 0xff, out_size), memset(work, 0xff, size), size));
    for (int64_t row = 0; row < batch; row++) {
        double error = error_of(e, type, row, out);
        if (!(error <= 4 * (type == PHASOR_FLOAT32 ? FLT_EPSILON : DBL_EPSILON) +
                           reference_error(e->length)))
            fail_msg("%s: kind %d, row %d is off by %g", phasor_fft_describe(plan), e->kind,
                     (int)row, error);
    }
    guarded_free(in, in_size);
    guarded_free(out, out_size);
    guarded_free(work, size);
    phasor_fft_plan_free(plan);
}

static void check_length(int64_t n, phasor_fft_kind first_kind)
{
    for (phasor_fft_kind kind = first_kind; kind <= PHASOR_IRFFT; kind++) {
        example e = make_example(kind, n);
        FOR_EACH_ISA (isa) {
            for (int64_t batch = 1; batch <= (n <= 6000 ? BATCH : 1); batch += BATCH - 1) {
                check(&e, isa, PHASOR_FLOAT32, batch);
                check(&e, isa, PHASOR_FLOAT64, batch);
            }
        }
        free(e.x);
        free(e.want);
    }
}

static void every_length_to_600(void **state)
{
    (void)state;
    for (int64_t n = 1; n <= 600; n++)
        check_length(n, PHASOR_FFT);
}

static void large_and_prime_lengths(void **state)
{
    (void)state;
    static const int64_t lengths[] = {960,   1009,  1024,  1536,  2018,  2048,   2209,
                                      4096,  4099,  4757,  6000,  8192,  15015,  16000,
                                      44100, 48000, 65536, 65537, 78125, 100003, 262144};
    for (size_t i = 0; i < PH_COUNT(lengths); i++)
        check_length(lengths[i], PHASOR_FFT);
}

/* Long enough for several passes on the widest vectors. */
static void real_lengths_that_the_lanes_divide(void **state)
{
    (void)state;
    static const int64_t heights[] = {39,  40,  44,  49,  75,  81,  96,  100, 120,
                                      121, 144, 169, 192, 225, 300, 384, 625, 900};
    for (size_t i = 0; i < PH_COUNT(heights); i++)
        check_length(16 * heights[i], PHASOR_RFFT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_to_600),
        cmocka_unit_test(large_and_prime_lengths),
        cmocka_unit_test(real_lengths_that_the_lanes_divide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
