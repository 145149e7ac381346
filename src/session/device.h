/* The device of a model and its sessions, if the options ask for one. */
#ifndef PH_SESSION_DEVICE_H
#define PH_SESSION_DEVICE_H

#include "kernel/device.h"

/* NULL for the CPU alone. Throws to the region's trap, and is closed with the region. */
ph_device *ph_open_device(ph_region *region, const phasor_options *options);

/* The rest is in opencl.c, or in a build without OpenCL in no_opencl.c. */
ph_device *ph_open_opencl(ph_region *region, size_t index, const phasor_options *options);

/* These are for a session whose model has a device. */
phasor_status *ph_open_queue(phasor_session *session);
void ph_trim_queue(phasor_session *session);
void ph_close_queue(phasor_session *session);
/* After ph_ready_inputs: copies the inputs on the device that the run would overwrite. */
phasor_status *ph_shield_device_inputs(phasor_session *session);

#endif
