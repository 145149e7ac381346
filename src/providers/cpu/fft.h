/* What the kernels that call the FFT engine share. */
#ifndef PH_PROVIDERS_CPU_FFT_H
#define PH_PROVIDERS_CPU_FFT_H

#include "fft/engine.h"
#include "kernel/provider.h"

typedef struct ph_named_tables {
    const ph_fft_tables *tables;
    const char *name;
} ph_named_tables;

/* From the model's store. This simplifies the problem, as ph_fft_choose does. */
const ph_named_tables *ph_shared_fft_tables(ph_planning *planning, ph_fft_problem *problem);
/* Of a view [..., elements, 1 or 2]. */
ph_fft_side ph_fft_side_of(const ph_array *view);

#endif
