#include "kernel/provider.h"

static const ph_kernel_family *family_of(const ph_planning *planning, const ph_bound_step *step)
{
    for (const ph_kernel_family *const *family = planning->provider->families; *family; family++)
        if ((*family)->primitive == step->primitive)
            return *family;
    ph_throwf(planning->trap, PHASOR_UNSUPPORTED, "the %s provider has no kernel for primitive %d",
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
