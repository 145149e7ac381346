#ifndef PH_BASE_FILE_H
#define PH_BASE_FILE_H

#include "base/status.h"

/* PHASOR_IO_ERROR, as "cannot <action> '<path>': <errno's text>". The path may be NULL. */
phasor_status *ph_io_error(const char *action, const char *path);

/* Writes beside `path` and then renames, so that a failure leaves the file as it was. */
phasor_status *ph_replace_file(const char *path, const void *bytes, size_t size);

#endif
