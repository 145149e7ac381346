/* From a recipe to its tables, and their description. */
#include "fft/plan/planner.h"

static void plan_tangles(const ph_fft_planner *planner, ph_fft_tables *tables)
{
    const ph_fft_recipe *recipe = &tables->recipe;
    int64_t count = recipe->length / 4 + PH_FFT_MAX_LANES;
    void *tangles = ph_fft_new_pairs(planner, count);
    void *cross_tangles = recipe->in_tiles ? NULL : ph_fft_new_pairs(planner, count);
    ph_roots roots = ph_roots_create(planner->work, recipe->length);
    for (int64_t k = 0; k < count; k++) {
        ph_complex root = ph_root(&roots, k < recipe->length ? k : 0);
        double re = (1 + root.im) / 2, im = (recipe->inverse ? root.re : -root.re) / 2;
        ph_fft_set_pair(planner, tangles, k, (ph_complex){re, cross_tangles ? re : im});
        if (cross_tangles)
            ph_fft_set_pair(planner, cross_tangles, k, (ph_complex){-im, im});
    }
    tables->tangles = tangles;
    tables->cross_tangles = cross_tangles;
}

typedef struct construction {
    ph_fft_planner planner;
    ph_fft_tables *tables;
} construction;

static void construct(void *argument)
{
    const ph_fft_planner *planner = &((construction *)argument)->planner;
    ph_fft_tables *tables = ((construction *)argument)->tables;
    const ph_fft_recipe *recipe = &tables->recipe;
    int64_t length = ph_fft_complex_length(recipe);
    if (recipe->packed && !recipe->in_tiles)
        tables->line = ph_fft_plan_real_cross(planner, length, recipe->inverse, recipe->scale);
    if (tables->line)
        return;
    if (recipe->packed)
        plan_tangles(planner, tables);
    if (recipe->in_tiles)
        tables->tile = ph_fft_plan_tile(planner, length, recipe->inverse);
    else
        tables->line = ph_fft_plan_line(planner, length, recipe->inverse, recipe->scale);
}

const ph_fft_tables *ph_fft_tables_create(ph_region *region, const ph_fft_recipe *recipe)
{
    if (recipe->length > PH_FFT_MAX_LENGTH)
        ph_throwf(region->trap, PHASOR_LIMIT_EXCEEDED,
                  "the transform length is %lld, but the most is %lld", (long long)recipe->length,
                  (long long)PH_FFT_MAX_LENGTH);
    ph_fft_tables *tables = PH_NEW(region, ph_fft_tables);
    tables->recipe = *recipe;
    tables->kernels = ph_fft_kernels_for((ph_isa)recipe->isa, recipe->is_double);
    ph_region work = {.heap = region->heap, .trap = region->trap};
    construction c = {{region, &work, (ph_isa)recipe->isa, recipe->is_double, tables->kernels},
                      tables};
    phasor_status *status = ph_catch(region->trap, construct, &c);
    ph_region_release(&work);
    ph_throw_if(region->trap, status);
    return tables;
}

static const char *describe_convolution(ph_region *region, ph_fft_method method, const char *inner)
{
    return ph_region_format(region, "%s (%s)", method == PH_METHOD_RADER ? "Rader" : "Bluestein",
                            inner);
}

static const char *describe_stages(ph_region *region, int64_t first, const ph_fft_stage *later,
                                   int count)
{
    const char *text = ph_region_format(region, "radix %d", (int)first);
    for (int s = 0; s < count; s++)
        text = ph_region_format(region, "%sx%d", text, (int)later[s].radix);
    return text;
}

static const char *describe_tile(ph_region *region, const ph_fft_tile_plan *plan)
{
    if (plan->inner)
        return describe_convolution(region, plan->method, describe_tile(region, plan->inner));
    if (!plan->stage_count)
        return "radix 1";
    return describe_stages(region, plan->stages->radix, plan->stages + 1, plan->stage_count - 1);
}

static const char *describe_line(ph_region *region, const ph_fft_line_plan *plan)
{
    if (plan->inner)
        return describe_convolution(region, plan->method, describe_line(region, plan->inner));
    const ph_fft_real_pass *pass = plan->reals ? plan->reals->passes : NULL;
    if (pass)
        return ph_region_format(
            region, "%s, %d across lanes",
            describe_stages(region, pass->radix, pass->stages, pass->stage_count),
            (int)(2 * plan->length / plan->reals->length));
    const char *columns = describe_tile(region, plan->columns);
    if (plan->method != PH_METHOD_MATRIX)
        return ph_region_format(region, "%s, %d across lanes", columns,
                                (int)(plan->length / plan->columns->length));
    return ph_region_format(region, "four-step (%s by %s)", columns,
                            describe_tile(region, plan->rows));
}

const char *ph_fft_describe(ph_region *region, const ph_fft_tables *tables)
{
    return ph_region_format(region, "%s, %s%s", tables->tile ? "batched" : "one at a time",
                            tables->tangles         ? "real as complex, "
                            : tables->recipe.packed ? "real, "
                                                    : "",
                            tables->tile ? describe_tile(region, tables->tile)
                                         : describe_line(region, tables->line));
}
