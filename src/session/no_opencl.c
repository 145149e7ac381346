/* <phasor/opencl.h> in a build without OpenCL, where no model has a device. */
#include <phasor/opencl.h>

#include "session/device.h"

static phasor_status *absence(void)
{
    return ph_error(PHASOR_DEVICE_ERROR,
                    "there is no OpenCL device: Phasor was built without OpenCL");
}

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

ph_device *ph_open_opencl(ph_region *region, size_t index, const phasor_options *options)
{
    ph_throw(region->trap, absence());
}

phasor_status *ph_open_queue(phasor_session *session)
{
    return absence();
}

void ph_trim_queue(phasor_session *session)
{
}

void ph_close_queue(phasor_session *session)
{
}

phasor_status *ph_shield_device_inputs(phasor_session *session)
{
    return absence();
}

phasor_status *phasor_opencl_get_device(size_t index, const phasor_opencl_device **device)
{
    if (device)
        *device = NULL;
    return absence();
}

phasor_status *phasor_opencl_set_queue(phasor_session *session, struct _cl_command_queue *queue)
{
    return absence();
}

phasor_status *phasor_opencl_set_input(phasor_session *session, const char *name,
                                       const phasor_tensor *tensor, struct _cl_mem *buffer,
                                       size_t offset)
{
    return absence();
}

phasor_status *phasor_opencl_set_output_buffer(phasor_session *session, const char *name,
                                               struct _cl_mem *buffer, size_t offset,
                                               size_t capacity)
{
    return absence();
}
/* NOLINTEND(misc-unused-parameters) */
