/* Arithmetic on transform lengths. */
#ifndef PH_FFT_LENGTHS_H
#define PH_FFT_LENGTHS_H

#include "base/util.h"

/* 1 for 1. */
int64_t ph_largest_prime_factor(int64_t n);
/* Of an odd prime below 2^31. */
int64_t ph_primitive_root(int64_t prime);
/* The least product of 2, 3 and 5 that is at least n, for n up to 2^60. */
int64_t ph_next_smooth(int64_t n);

#endif
