/* What every unit test needs. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <phasor/phasor.h>

#include "base/cpu.h"

/* Fails with the status's message. */
#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
/* Expects a failure with this code and with `fragment` in its message, and frees it. */
#define assert_fails(call, code, fragment) check_fails(call, code, fragment, __FILE__, __LINE__)

void check_ok(phasor_status *status, const char *file, int line);
void check_fails(phasor_status *status, phasor_code code, const char *fragment, const char *file,
                 int line);

/* Repeats the statement that follows for each instruction set of this machine. */
#define FOR_EACH_ISA(isa)                                                                          \
    for (ph_isa isa = 0; (isa) < PH_ISA_COUNT; (isa)++)                                            \
        if (ph_isa_available(isa))

/* Scalar, where the build has it. */
static inline ph_isa plainest_isa(void)
{
    return ph_isa_available(PH_ISA_SCALAR) ? PH_ISA_SCALAR : PH_ISA_SIMD128;
}

/* Steps that need denormal floats are never given to such a set. */
static inline bool always_flushes(ph_isa isa)
{
    return ph_processor_for_denormals((ph_processor){.isa = isa}).isa != isa;
}

/* Whether a float this small, or a part of it, may be flushed. */
static inline bool is_tiny(double x)
{
    return x != 0 && fabs(x) < 0x1p-100;
}

/* With compensation, since a long double may be no better than a double. */
static inline void add_exactly(long double *sum, long double *excess, long double term)
{
    const long double before = *sum;
    term -= *excess;
    *sum += term;
    *excess = isfinite(*sum) ? *sum - before - term : 0;
}

/* What a reference's own sum may be off by, where a long double is a mere double. */
static inline double reference_error(int64_t terms)
{
    return LDBL_MANT_DIG > DBL_MANT_DIG ? 0 : (4 + sqrt((double)terms)) * DBL_EPSILON;
}

/* Memory that ends at an inaccessible page, so that any access past it faults. */
void *guarded_alloc(size_t size);
void guarded_free(void *memory, size_t size);

/* The same numbers on every machine. */
uint64_t random_bits(uint64_t *state);
/* In [-1, 1). */
double random_signed(uint64_t *state);

#endif
