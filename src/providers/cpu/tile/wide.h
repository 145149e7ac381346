/* Runs of any type as int64 or double, so that one loop serves all the rarer types. They convert
 * as ph_load_int and its kin do. Strides count bytes. */
#ifndef PH_PROVIDERS_CPU_TILE_WIDE_H
#define PH_PROVIDERS_CPU_TILE_WIDE_H

#include "base/util.h"
#include "graph/type.h"

/* A length of run that suits the stack. */
enum { PH_WIDE_RUN = 128 };

/* Of integers or bools. */
void ph_load_ints(phasor_type type, const char *from, int64_t stride, int64_t n, int64_t *values);
void ph_load_doubles(phasor_type type, const char *from, int64_t stride, int64_t n, double *values);
void ph_store_ints(phasor_type type, char *to, int64_t stride, int64_t n, const int64_t *values);
void ph_store_doubles(phasor_type type, char *to, int64_t stride, int64_t n, const double *values);

/* XOR with this makes widened integers of the type compare as int64. */
static inline int64_t ph_order_bias(phasor_type type)
{
    return type == PHASOR_UINT64 ? INT64_MIN : 0;
}

static inline int64_t ph_wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t ph_wrapping_mul(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

#endif
