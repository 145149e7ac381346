/* Making statuses. The public header has the functions that read and free them. */
#ifndef PH_BASE_STATUS_H
#define PH_BASE_STATUS_H

#include <phasor/phasor.h>
#include <stdarg.h>

#include "base/util.h"

/* Never NULL. Control characters are escaped, since messages quote names from a model. */
phasor_status *ph_error(phasor_code code, const char *format, ...) PH_PRINTF(2, 3);
phasor_status *ph_verror(phasor_code code, const char *format, va_list arguments) PH_PRINTF(2, 0);

/* Consumes `status` and returns it as "prefix: message". NULL stays NULL. */
phasor_status *ph_error_prefix(phasor_status *status, const char *format, ...) PH_PRINTF(2, 3);

#define PH_TRY(call)                                                                               \
    do {                                                                                           \
        phasor_status *failure_ = (call);                                                          \
        if (failure_)                                                                              \
            return failure_;                                                                       \
    } while (0)

#endif
