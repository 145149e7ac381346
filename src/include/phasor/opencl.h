/* OpenCL devices, and tensors that stay on them.
 *
 * To run a model on a device, phasor_options.provider is all it takes. A host that uses OpenCL
 * itself sets phasor_options.opencl_queue instead, to an in-order queue. The model then lives on
 * that queue's device and in its context, and retains both.
 *
 * This header needs none of OpenCL's, and its functions exist in a build without OpenCL too. */
#ifndef PHASOR_OPENCL_H
#define PHASOR_OPENCL_H

#include <phasor/phasor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* cl_command_queue and cl_mem point to these. */
struct _cl_command_queue;
struct _cl_mem;

/* Later versions only add fields at the end. */
typedef struct phasor_opencl_device {
    const char *name, *platform, *driver_version;
    const char *kind; /* "gpu", "accelerator", "cpu" or "other" */
    uint64_t memory_bytes, max_buffer_bytes, local_memory_bytes;
    uint64_t compute_units, max_group_size;
    bool has_float64;
} phasor_opencl_device;

/* The device of the provider "opencl:N", where N is `index`. GPUs come first. Past the last device
 * this fails with PHASOR_DEVICE_ERROR, and says why if there is none. What it gives lives as long
 * as the process. */
PHASOR_API phasor_status *phasor_opencl_get_device(size_t index,
                                                   const phasor_opencl_device **device);

/* Has a session use another in-order queue of the model's device and context, and retain it.
 * Otherwise it uses phasor_options.opencl_queue or, without that, a queue of its own. A run starts
 * after all that is in its queue, and has ended when phasor_session_run returns. */
PHASOR_API phasor_status *phasor_opencl_set_queue(phasor_session *session,
                                                  struct _cl_command_queue *queue);

/* As phasor_session_set_input, with the elements `offset` bytes into a buffer of the model's
 * context. `tensor` gives the type and shape, and its data is not read. The buffer is not retained.
 * An input whose values decide a shape or a branch must stay in the host's memory. */
PHASOR_API phasor_status *phasor_opencl_set_input(phasor_session *session, const char *name,
                                                  const phasor_tensor *tensor,
                                                  struct _cl_mem *buffer, size_t offset);

/* As phasor_session_set_output_buffer, which also undoes it. phasor_session_get_output then gives
 * the type and shape, and NULL for the data. */
PHASOR_API phasor_status *phasor_opencl_set_output_buffer(phasor_session *session, const char *name,
                                                          struct _cl_mem *buffer, size_t offset,
                                                          size_t capacity);

#ifdef __cplusplus
}
#endif
#endif
