/* PH_GEMM: picks the kernel for the element type. */
#include "providers/cpu/cpu.h"
#include "providers/cpu/gemm/product.h"

/* A kernel that needs other strides copies one block at a time, which stays in the cache. */
static bool takes_any_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                           const ph_array *view)
{
    (void)planning, (void)step, (void)operand, (void)view;
    return true;
}

static ph_kernel prepare_gemm(ph_planning *planning, const ph_bound_step *step)
{
    phasor_type type = ph_bound_input(step, PH_A)->type;
    if (ph_type_in(type, PH_REALS))
        return ph_prepare_real_product(planning, step);
    if (PH_HAS_QUANTISATION && ph_type_in(type, PH_BYTES))
        return ph_prepare_byte_product(planning, step);
    return ph_prepare_integer_product(planning, step);
}

const ph_kernel_family ph_cpu_gemm = {PH_GEMM, takes_any_view, prepare_gemm};
