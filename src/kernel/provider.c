#include "kernel/provider.h"

#include "base/subset.h"

static bool has_loop(ph_map_op op)
{
    if (op >= PH_MAP_SIN && op <= PH_MAP_ERF && op != PH_MAP_TANH)
        return PH_HAS_TRIGONOMETRY;
    return op != PH_MAP_QUANTIZE || PH_HAS_QUANTISATION;
}

/* Throws if the step needs what a build for certain models has left out of a family. */
static void check_subset(const ph_planning *planning, const ph_bound_step *step)
{
    const unsigned layers = 1 << PH_GEMM | 1 << PH_RECURRENT | 1 << PH_CONV |
                            1 << PH_CONV_TRANSPOSE | 1 << PH_POOL | 1 << PH_REFINE | 1 << PH_FFT;
    if (!PH_HAS_DOUBLES && layers >> step->primitive & 1 &&
        ph_bound_input(step, 0)->type == PHASOR_FLOAT64)
        ph_throwf(planning->trap, PHASOR_UNSUPPORTED, "it takes float64" PH_NOT_IN_SUBSET);
    const ph_instruction *code = step->params;
    for (size_t i = 0; step->primitive == PH_MAP && i < step->params_size / sizeof *code; i++)
        if (!has_loop(code[i].op))
            ph_throwf(planning->trap, PHASOR_UNSUPPORTED, "it has no kernel" PH_NOT_IN_SUBSET);
}

static const ph_kernel_family *family_of(const ph_planning *planning, const ph_bound_step *step)
{
    for (const ph_kernel_family *const *family = planning->provider->families; *family; family++)
        if ((*family)->primitive == step->primitive)
            return *family;
    ph_throwf(planning->trap, PHASOR_UNSUPPORTED,
              "the %s provider has no kernel for primitive %d" PH_NOT_IN_SUBSET,
              planning->provider->name, step->primitive);
}

bool ph_takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                   const ph_array *view)
{
    if (ph_array_is_dense(view))
        return true;
    const ph_kernel_family *family = family_of(planning, step);
    return family->takes_view && family->takes_view(planning, step, operand, view);
}

ph_kernel ph_prepare(ph_planning *planning, const ph_bound_step *step)
{
    check_subset(planning, step);
    return family_of(planning, step)->prepare(planning, step);
}

const void *ph_shared(ph_planning *planning, ph_hash key, ph_build_fn *build, void *argument)
{
    return ph_store_hold(planning->store, planning->stop, planning->holdings, key,
                         planning->store->heap, build, argument);
}

const void *ph_shared_table(ph_planning *planning, ph_hash key, ph_build_fn *build, void *argument)
{
    return ph_store_hold(planning->store, planning->stop, planning->holdings, key,
                         planning->store->table_heap, build, argument);
}

ph_planning ph_passing(const ph_planning *planning)
{
    ph_planning passing = *planning;
    passing.plan = passing.work = planning->passing;
    passing.holdings = planning->passing_holdings;
    return passing;
}
