/* A PH_FFT step, in the terms of the kernels. */
#ifndef PH_OPENCL_FFT_PROBLEM_H
#define PH_OPENCL_FFT_PROBLEM_H

#include "providers/opencl/fft/route.h"

enum { PH_CL_FFT_SIGNAL, PH_CL_FFT_WINDOW, PH_CL_FFT_BANK };

typedef struct ph_cl_fft_problem {
    ph_cl_fft_recipe recipe;       /* as if one pass did it all, but for its length */
    ph_cl_fft_arguments arguments; /* those that all passes share */
    ph_cl_fft_route route;
    int64_t transforms;
    double scale;
} ph_cl_fft_problem;

ph_cl_fft_problem ph_cl_fft_problem_of(const ph_cl_limits *limits, const ph_bound_step *step);

#endif
