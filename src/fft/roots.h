/* Roots of unity, from angles that are reduced in integers and evaluated in long double. */
#ifndef PH_FFT_ROOTS_H
#define PH_FFT_ROOTS_H

#include "base/region.h"

/* WebAssembly's long double is a slow and large library. */
#ifdef __wasm__
typedef double ph_precise;
#else
typedef long double ph_precise;
#endif

typedef struct ph_complex {
    double re, im;
} ph_complex;

/* Two short tables, whose products cover the first octant. */
typedef struct ph_roots {
    int64_t order;
    int shift;
    const ph_precise *coarse, *fine;
} ph_roots;

ph_roots ph_roots_create(ph_region *region, int64_t order);
/* exp(-2 pi i k / order), for |k| < order. */
ph_complex ph_root(const ph_roots *roots, int64_t k);

#endif
