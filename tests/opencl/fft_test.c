/* PH_FFT on the device, against its definition. Each row of a table costs a program or a few, and
 * compiling is what takes the time. PHASOR_TEST_WIDELY=1 adds a sweep of random cases. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/opencl/rig.h"
#include "tests/opencl/spy.h"
#include "tests/support/fft_case.h"

#define FORWARD PH_FFT_FORWARD
#define INVERSE PH_FFT_INVERSE
#define RFFT PH_FFT_REAL_TO_COMPLEX
#define IRFFT PH_FFT_COMPLEX_TO_REAL

enum {
    DOUBLE = 1 << 0,
    HALF_X = 1 << 1, /* float16 */
    HALF_Y = 1 << 2,
    BRAIN = 1 << 3, /* makes those bfloat16 */
    REAL_X = 1 << 4,
    FRAMES = 1 << 5,
    ACROSS_X = 1 << 6,
    ACROSS_Y = 1 << 7,
    PLANAR = 1 << 8,
    WINDOW = 1 << 9,
    POWER = 1 << 10,
    MAGNITUDE = 1 << 11,
    BANK = 1 << 12
};

typedef struct row {
    ph_fft_kind kind;
    int length;
    unsigned traits;
    const char *route;
} row;

/* A transform of more than 256 points takes several passes here. */
static const ph_cl_limits tiny_limits = {.local_bytes = 2048, .group_size = 16, .has_double = true};
/* Groups of one work-item make any device put a line in each lane, as a processor does. */
static const ph_cl_limits lane_limits = {.group_size = 1, .has_double = true};
static const ph_cl_limits tiny_lane_limits = {.local_bytes = 8192, .group_size = 1};

static phasor_type type_of(const row *r, unsigned half)
{
    if (r->traits & half)
        return r->traits & BRAIN ? PHASOR_BFLOAT16 : PHASOR_FLOAT16;
    return r->traits & DOUBLE ? PHASOR_FLOAT64 : PHASOR_FLOAT32;
}

/* [outer, inner, count, parts] */
static ph_array *side(kernel_rig *rig, phasor_type type, ph_shape shape, bool across, bool planar)
{
    ph_array *view = rig_tensor(rig, type, shape);
    int64_t unit = planar ? 1 : shape.dims[3], plane = shape.dims[1] * shape.dims[2];
    view->strides[1] = across ? unit : unit * shape.dims[2];
    view->strides[2] = across ? unit * shape.dims[1] : unit;
    view->strides[3] = planar ? plane : 1;
    return view;
}

/* What `trims` changes is not in a program's text: padding, the part of the result, the batch. */
static fft_case case_of(kernel_rig *rig, const row *r, bool trims)
{
    int64_t n = r->length, outer = trims ? 1 : 2, inner = trims && n <= 200 ? 19 : trims ? 3 : 2;
    ph_fft_result result = r->traits & POWER       ? PH_FFT_POWER
                           : r->traits & MAGNITUDE ? PH_FFT_MAGNITUDE
                                                   : PH_FFT_VALUES;
    fft_case c = {.params = {.kind = r->kind, .result = result, .length = n, .scale = 0.375}};
    int64_t m = r->kind == IRFFT ? n / 2 + 1 : n, k = r->kind == RFFT ? n / 2 + 1 : n;
    m = trims ? m - m / 3 : m + 2;
    if (trims && k > 8) {
        c.params.first = k / 5;
        k -= k / 5 + k / 7;
    }
    if (r->traits & BANK) {
        c.bank = banded_matrix(rig, type_of(r, 0), k, 21);
        view_set(c.bank, 0, 0.5);
        view_set(c.bank, ph_array_count(c.bank) - 1, 0.5);
        k = 21;
    }
    if (r->traits & WINDOW)
        c.window = rig_tensor(rig, type_of(r, 0), PH_SHAPE(is_inverse(r->kind) ? k : ph_min(m, n)));
    int64_t x_parts = r->kind == RFFT || r->traits & REAL_X ? 1 : 2;
    int64_t y_parts = r->kind == IRFFT || result != PH_FFT_VALUES ? 1 : 2;
    ph_array *x = side(rig, type_of(r, HALF_X), PH_SHAPE(outer, inner, m, x_parts),
                       r->traits & ACROSS_X, r->traits & PLANAR);
    if (r->traits & FRAMES)
        x->strides[1] = (m / 3 | 1) * x_parts;
    c.x = x;
    c.y = side(rig, type_of(r, HALF_Y), PH_SHAPE(outer, inner, k, y_parts), r->traits & ACROSS_Y,
               r->traits & PLANAR);
    return c;
}

static bool has_double(const kernel_rig *rig)
{
    return ph_cl_limits_of(&rig->planning)->has_double;
}

static void check_rows(const ph_cl_limits *limits, const row *rows, size_t count)
{
    kernel_rig rig;
    rig_open_opencl(&rig, limits);
    for (const row *r = rows; r < rows + count; r++) {
        for (int trims = 0; trims < 2 && (has_double(&rig) || !(r->traits & DOUBLE)); trims++) {
            fft_case c = case_of(&rig, r, trims);
            run_fft_case(&rig, &c);
            if (r->route)
                assert_string_equal(rig.kernel_name + strlen("fft: "), r->route);
        }
    }
    rig_close(&rig);
}

static void one_pass_on_a_gpu(void **state)
{
    (void)state;
    static const row rows[] = {
        {RFFT, 400, FRAMES | WINDOW | POWER | BANK | ACROSS_Y, "real, 200"},
        {IRFFT, 512, WINDOW | ACROSS_X, "real, 256"},
        {FORWARD, 4096, 0, "4096"},
        {INVERSE, 143, ACROSS_X | ACROSS_Y | PLANAR, "143"},
        {FORWARD, 168, REAL_X | HALF_X | HALF_Y | MAGNITUDE, "real, 84"},
        {IRFFT, 135, HALF_X | HALF_Y | BRAIN, "135"},
        {FORWARD, 12, DOUBLE, "12"},
        {RFFT, 14, ACROSS_X, "real, 7"},
        {FORWARD, 1, 0, "1"},
        {RFFT, 37, WINDOW, "Bluestein, 80"},
        {INVERSE, 46, REAL_X, "real, Bluestein, 48"},
    };
    check_rows(&gpu_limits, rows, PH_COUNT(rows));
}

static void one_pass_in_lanes(void **state)
{
    (void)state;
    static const row rows[] = {
        {FORWARD, 120, REAL_X | FRAMES | WINDOW | MAGNITUDE | BANK, NULL},
        {IRFFT, 38, DOUBLE | WINDOW, NULL},
        {RFFT, 2, 0, NULL},
        {FORWARD, 1009, ACROSS_Y, NULL},
    };
    check_rows(&lane_limits, rows, PH_COUNT(rows));
}

static void several_passes_of_a_power_of_two(void **state)
{
    (void)state;
    static const row rows[] = {
        {RFFT, 1024, WINDOW, "real, 32 x 16"},
        {INVERSE, 8192, ACROSS_X | ACROSS_Y, "32 x 16 x 16"},
    };
    check_rows(&tiny_limits, rows, PH_COUNT(rows));
}

static const row general_rows[] = {
    {FORWARD, 286, 0, NULL},
    {INVERSE, 315, WINDOW | ACROSS_X | ACROSS_Y | PLANAR, NULL},
    {RFFT, 600, FRAMES | WINDOW | POWER | BANK | ACROSS_Y, NULL},
    {FORWARD, 630, REAL_X, NULL},
    {RFFT, 273, MAGNITUDE, NULL},
    {IRFFT, 560, WINDOW, NULL},
    {IRFFT, 275, ACROSS_X, NULL},
    {FORWARD, 131, POWER | BANK, NULL},
    {RFFT, 262, 0, NULL},
    {RFFT, 268, ACROSS_X, NULL},
    {IRFFT, 274, 0, NULL},
    {IRFFT, 139, 0, NULL},
};

static void several_passes_of_any_length(void **state)
{
    (void)state;
    check_rows(&tiny_limits, general_rows, PH_COUNT(general_rows));
    check_rows(&tiny_lane_limits, general_rows, PH_COUNT(general_rows));
}

static void a_new_length_of_input_compiles_nothing(void **state)
{
    (void)state;
    start_spying();
    kernel_rig rig;
    rig_open_opencl(&rig, &tiny_limits);
    for (int64_t n = 600; n < 608; n++) {
        fft_case c = case_of(&rig, &(row){n / 2 % 2 ? RFFT : IRFFT, (int)n, 0, NULL}, n % 3);
        run_fft_case(&rig, &c);
    }
    assert_int_equal(spy.compilations + spy.binaries, 1);
    rig_close(&rig);

    rig_open_opencl(&rig, &gpu_limits);
    for (int trims = 0; trims < 2; trims++) {
        fft_case c = case_of(&rig, &(row){IRFFT, 512, WINDOW | ACROSS_X, NULL}, trims);
        run_fft_case(&rig, &c);
    }
    assert_int_equal(spy.compilations + spy.binaries, 2);
    rig_close(&rig);
}

/* A bad value in one signal must not reach the others, though they share a work-group. */
static void a_nan_stays_in_its_transform(void **state)
{
    (void)state;
    kernel_rig rig;
    rig_open_opencl(&rig, &gpu_limits);
    fft_case c = case_of(&rig, &(row){RFFT, 37, WINDOW, NULL}, false);
    view_set(c.x, ph_array_dim(c.x, -2) + 5, NAN);
    const ph_array *operands[] = {c.x, c.window, c.bank, c.y};
    assert_ok(rig_run(&rig, make_step(PH_FFT, &c.params, sizeof c.params, operands, 4)));
    for (int64_t i = 0, each = 2 * ph_array_dim(c.y, -2); i < ph_array_count(c.y); i++) {
        if (i % each == 1)
            assert_true(view_get(c.y, i) == 0);
        else
            assert_int_equal(isnan(view_get(c.y, i)) != 0, i / each == 1);
    }
    rig_close(&rig);
}

static void what_is_never_read_may_be_anything(void **state)
{
    (void)state;
    kernel_rig rig;
    rig_open_opencl(&rig, &gpu_limits);
    fft_case c = case_of(&rig, &(row){IRFFT, 512, WINDOW | ACROSS_X, NULL}, false);
    static const int64_t ignored[] = {1, 2 * 256 + 1, 2 * 257, 2 * 258 + 1};
    for (size_t i = 0; i < PH_COUNT(ignored); i++)
        view_set(c.x, ignored[i], NAN);
    const ph_array *operands[] = {c.x, c.window, c.bank, c.y};
    assert_ok(rig_run(&rig, make_step(PH_FFT, &c.params, sizeof c.params, operands, 4)));
    for (int64_t i = 0; i < ph_array_count(c.y); i++)
        assert_true(isfinite(view_get(c.y, i)));
    rig_close(&rig);
}

static void random_cases(void **state)
{
    (void)state;
    if (!getenv("PHASOR_TEST_WIDELY"))
        skip();
    static const int64_t lengths[] = {
        2,   3,   5,   6,   9,   10,  15,  16,   17,   30,   34,   49,   64,   97,   106,   128,
        131, 200, 262, 400, 441, 512, 960, 1024, 1331, 2048, 2197, 3000, 4099, 8192, 16000, 65537};
    const ph_cl_limits *const limits[] = {NULL, &gpu_limits, &tiny_limits, &tiny_lane_limits};
    for (size_t l = 0; l < PH_COUNT(limits); l++) {
        kernel_rig rig;
        rig_open_opencl(&rig, limits[l]);
        rig.random = 1 + l;
        for (size_t i = 0; i < PH_COUNT(lengths); i++) {
            bool is_double = l < 2 && has_double(&rig) && random_below(&rig, 4) == 0;
            fft_case c =
                random_fft_case(&rig, is_double ? PHASOR_FLOAT64 : PHASOR_FLOAT32, lengths[i]);
            run_fft_case(&rig, &c);
        }
        rig_close(&rig);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_pass_on_a_gpu),
        cmocka_unit_test(one_pass_in_lanes),
        cmocka_unit_test(several_passes_of_a_power_of_two),
        cmocka_unit_test(several_passes_of_any_length),
        cmocka_unit_test(a_new_length_of_input_compiles_nothing),
        cmocka_unit_test(a_nan_stays_in_its_transform),
        cmocka_unit_test(what_is_never_read_may_be_anything),
        cmocka_unit_test(random_cases),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
