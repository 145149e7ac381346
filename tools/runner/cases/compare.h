/* Whether an output is the expected one. */
#ifndef RUNNER_CASES_COMPARE_H
#define RUNNER_CASES_COMPARE_H

#include "support/tensor.h"

/* A finite float passes if |got - want| <= atol + rtol * |want| + peak_tol * max|want|. */
typedef struct tolerance {
    double rtol, atol, peak_tol;
} tolerance;

/* The failure names the worst element. */
bool compare_values(const value *got, const value *want, tolerance allowed);

#endif
