/* Roots of unity, from angles that are reduced in integers and evaluated in long double. */
#ifndef PH_FFT_ROOTS_H
#define PH_FFT_ROOTS_H

#include "base/region.h"

typedef struct ph_complex {
    double re, im;
} ph_complex;

/* Two short tables, whose products cover the first octant. */
typedef struct ph_roots {
    int64_t order;
    int shift;
    const long double *coarse, *fine;
} ph_roots;

ph_roots ph_roots_create(ph_region *region, int64_t order);
/* exp(-2 pi i k / order), for |k| < order. */
ph_complex ph_root(const ph_roots *roots, int64_t k);

#endif
