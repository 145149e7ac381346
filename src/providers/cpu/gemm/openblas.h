/* OpenBLAS, for the large products on which it is faster. docs/internals/kernels.md has the rule.
 */
#ifndef PH_PROVIDERS_CPU_GEMM_OPENBLAS_H
#define PH_PROVIDERS_CPU_GEMM_OPENBLAS_H

#include "providers/cpu/gemm/product.h"

/* Whether OpenBLAS takes this product of floats or doubles; if so, sets `kernel`. */
bool ph_prepare_openblas_product(ph_planning *planning, const ph_bound_step *step,
                                 ph_kernel *kernel);

#endif
