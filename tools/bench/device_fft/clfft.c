#include "library.h"

#include <clFFT.h>
#include <stdlib.h>

static void *plan(task *t)
{
    clfftSetupData setup;
    CHECK(clfftInitSetupData(&setup));
    CHECK(clfftSetup(&setup));
    clfftPlanHandle handle;
    /* It has no lengths with a prime factor above 13. */
    if (clfftCreateDefaultPlan(&handle, t->device->context, CLFFT_1D, &t->length) != CLFFT_SUCCESS)
        return NULL;
    CHECK(clfftSetLayout(handle, t->is_real ? CLFFT_REAL : CLFFT_COMPLEX_INTERLEAVED,
                         t->is_real ? CLFFT_HERMITIAN_INTERLEAVED : CLFFT_COMPLEX_INTERLEAVED));
    CHECK(clfftSetResultLocation(handle, CLFFT_OUTOFPLACE));
    CHECK(clfftSetPlanBatchSize(handle, t->batch));
    CHECK(clfftSetPlanDistance(handle, t->length, bins_of(t)));
    CHECK(clfftBakePlan(handle, 1, &t->device->queue, NULL, NULL));
    clfftPlanHandle *kept = malloc(sizeof *kept);
    if (kept)
        *kept = handle;
    return kept;
}

static void enqueue(void *handle, task *t)
{
    CHECK(clfftEnqueueTransform(*(clfftPlanHandle *)handle, CLFFT_FORWARD, 1, &t->device->queue, 0,
                                NULL, NULL, &t->in, &t->out, NULL));
}

static void release(void *handle)
{
    CHECK(clfftDestroyPlan(handle));
    CHECK(clfftTeardown());
    free(handle);
}

const device_library with_clfft = {"clFFT", plan, enqueue, release};
