/* PH_FFT steps, checked against their definition on whatever provider the rig has. */
#ifndef TESTS_FFT_CASE_H
#define TESTS_FFT_CASE_H

#include "tests/support/views.h"

typedef struct fft_case {
    ph_fft_params params;
    const ph_array *x, *window, *bank, *y;
} fft_case;

bool is_inverse(ph_fft_kind kind);
const ph_array *banded_matrix(kernel_rig *rig, phasor_type type, int64_t bins, int64_t bands);
/* Of length n, with any kind, layout and fused work. */
fft_case random_fft_case(kernel_rig *rig, phasor_type type, int64_t n);

/* Runs the step and checks every element: or, past a length of about 1400, an even sample. */
void run_fft_case(kernel_rig *rig, const fft_case *c);

#endif
