/* For loops that cannot be cut into tasks, and lie too deep to pass a status out. */
#ifndef PH_PROVIDERS_CPU_STOP_H
#define PH_PROVIDERS_CPU_STOP_H

#include "kernel/run.h"

/* Whether to leave the work unfinished. The kernel must then end with ph_check_stop. */
static inline bool ph_gives_up(const ph_stop *stop)
{
    phasor_status *status = ph_check_stop(stop);
    if (!status)
        return false;
    phasor_status_free(status);
    return true;
}

#endif
