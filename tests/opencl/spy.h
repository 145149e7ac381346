/* Stands between the library and the OpenCL driver: counts calls and objects, and fails a call. */
#ifndef TESTS_OPENCL_SPY_H
#define TESTS_OPENCL_SPY_H

#include <stdatomic.h>

#include "providers/opencl/driver.h"

typedef struct spy_counts {
    atomic_long objects; /* references taken, less those given back */
    atomic_long calls;   /* that can fail */
    atomic_long compilations, binaries, work_items;
    long failing_call;         /* from 1; 0 for none */
    size_t kernel_group_limit; /* what every kernel claims, and is held to; 0 for the truth */
    bool breaks_source, refuses_binaries;
} spy_counts;

extern spy_counts spy;

/* Starts the counts at 0. Skips the test if there is no device. */
void start_spying(void);

#endif
