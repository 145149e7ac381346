#include "tests/opencl/rig.h"

#include "providers/cpu/cpu.h"

const ph_cl_limits gpu_limits = {.local_bytes = 32 << 10, .group_size = 256, .has_double = true};

/* A provider in front of the device, whose kernels take operands in the host's memory. */
typedef struct bridge {
    ph_provider provider;
    ph_kernel_family families[PH_PRIMITIVE_COUNT];
    const ph_kernel_family *list[PH_PRIMITIVE_COUNT + 1];
    ph_cl_queue *queue;
} bridge;

static bool is_on_device(const ph_array *view)
{
    return view && view->buffer->bytes && !ph_array_is_constant(view);
}

static void release_buffers(void *argument)
{
    const device_step *step = argument;
    for (int i = 0; i < step->count; i++)
        if (step->buffers[i])
            assert_ok(PH_CL(ReleaseMemObject, step->buffers[i]));
}

static device_step *prepare_step(ph_planning *planning, const ph_bound_step *step)
{
    ph_region *region = planning->plan;
    size_t count = (size_t)step->input_count + (size_t)step->output_count;
    device_step *made = PH_NEW(region, device_step);
    *made = (device_step){.queue = ((const bridge *)planning->provider)->queue,
                          .input_count = step->input_count,
                          .count = (int)count,
                          .views = ph_region_copy(region, step->operands, count * sizeof(void *)),
                          .buffers = PH_NEW_ARRAY(region, cl_mem, count),
                          .addresses = PH_NEW_ARRAY(region, void *, count)};
    ph_region_defer(region, release_buffers, made);
    for (int i = 0; i < step->output_count; i++)
        ph_bound_output(step, i)->buffer->constant = false;
    ph_planning *real = ph_region_copy(region, planning, sizeof *planning);
    real->provider = ph_cpu_provider();
    if (!real->device->runs(real, step))
        ph_throwf(planning->trap, PHASOR_UNSUPPORTED, "the device does not take this step");
    made->kernel = real->device->prepare(real, step);
    for (size_t i = 0; i < count; i++) {
        const ph_array *view = step->operands[i];
        if (!is_on_device(view))
            continue;
        cl_int error;
        made->buffers[i] =
            ph_cl.CreateBuffer(ph_cl_device_of(real)->context,
                               made->input_count > (int)i ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE,
                               view->buffer->bytes, NULL, &error);
        ph_throw_if(planning->trap, ph_cl_status("clCreateBuffer", error));
        size_t offset = (size_t)view->offset * phasor_type_size(view->type);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        made->addresses[i] = (void *)ph_device_address(i + 1, offset);
    }
    return made;
}

phasor_status *device_step_upload(const device_step *step, int first, int end)
{
    for (int i = first; i < end; i++)
        if (step->buffers[i])
            PH_TRY(PH_CL(EnqueueWriteBuffer, step->queue->commands, step->buffers[i], CL_TRUE, 0,
                         step->views[i]->buffer->bytes, step->views[i]->buffer->data, 0, NULL,
                         NULL));
    return NULL;
}

phasor_status *device_step_download(const device_step *step, int first, int end)
{
    for (int i = first; i < end; i++)
        if (step->buffers[i])
            PH_TRY(PH_CL(EnqueueReadBuffer, step->queue->commands, step->buffers[i], CL_TRUE, 0,
                         step->views[i]->buffer->bytes, (void *)step->views[i]->buffer->data, 0,
                         NULL, NULL));
    return NULL;
}

phasor_status *device_step_run(const device_step *step, int times)
{
    ph_run run = {.queue = &step->queue->base};
    for (int i = 0; i < step->count; i++)
        PH_TRY(ph_cl_lend(step->queue, (size_t)i + 1, (ph_cl_loan){.buffer = step->buffers[i]}));
    for (int i = 0; i < times; i++)
        PH_TRY(step->kernel.run(step->kernel.state, step->addresses, &run));
    return ph_cl_finish(run.queue);
}

typedef struct preparation {
    ph_planning *planning;
    const ph_bound_step *step;
    device_step **prepared;
} preparation;

static void prepare_caught(void *argument)
{
    const preparation *work = argument;
    *work->prepared = prepare_step(work->planning, work->step);
}

phasor_status *device_step_prepare(kernel_rig *rig, const ph_bound_step *step,
                                   device_step **prepared)
{
    return ph_catch(&rig->trap, prepare_caught, &(preparation){&rig->planning, step, prepared});
}

static phasor_status *run_bridged(const void *state, void *const *operands, const ph_run *run)
{
    (void)operands;
    (void)run;
    const device_step *step = state;
    PH_TRY(device_step_upload(step, 0, step->count));
    PH_TRY(device_step_run(step, 1));
    return device_step_download(step, step->input_count, step->count);
}

static ph_kernel prepare_bridged(ph_planning *planning, const ph_bound_step *step)
{
    const device_step *prepared = prepare_step(planning, step);
    return (ph_kernel){.name = prepared->kernel.name, .run = run_bridged, .state = prepared};
}

static bool takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    return planning->device->takes_view(planning, step, operand, view);
}

static void free_queue(void *queue)
{
    ph_cl_queue_free(queue);
}

void require_device(void)
{
    const ph_cl_facts *facts;
    phasor_status *absence = ph_cl_find_device(0, &facts);
    if (absence) {
        print_message("%s\n", phasor_status_message(absence));
        phasor_status_free(absence);
        skip();
    }
}

void rig_open_opencl(kernel_rig *rig, const ph_cl_limits *caps)
{
    require_device();
    rig_open(rig, PH_ISA_SCALAR, 1);
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.cache_dir = "";
    rig_use_device(rig, ph_cl_open(&rig->region, 0, &options, caps));
}

void rig_use_device(kernel_rig *rig, ph_cl_device *device)
{
    bridge *made = PH_NEW(&rig->region, bridge);
    assert_ok(ph_cl_queue_create(device, &rig->heap, &made->queue));
    ph_region_defer(&rig->region, free_queue, made->queue);
    for (int i = 0; i < PH_PRIMITIVE_COUNT; i++) {
        made->families[i] = (ph_kernel_family){(ph_primitive)i, takes_view, prepare_bridged};
        made->list[i] = &made->families[i];
    }
    made->provider = (ph_provider){"opencl", made->list};
    rig->planning.provider = &made->provider;
    rig->planning.device = &device->base;
}
