/* Recognising a matrix as a windowed Fourier basis. */
#ifndef PH_PLAN_REWRITE_BASIS_H
#define PH_PLAN_REWRITE_BASIS_H

#include "kernel/provider.h"

/* Row (part, bin) holds gain * window[j] * f(2 pi (first + bin) j / length), to float rounding. For
 * a real part f is cos, and for an imaginary one -sin. */
typedef struct ph_basis {
    ph_hash id;
    int64_t length, first, bins, taps;
    int parts;              /* 1 or 2, and two are one of each kind */
    bool is_interleaved;    /* the parts alternate by row, rather than filling a half each */
    bool is_imaginary;      /* the first part is */
    bool is_pseudo_inverse; /* see ph_parity_share */
    const double *window;   /* [taps] */
    const double *gains;    /* [parts, bins] */
} ph_basis;

/* The pseudo-inverse of a one-sided basis with fewer taps than its length is that basis, but each
 * f has lost this share of its sum over the even taps, or over the odd ones, as j is. */
static inline double ph_parity_share(const ph_basis *basis)
{
    return 2 / (double)(basis->length + basis->taps);
}

/* For a constant [rows, taps]; NULL if any weight disagrees. With `like`, only the imaginary part
 * that goes with that lone real one is looked for. The model keeps the answer. */
const ph_basis *ph_find_basis(ph_planning *planning, const ph_array *matrix, const ph_basis *like);

#endif
