/* The tables that kernels read. All are computed on the host, from exact roots. */
#ifndef PH_OPENCL_FFT_TABLES_H
#define PH_OPENCL_FFT_TABLES_H

#include "providers/opencl/fft/route.h"

/* For the stages of a line: the twiddle of input k of butterfly j is at k * span + j % span. */
const ph_cl_table *ph_cl_fft_twiddles(ph_planning *planning, phasor_type type, int length,
                                      const ph_cl_fft_stages *stages);
/* The roots between passes and of a real transform, and Bluestein's chirp and filter. It takes the
 * lengths from `arguments`, and notes there where each part starts. */
const ph_cl_table *ph_cl_fft_roots(ph_planning *planning, phasor_type type, bool is_whole,
                                   ph_cl_fft_arguments *arguments);
/* The bands of a [bins, k] matrix; see `band` in common.cl. */
const ph_cl_table *ph_cl_fft_bank(ph_planning *planning, const ph_array *matrix);

#endif
