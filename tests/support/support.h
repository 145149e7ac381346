/* What every unit test needs. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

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

/* Memory that ends at an inaccessible page, so that any access past it faults. */
void *guarded_alloc(size_t size);
void guarded_free(void *memory, size_t size);

/* The same numbers on every machine. */
uint64_t random_bits(uint64_t *state);
/* In [-1, 1). */
double random_signed(uint64_t *state);

#endif
