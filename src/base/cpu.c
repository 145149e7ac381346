#include "config.h"

#include "base/cpu.h"

#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

const char *ph_isa_name(ph_isa isa)
{
    static const char *const names[PH_ISA_COUNT] = {"scalar", "sse2", "avx2", "avx512", "neon"};
    return names[isa];
}

/* The compiler's runtime reads CPUID and XCR0 once, as the library loads. That matters, because a
 * hypervisor takes tens of microseconds over each CPUID. Every processor with AVX2 has F16C. */
#define X86_HAS(feature) (__builtin_cpu_supports(feature) != 0)
#define X86_HAS_AVX2 (X86_HAS("avx2") && X86_HAS("fma"))

bool ph_isa_available(ph_isa isa)
{
    const bool available[PH_ISA_COUNT] = {
        [PH_ISA_SCALAR] = true,
#ifdef HAVE_SSE2
        [PH_ISA_SSE2] = X86_HAS("sse2"),
#endif
#ifdef HAVE_AVX2
        [PH_ISA_AVX2] = X86_HAS_AVX2,
#endif
#if defined(HAVE_AVX512) && defined(PH_EMULATED_AVX512)
        [PH_ISA_AVX512] = X86_HAS_AVX2,
#elif defined(HAVE_AVX512)
        [PH_ISA_AVX512] = X86_HAS_AVX2 && X86_HAS("avx512f") && X86_HAS("avx512dq") &&
                          X86_HAS("avx512bw") && X86_HAS("avx512vl"),
#endif
#ifdef HAVE_NEON
        [PH_ISA_NEON] = true,
#endif
    };
    return available[isa];
}

const char *phasor_isa_name(size_t index)
{
    for (ph_isa isa = 0; isa < PH_ISA_COUNT; isa++)
        if (ph_isa_available(isa) && index-- == 0)
            return ph_isa_name(isa);
    return NULL;
}

static phasor_status *refuse_isa(const char *name)
{
    char offered[64] = "";
    for (size_t i = 0, length = 0; phasor_isa_name(i); i++)
        length += (size_t)snprintf(offered + length, sizeof offered - length, "%s%s", i ? ", " : "",
                                   phasor_isa_name(i));
    return ph_error(PHASOR_UNSUPPORTED,
                    "the instruction set '%s' is not available; this machine and build offer %s",
                    name, offered);
}

phasor_status *ph_isa_choose(const char *name, ph_isa *isa)
{
    for (int best = PH_ISA_COUNT - 1; best >= 0; best--) {
        *isa = (ph_isa)best;
        if (ph_isa_available(*isa) && (!name || strcmp(name, ph_isa_name(*isa)) == 0))
            return NULL;
    }
    return refuse_isa(name);
}

ph_float_mode ph_float_mode_get(void)
{
    ph_float_mode mode = 0;
#if defined(__x86_64__)
    mode = _mm_getcsr();
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
#endif
    return mode;
}

void ph_float_mode_set(ph_float_mode mode)
{
#if defined(__x86_64__)
    _mm_setcsr((unsigned)mode);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#else
    (void)mode;
#endif
}

ph_float_mode ph_float_mode_for_kernels(bool flush_denormals)
{
#if defined(__x86_64__)
    enum { DEFAULT = 0x1f80, FLUSH = 0x8040 }; /* traps masked; flush results and operands */
#else
    enum { DEFAULT = 0, FLUSH = 1 << 24 };
#endif
    return flush_denormals ? DEFAULT | FLUSH : DEFAULT;
}
