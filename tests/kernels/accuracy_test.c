/* The vector functions against libm in long double, held to the bounds of
 * docs/reference/accuracy.md. An argument multiplies the number of samples, and has the worst
 * errors printed. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/angles.h"
#include "tests/support/views.h"

enum { SAMPLES = 12000 };

static long rounds = 1;

static long double sigmoid(long double x)
{
    return 1 / (1 + expl(-x));
}

/* musl's gives a number for some negative ones. */
static long double area_cosine(long double x)
{
    return x < 1 ? NAN : acoshl(x);
}

static long double softplus(long double x)
{
    return x > 0 ? x + log1pl(expl(-x)) : log1pl(expl(x));
}

#ifdef __MINGW32__
/* Its own are wrong at large angles. Those in double are good enough to judge floats. */
#define IN_DOUBLE(name)                                                                            \
    static long double name##_in_double(long double x)                                             \
    {                                                                                              \
        return ph_##name((double)x);                                                               \
    }
IN_DOUBLE(sin)
IN_DOUBLE(cos)
IN_DOUBLE(tan)
#define sinl sin_in_double
#define cosl cos_in_double
#define tanl tan_in_double
#endif

/* These two compute some functions of a long double in double. */
#if defined(__MINGW32__) || defined(__wasm__)
enum { JUDGES_DOUBLES = false };
#else
enum { JUDGES_DOUBLES = LDBL_MANT_DIG > DBL_MANT_DIG };
#endif

typedef struct function {
    const char *name;
    ph_map_op op;
    long double (*reference)(long double); /* NULL for pow */
    double bound;                          /* in ulp */
} function;

static const function functions[] = {
    {"exp", PH_MAP_EXP, expl, 1.5},
    {"expm1", PH_MAP_EXPM1, expm1l, 2.5},
    {"log", PH_MAP_LOG, logl, 1.5},
    {"log1p", PH_MAP_LOG1P, log1pl, 2},
    {"tanh", PH_MAP_TANH, tanhl, 3},
    {"sigmoid", PH_MAP_SIGMOID, sigmoid, 3},
    {"softplus", PH_MAP_SOFTPLUS, softplus, 3},
    {"erf", PH_MAP_ERF, erfl, 2},
    {"sin", PH_MAP_SIN, sinl, 3},
    {"cos", PH_MAP_COS, cosl, 3},
    {"atan", PH_MAP_ATAN, atanl, 2.5},
    {"pow", PH_MAP_POW, NULL, 3},
    {"tan", PH_MAP_TAN, tanl, 3},
    {"asin", PH_MAP_ASIN, asinl, 3},
    {"acos", PH_MAP_ACOS, acosl, 3},
    {"sinh", PH_MAP_SINH, sinhl, 3},
    {"cosh", PH_MAP_COSH, coshl, 3},
    {"asinh", PH_MAP_ASINH, asinhl, 3},
    {"acosh", PH_MAP_ACOSH, area_cosine, 3},
    {"atanh", PH_MAP_ATANH, atanhl, 3},
};

static const double specials[] = {
    0,
    -0.0,
    1,
    -1,
    2,
    -2,
    3,
    -3,
    0.5,
    INFINITY,
    -INFINITY,
    NAN,
    FLT_MAX,
    FLT_MIN,
    FLT_TRUE_MIN,
    -FLT_TRUE_MIN,
    DBL_MAX,
    DBL_MIN,
    DBL_TRUE_MIN,
    88.72,
    88.73,
    -103.9,
    -104,
    709.78,
    709.79,
    -745.1,
    -745.2,
    252.8982086181640625 /* the float nearest to an odd multiple of pi / 2 */};

static double sample(kernel_rig *rig, bool is_double)
{
    double unit = random_signed(&rig->random);
    switch (random_below(rig, 6)) {
    case 0:
        return ldexp(unit, is_double ? (int)random_below(rig, 2100) - 1075
                                     : (int)random_below(rig, 280) - 150);
    case 1:
        return ldexp(unit, (int)random_below(rig, 36) - 10);
    case 2:
        return 1 + ldexp(unit, -(int)random_below(rig, 20));
    case 3:
        return nearbyint(ldexp(unit, (int)random_below(rig, 24))) *
               (random_below(rig, 2) ? PH_PI / 2 : 1);
    case 4:
        return unit * (is_double ? 750 : 105);
    default:
        return unit * 5;
    }
}

static double error_in_ulp(double got, long double want, bool is_double)
{
    double rounded = is_double ? (double)want : (float)want;
    if (isnan(want) || isnan(got))
        return isnan(want) && isnan(got) ? 0 : INFINITY;
    if (isinf(rounded) || want == 0)
        return got == rounded && !signbit(got) == !signbit(rounded) ? 0 : INFINITY;
    int exponent = (int)ph_max(ilogbl(want), (is_double ? DBL_MIN_EXP : FLT_MIN_EXP) - 1);
    return (double)ldexpl(fabsl(got - want),
                          (is_double ? DBL_MANT_DIG : FLT_MANT_DIG) - 1 - exponent);
}

/* The worst error on one batch, over the instruction sets. */
static double measure(kernel_rig *rig, const function *f, phasor_type type)
{
    const int64_t count = PH_COUNT(specials);
    const bool is_double = type == PHASOR_FLOAT64;
    const ph_array *operands[3];
    long double *wanted = PH_NEW_ARRAY(&rig->region, long double, SAMPLES);
    for (int k = 0; k < 3; k++)
        operands[k] = rig_tensor(rig, type, PH_SHAPE(SAMPLES));
    for (int64_t i = 0; i < SAMPLES; i++) {
        view_set(operands[0], i, i < count * count ? specials[i % count] : sample(rig, is_double));
        view_set(operands[1], i, i < count * count ? specials[i / count] : sample(rig, is_double));
        double x = view_get(operands[0], i);
        wanted[i] = f->reference ? f->reference(x) : powl(x, view_get(operands[1], i));
    }
    double worst = 0;
    FOR_EACH_ISA (isa) {
        const ph_instruction instruction = {f->op, type, {0, 1}};
        rig->planning.processor.isa = isa;
        assert_ok(rig_run(rig, make_step(PH_MAP, &instruction, sizeof instruction, operands, 3)));
        for (int64_t i = 0; i < SAMPLES; i++) {
            if (always_flushes(isa) &&
                (is_tiny(view_get(operands[0], i)) || is_tiny(view_get(operands[1], i)) ||
                 is_tiny((double)wanted[i])))
                continue;
            double error = error_in_ulp(view_get(operands[2], i), wanted[i], is_double);
            if (error > f->bound)
                fail_msg("%s of %s %a (and %a) is %g ulp off on %s", f->name,
                         phasor_type_name(type), view_get(operands[0], i), view_get(operands[1], i),
                         error, ph_isa_name(isa));
            worst = fmax(worst, error);
        }
    }
    return worst;
}

static void check_type(phasor_type type)
{
    for (size_t i = 0; i < PH_COUNT(functions); i++) {
        double worst = 0;
        for (long round = 0; round < rounds; round++) {
            kernel_rig rig;
            rig_open(&rig, plainest_isa(), 1);
            rig.random = (uint64_t)round;
            worst = fmax(worst, measure(&rig, &functions[i], type));
            rig_close(&rig);
        }
        if (rounds > 1)
            print_message("%-8s %s %.2f\n", functions[i].name, phasor_type_name(type), worst);
    }
}

static void float_functions_keep_their_bounds(void **state)
{
    (void)state;
    check_type(PHASOR_FLOAT32);
}

static void double_functions_keep_their_bounds(void **state)
{
    (void)state;
    if (!JUDGES_DOUBLES)
        skip(); /* there is no better reference */
    check_type(PHASOR_FLOAT64);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(float_functions_keep_their_bounds),
        cmocka_unit_test(double_functions_keep_their_bounds),
    };
    if (argc > 1)
        rounds = ph_max(strtol(argv[1], NULL, 10), 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
