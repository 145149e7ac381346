#ifndef PH_BASE_CLOCK_H
#define PH_BASE_CLOCK_H

#include <time.h>

/* Seconds since an arbitrary moment. Linux answers without a system call. */
static inline double ph_now(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
