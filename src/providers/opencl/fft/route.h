/* Which passes compute a complex transform. */
#ifndef PH_OPENCL_FFT_ROUTE_H
#define PH_OPENCL_FFT_ROUTE_H

#include "providers/opencl/fft/shape.h"

enum { PH_CL_FFT_MAX_PASSES = 32 };

typedef struct ph_cl_fft_route {
    int64_t points;
    int64_t total;   /* `points`, or else the length of Bluestein's convolution */
    bool is_general; /* in the kernel that takes any length */
    int count;       /* of passes for `total`, which Bluestein goes through twice; 0 if none fit */
    int lengths[PH_CL_FFT_MAX_PASSES];
} ph_cl_fft_route;

ph_cl_fft_route ph_cl_fft_find_route(ph_cl_fft_reach reach, int64_t points);

static inline bool ph_cl_fft_is_chirped(const ph_cl_fft_route *route)
{
    return route->total != route->points;
}

#endif
