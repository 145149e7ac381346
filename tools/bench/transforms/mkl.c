#include <mkl_dfti.h>
#include <mkl_service.h>
#include <stdio.h>

#include "transform.h"

static bool says_intel = true;

/* MKL keeps its AVX2 and AVX-512 transforms for Intel's processors. It asks these functions for
 * the vendor, and the dynamic linker finds ours first. Versions differ in which they ask. */
#pragma GCC visibility push(default)
typedef int vendor_probe(void);

int mkl_serv_intel_cpu_true(void)
{
    return says_intel;
}

int mkl_dft_ipp_is_GenuineIntel(void)
{
    return says_intel;
}

vendor_probe *mkl_serv_get_cpu_true(void)
{
    return mkl_serv_intel_cpu_true;
}

vendor_probe *mkl_serv_get_cpu(void)
{
    return mkl_serv_intel_cpu_true;
}
#pragma GCC visibility pop

static void check(MKL_LONG status)
{
    if (status)
        give_up("MKL", DftiErrorMessage(status));
}

static const char *start(const library_options *options)
{
    static char text[512];
    says_intel = !options->stock_mkl || __builtin_cpu_is("intel");
    mkl_set_threading_layer(MKL_THREADING_SEQUENTIAL);
    if (options->isa)
        mkl_enable_instructions(MKL_ENABLE_AVX2);
    MKLVersion version;
    mkl_get_version(&version);
    snprintf(text, sizeof text, "%d.%d, for %s", version.MajorVersion, version.UpdateVersion,
             version.Processor);
    return text;
}

static void *plan(const transform *t)
{
    DFTI_DESCRIPTOR_HANDLE made = NULL;
    enum DFTI_CONFIG_VALUE precision = t->is_double ? DFTI_DOUBLE : DFTI_SINGLE;
    enum DFTI_CONFIG_VALUE domain = t->kind == PHASOR_FFT ? DFTI_COMPLEX : DFTI_REAL;
    MKL_LONG lengths[] = {t->height, t->length};
    check(t->height > 1 ? DftiCreateDescriptor(&made, precision, domain, 2, lengths)
                        : DftiCreateDescriptor(&made, precision, domain, 1, lengths[1]));
    check(DftiSetValue(made, DFTI_PLACEMENT, DFTI_NOT_INPLACE));
    check(DftiSetValue(made, DFTI_CONJUGATE_EVEN_STORAGE, DFTI_COMPLEX_COMPLEX));
    check(DftiSetValue(made, DFTI_NUMBER_OF_TRANSFORMS, (MKL_LONG)t->batch));
    check(DftiSetValue(made, DFTI_INPUT_DISTANCE, (MKL_LONG)input_distance(t)));
    check(DftiSetValue(made, DFTI_OUTPUT_DISTANCE, (MKL_LONG)output_distance(t)));
    check(DftiCommitDescriptor(made));
    return made;
}

static void run(void *plan, const transform *t)
{
    check(t->kind == PHASOR_IRFFT ? DftiComputeBackward(plan, t->in, t->out)
                                  : DftiComputeForward(plan, t->in, t->out));
}

static void release(void *plan, const transform *t)
{
    (void)t;
    DFTI_DESCRIPTOR_HANDLE made = plan;
    check(DftiFreeDescriptor(&made));
}

const library mkl_library = {"MKL", start, plan, run, release};
