/* What the processor offers, and its floating-point mode. */
#ifndef PH_BASE_CPU_H
#define PH_BASE_CPU_H

#include "base/status.h"

/* The sets that kernels are compiled for, worst first. */
typedef enum ph_isa {
    PH_ISA_SCALAR,
    PH_ISA_SSE2,
    PH_ISA_NEON32,
    PH_ISA_SIMD128,
    PH_ISA_AVX2,
    PH_ISA_AVX512,
    PH_ISA_NEON,
    PH_ISA_COUNT
} ph_isa;

const char *ph_isa_name(ph_isa isa);
/* Built in, and offered by this processor and system. */
bool ph_isa_available(ph_isa isa);

/* All that a kernel may know of the processor. */
typedef struct ph_processor {
    ph_isa isa;
    bool has_byte_dots;                /* VNNI at the set's width, or NEON's dot product */
    int64_t first_cache, second_cache; /* the bytes of data that one core can count on */
} ph_processor;

/* As the `isa` option spells it. */
const char *ph_processor_name(const ph_processor *processor);
/* This processor, held to the set with this name, or at its best for NULL. */
phasor_status *ph_processor_choose(const char *name, ph_processor *processor);

/* Whether it has four lanes of floats and little else: no doubles, and no conversion of halves. */
static inline bool ph_isa_is_narrow(ph_isa isa)
{
    return isa == PH_ISA_SSE2 || isa == PH_ISA_NEON32 || isa == PH_ISA_SIMD128;
}

/* The set whose kernels run. A narrow one's two lanes of doubles are not worth their size. */
static inline ph_isa ph_isa_serving(ph_isa isa, bool is_double)
{
    return ph_isa_is_narrow(isa) && is_double ? PH_ISA_SCALAR : isa;
}

/* The calling thread's rounding, trap and denormal settings. */
typedef uint64_t ph_float_mode;

ph_float_mode ph_float_mode_get(void);
void ph_float_mode_set(ph_float_mode mode);
/* Round to nearest, with no traps: what every kernel assumes. */
ph_float_mode ph_float_mode_for_kernels(bool flush_denormals);

/* For steps that must keep denormal numbers, which 32-bit NEON flushes in every mode. */
static inline ph_processor ph_processor_for_denormals(ph_processor processor)
{
    processor.isa = processor.isa == PH_ISA_NEON32 ? PH_ISA_SCALAR : processor.isa;
    return processor;
}

/* Sets that mode without flushing, and gives the one to restore. */
static inline ph_float_mode ph_keep_denormals(void)
{
    ph_float_mode before = ph_float_mode_get();
    ph_float_mode_set(ph_float_mode_for_kernels(false));
    return before;
}

#endif
