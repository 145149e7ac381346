#include "config.h"

#include "base/cpu.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <xmmintrin.h>
#elif (defined(__aarch64__) || defined(__arm__)) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "base/system.h"

static const char *const names[PH_ISA_COUNT][2] = {{"scalar"},
                                                   {"sse2"},
                                                   {"neon"},
                                                   {"simd128"},
                                                   {"avx2", "avxvnni"},
                                                   {"avx512", "avx512vnni"},
                                                   {"neon", "neondot"}};

const char *ph_isa_name(ph_isa isa)
{
    return names[isa][false];
}

const char *ph_processor_name(const ph_processor *processor)
{
    return names[processor->isa][processor->has_byte_dots];
}

/* The compiler's runtime reads CPUID and XCR0 once, as the library loads. That matters, because a
 * hypervisor takes tens of microseconds over each CPUID. Every processor with AVX2 has F16C. */
#define X86_HAS(feature) (__builtin_cpu_supports(feature) != 0)
#define X86_HAS_AVX2 (X86_HAS("avx2") && X86_HAS("fma"))

bool ph_isa_available(ph_isa isa)
{
    const bool available[PH_ISA_COUNT] = {
#ifdef HAVE_SIMD128
        [PH_ISA_SIMD128] = true,
#else
        [PH_ISA_SCALAR] = true,
#endif
#ifdef HAVE_NEON32
        [PH_ISA_NEON32] = getauxval(AT_HWCAP) & HWCAP_ARM_NEON,
#endif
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

static bool offers_byte_dots(ph_isa isa)
{
#if defined(__x86_64__)
    if (isa == PH_ISA_AVX2) { /* not every compiler's runtime knows AVX-VNNI */
        unsigned registers[4];
        __cpuid_count(7, 1, registers[0], registers[1], registers[2], registers[3]);
        return registers[0] >> 4 & 1;
    }
#ifndef PH_EMULATED_AVX512
    if (isa == PH_ISA_AVX512)
        return X86_HAS("avx512vnni");
#endif
#elif defined(__aarch64__) && defined(__linux__)
    if (isa == PH_ISA_NEON)
        return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#endif
    (void)isa;
    return false;
}

/* What this processor can be held to, worst first. */
static ph_processor processors[2 * PH_ISA_COUNT];
static size_t processor_count;

/* A second level beyond the bound is shared by several cores. */
static void list_processors(void)
{
    ph_processor processor = {.first_cache = 32 << 10, .second_cache = 512 << 10};
#ifdef _SC_LEVEL2_CACHE_SIZE
    const long first = sysconf(_SC_LEVEL1_DCACHE_SIZE), second = sysconf(_SC_LEVEL2_CACHE_SIZE);
    if (first > 0 && second > 0) {
        processor.first_cache = ph_clamp(first, 16 << 10, 64 << 10);
        processor.second_cache = ph_clamp(second, 256 << 10, 2 << 20);
    }
#endif
    for (; processor.isa < PH_ISA_COUNT; processor.isa++) {
        if (!ph_isa_available(processor.isa))
            continue;
        processors[processor_count++] = processor;
        if (offers_byte_dots(processor.isa)) {
            processors[processor_count] = processor;
            processors[processor_count++].has_byte_dots = true;
        }
    }
}

static const ph_processor *processor_at(size_t index)
{
    static ph_once listed = PH_ONCE_INIT;
    ph_call_once(&listed, list_processors);
    return index < processor_count ? &processors[index] : NULL;
}

const char *phasor_isa_name(size_t index)
{
    const ph_processor *processor = processor_at(index);
    return processor ? ph_processor_name(processor) : NULL;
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

phasor_status *ph_processor_choose(const char *name, ph_processor *processor)
{
    for (size_t i = 0; processor_at(i); i++) {
        *processor = *processor_at(i);
        if (name && strcmp(name, ph_processor_name(processor)) == 0)
            return NULL;
    }
    return name ? refuse_isa(name) : NULL;
}

ph_float_mode ph_float_mode_get(void)
{
    ph_float_mode mode = 0;
#if defined(__x86_64__)
    mode = _mm_getcsr();
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
#elif defined(__arm__) && defined(__ARM_FP)
    uint32_t word;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(word));
    mode = word;
#endif
    return mode;
}

void ph_float_mode_set(ph_float_mode mode)
{
#if defined(__x86_64__)
    _mm_setcsr((unsigned)mode);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#elif defined(__arm__) && defined(__ARM_FP)
    __asm__ volatile("vmsr fpscr, %0" : : "r"((uint32_t)mode));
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
