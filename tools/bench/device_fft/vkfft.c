#include "library.h"

#define VKFFT_BACKEND 3
#include <vkFFT.h>

typedef struct vkfft_plan {
    VkFFTApplication application;
    uint64_t in_bytes, out_bytes;
} vkfft_plan;

static void *plan_with(task *t, bool uses_tables)
{
    vkfft_plan *made = calloc(1, sizeof *made);
    require_success(made ? 0 : CL_OUT_OF_HOST_MEMORY, "calloc");
    made->in_bytes = input_bytes(t);
    made->out_bytes = output_bytes(t);
    VkFFTConfiguration configuration = {.FFTdim = 1,
                                        .size = {t->length},
                                        .numberBatches = t->batch,
                                        .performR2C = t->is_real,
                                        .makeForwardPlanOnly = 1,
                                        .useLUT = uses_tables,
                                        .platform = &t->device->platform,
                                        .device = &t->device->id,
                                        .context = &t->device->context,
                                        .isInputFormatted = 1,
                                        .inputBuffer = &t->in,
                                        .inputBufferSize = &made->in_bytes,
                                        .inputBufferStride = {t->length},
                                        .buffer = &t->out,
                                        .bufferSize = &made->out_bytes,
                                        .bufferStride = {bins_of(t)}};
    if (initializeVkFFT(&made->application, configuration) == VKFFT_SUCCESS)
        return made;
    free(made);
    return NULL;
}

static void *plan(task *t)
{
    return plan_with(t, false);
}

static void *plan_with_tables(task *t)
{
    return plan_with(t, true);
}

static void enqueue(void *made, task *t)
{
    VkFFTLaunchParams launch = {.commandQueue = &t->device->queue};
    CHECK(VkFFTAppend(&((vkfft_plan *)made)->application, -1, &launch));
}

static void release(void *made)
{
    deleteVkFFT(&((vkfft_plan *)made)->application);
    free(made);
}

/* Its default computes sines as it goes, which suits some devices and not others. */
const device_library with_vkfft = {"VkFFT", plan, enqueue, release};
const device_library with_vkfft_tables = {"VkFFT", plan_with_tables, enqueue, release};
