/* Linked with a test of the CPU's kernels, this runs that test's cases on the device instead, under
 * a GPU's limits and against the same references. The linker sends it the calls that it replaces.
 */
#include <stdlib.h>
#include <string.h>

#include "providers/cpu/cpu.h"
#include "tests/opencl/rig.h"

/* The other tests are about the CPU's own methods. */
static const char *const portable_tests[] = {"copies_between_any_strides",
                                             "transposes_keep_bits",
                                             "assembles_pieces",
                                             "pads_in_every_mode",
                                             "gathers",
                                             "reduces_any_axes",
                                             "nothing_reduces_to_the_identity",
                                             "scans_any_axis",
                                             "normalizes_rows_and_columns",
                                             "random_windows",
                                             "long_windows_and_many_tasks",
                                             "small_layers_of_every_kind",
                                             "layers_of_many_tasks",
                                             "nan_reaches_only_the_outputs_that_read_it",
                                             "small_products_of_any_layout",
                                             "products_of_several_blocks",
                                             "integers_wrap",
                                             "bytes_are_exact",
                                             "activations_keep_nan",
                                             "small_cells_with_every_option",
                                             "large_cells_in_several_tasks",
                                             "a_length_out_of_range_is_an_error"};

/* The cases have a rig each. This one outlives them, and keeps the context and the programs. */
static kernel_rig keeper;

__typeof__(rig_open) __real_rig_open, __wrap_rig_open;
__typeof__(rig_run) __real_rig_run, __wrap_rig_run;
__typeof__(ph_cl_compile) __real_ph_cl_compile, __wrap_ph_cl_compile;
__typeof__(ph_isa_available) __wrap_ph_isa_available;
__typeof__(_cmocka_run_group_tests) __real__cmocka_run_group_tests, __wrap__cmocka_run_group_tests;

void __wrap_rig_open(kernel_rig *rig, ph_isa isa, int threads)
{
    if (rig != &keeper && !keeper.planning.device)
        rig_open_opencl(&keeper, &gpu_limits);
    __real_rig_open(rig, isa, threads);
    if (rig != &keeper)
        rig_use_device(rig, ph_cl_device_of(&keeper.planning));
}

/* PHASOR_TEST_SMALL is for a simulator: it gets a sample of the small steps, and the CPU the rest.
 */
phasor_status *__wrap_rig_run(kernel_rig *rig, ph_bound_step step)
{
    enum { MOST_ELEMENTS = 12000, SAMPLING = 13 };
    static unsigned small_steps;
    int64_t elements = 0;
    for (int i = 0; i < step.input_count + step.output_count; i++)
        elements += step.operands[i] ? ph_array_count(step.operands[i]) : 0;
    const ph_provider *device = rig->planning.provider;
    if (getenv("PHASOR_TEST_SMALL") && (elements > MOST_ELEMENTS || small_steps++ % SAMPLING))
        rig->planning.provider = ph_cpu_provider();
    phasor_status *status = __real_rig_run(rig, step);
    rig->planning.provider = device;
    return status;
}

const ph_cl_function *__wrap_ph_cl_compile(ph_planning *planning, const ph_cl_source *source,
                                           const char *function_name)
{
    keeper.region.trap = keeper.planning.trap = planning->trap;
    return __real_ph_cl_compile(&keeper.planning, source, function_name);
}

bool __wrap_ph_isa_available(ph_isa isa)
{
    return isa == PH_ISA_SCALAR;
}

int __wrap__cmocka_run_group_tests(const char *group, const struct CMUnitTest *const tests,
                                   const size_t count, CMFixtureFunction set_up,
                                   CMFixtureFunction tear_down)
{
    struct CMUnitTest chosen[PH_COUNT(portable_tests)];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t p = 0; p < PH_COUNT(portable_tests); p++)
            if (strcmp(tests[i].name, portable_tests[p]) == 0)
                chosen[kept++] = tests[i];
    return kept ? __real__cmocka_run_group_tests(group, chosen, kept, set_up, tear_down) : 1;
}
