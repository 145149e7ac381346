/* Reading the options that choose a provider. */
#include "session/device.h"

#include <stdlib.h>
#include <string.h>

ph_device *ph_open_device(ph_region *region, const phasor_options *options)
{
    static const char prefix[] = "opencl:";
    const char *name = options->provider       ? options->provider
                       : options->opencl_queue ? "opencl"
                                               : "cpu";
    if (options->opencl_queue && strcmp(name, "opencl") != 0)
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT,
                  "an OpenCL queue chooses the device, so the provider cannot be '%s'", name);
    if (strcmp(name, "cpu") == 0)
        return NULL;
    if (strcmp(name, "opencl") == 0)
        return ph_open_opencl(region, 0, options);
    const char *number = strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : "";
    if (!*number || number[strspn(number, "0123456789")])
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT,
                  "there is no provider '%s'; there are cpu, opencl and opencl:N", name);
    return ph_open_opencl(region, strtoul(number, NULL, 10), options);
}
