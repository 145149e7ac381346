/* Writes the source of a pass. */
#ifndef PH_OPENCL_FFT_SOURCE_H
#define PH_OPENCL_FFT_SOURCE_H

#include "providers/opencl/fft/shape.h"

/* The kernel "fft". Its parameters are in pass.cl. */
void ph_cl_fft_write_pass(ph_cl_source *source, const ph_cl_fft_recipe *recipe,
                          const ph_cl_fft_shape *shape);
/* The kernel "fft_bank", for transforms of several passes. */
void ph_cl_fft_write_bank(ph_cl_source *source, const ph_cl_fft_recipe *recipe);
/* The function dftRADIX(pairs *v): a forward transform in place, as straight-line code. */
void ph_cl_fft_write_butterfly(ph_cl_source *source, int radix, phasor_type type);

#endif
