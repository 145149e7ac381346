#include "providers/opencl/device.h"

#include <inttypes.h>
#include <string.h>

#include "providers/opencl/cache.h"
#include "providers/opencl/queue.h"

const ph_cl_limits *ph_cl_limits_of(const ph_planning *planning)
{
    return &ph_cl_device_of(planning)->limits;
}

/* ---- Steps ---- */

static const ph_cl_family *family_of(const ph_bound_step *step)
{
    static const ph_cl_family *const families[] = {
#define PH_CL_FAMILY(name) &ph_cl_##name,
#include "providers/opencl/families.def"
#undef PH_CL_FAMILY
        NULL};
    const ph_cl_family *const *family = families;
    while (*family && (*family)->primitive != step->primitive)
        family++;
    return *family;
}

/* Kernels count in int, with room for a last work-group that overhangs. */
static bool fits(const ph_cl_limits *limits, const ph_array *view)
{
    const int64_t most_elements = INT32_MAX - (1 << 16);
    int64_t bytes = ph_max((int64_t)view->buffer->bytes, (int64_t)ph_array_bytes(view));
    return bytes <= limits->buffer_bytes - 2 * PH_ALIGNMENT &&
           bytes / (int64_t)phasor_type_size(view->type) <= most_elements &&
           (limits->has_double || view->type != PHASOR_FLOAT64);
}

static bool runs(const ph_planning *planning, const ph_bound_step *step)
{
    for (int i = 0; i < step->input_count + step->output_count; i++)
        if (step->operands[i] && !fits(ph_cl_limits_of(planning), step->operands[i]))
            return false;
    const ph_cl_family *family = family_of(step);
    return family && (!family->runs || family->runs(planning, step));
}

static bool takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    const ph_cl_family *family = family_of(step);
    return ph_array_is_dense(view) || !family->takes_view ||
           family->takes_view(planning, step, operand, view);
}

/* Only the compiler can tell how many work-items a kernel's registers allow. If they are too few,
 * the step is prepared again, as for a device whose work-groups are that small. */
static ph_kernel prepare(ph_planning *planning, const ph_bound_step *step)
{
    ph_cl_device lesser = *ph_cl_device_of(planning);
    ph_planning attempt = *planning;
    attempt.device = &lesser.base;
    do {
        ph_kernel kernel = family_of(step)->prepare(&attempt, step);
        int64_t allowed = ph_cl_unmet_group_limit(&kernel);
        if (!allowed)
            return kernel;
        lesser.limits.group_size = allowed;
    } while (runs(&attempt, step));
    ph_throwf(planning->trap, PHASOR_DEVICE_ERROR,
              "'%s' gives this step's kernel work-groups of %" PRId64 ", which are too small",
              lesser.facts.name, lesser.limits.group_size);
}

/* ---- Opening ---- */

phasor_status *ph_cl_inspect_queue(cl_command_queue queue, cl_device_id *device,
                                   cl_context *context)
{
    cl_command_queue_properties properties = 0;
    PH_TRY(PH_CL(GetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                 NULL));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the OpenCL queue must run its commands in order");
    PH_TRY(PH_CL(GetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), device, NULL));
    return PH_CL(GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), context, NULL);
}

static phasor_status *join_host(ph_cl_device *device, cl_command_queue queue)
{
    cl_device_id id = NULL;
    cl_context context = NULL;
    PH_TRY(ph_cl_load_driver());
    PH_TRY(ph_cl_inspect_queue(queue, &id, &context));
    PH_TRY(ph_cl_describe(id, &device->facts));
    if (!device->facts.is_usable)
        return ph_error(PHASOR_DEVICE_ERROR, "'%s' lacks the full profile of OpenCL 1.2",
                        device->facts.name);
    PH_TRY(PH_CL(RetainContext, context));
    device->context = context;
    PH_TRY(PH_CL(RetainCommandQueue, queue));
    device->host_queue = queue;
    return NULL;
}

static phasor_status *make_context(ph_cl_device *device, size_t index)
{
    const ph_cl_facts *facts = NULL;
    PH_TRY(ph_cl_find_device(index, &facts));
    device->facts = *facts;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)facts->platform, 0};
    cl_int error;
    device->context = ph_cl.CreateContext(properties, 1, &facts->id, NULL, NULL, &error);
    return ph_cl_status("clCreateContext", error);
}

static int64_t capped(uint64_t limit, int64_t cap)
{
    return cap > 0 && (uint64_t)cap < limit ? cap : (int64_t)limit;
}

static ph_cl_limits limits_of(const phasor_opencl_device *listed, const ph_cl_limits *caps)
{
    const int64_t largest_page = (int64_t)1 << (PH_DEVICE_OFFSET_BITS - 4);
    ph_cl_limits limits = {
        .local_bytes = capped(listed->local_memory_bytes, caps ? caps->local_bytes : 0),
        .group_size = capped(listed->max_group_size, caps ? caps->group_size : 0),
        .buffer_bytes = capped(listed->max_buffer_bytes, caps ? caps->buffer_bytes : 0),
        .compute_units = (int64_t)listed->compute_units,
        .has_double = listed->has_float64 && (!caps || caps->has_double),
        .is_cpu = strcmp(listed->kind, "cpu") == 0 && (!caps || caps->is_cpu),
    };
    limits.buffer_bytes = ph_min(limits.buffer_bytes, largest_page) / PH_ALIGNMENT * PH_ALIGNMENT;
    return limits;
}

static void close_device(void *argument)
{
    const ph_cl_device *device = argument;
    if (device->host_queue)
        (void)ph_cl.ReleaseCommandQueue(device->host_queue);
    if (device->context)
        (void)ph_cl.ReleaseContext(device->context);
}

ph_cl_device *ph_cl_open(ph_region *region, size_t index, const phasor_options *options,
                         const ph_cl_limits *caps)
{
    ph_cl_device *device = PH_NEW(region, ph_cl_device);
    ph_region_defer(region, close_device, device);
    ph_throw_if(region->trap, options->opencl_queue ? join_host(device, options->opencl_queue)
                                                    : make_context(device, index));
    device->limits = limits_of(&device->facts.listed, caps);
    device->build_options = device->facts.rounds_exactly
                                ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                : "-cl-std=CL1.2 -w";
    device->cache_dir = ph_cl_choose_cache_dir(region, options->cache_dir);
    device->base = (ph_device){
        .name = "opencl",
        .page_bytes = (size_t)device->limits.buffer_bytes,
        .runs = runs,
        .takes_view = takes_view,
        .prepare = prepare,
        .prepare_transfer = ph_cl_prepare_transfer,
        .reserve_arena = ph_cl_reserve_arena,
        .finish = ph_cl_finish,
    };
    return device;
}
