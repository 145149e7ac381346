#include "base/system.h"

phasor_status *ph_io_error(const char *action, const char *path)
{
    char text[256];
    const char *reason = ph_last_failure(text, sizeof text);
    return path ? ph_error(PHASOR_IO_ERROR, "cannot %s '%s': %s", action, path, reason)
                : ph_error(PHASOR_IO_ERROR, "cannot %s the file: %s", action, reason);
}
