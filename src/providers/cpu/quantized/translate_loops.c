#include "providers/cpu/quantized/translate.h"
#include "simd/integer.h"

#if defined(X86) && VECTOR_BITS > 128
/* A shuffle looks up 16 entries, and gives 0 for a negative index. So an index that counts down by
 * 16 collects each part of its half of the table up to its own, and their differences cancel. */
static int64_t translate(uint8_t *y, const uint8_t *x, int64_t count, const uint8_t *table)
{
    enum { PART = 16, PARTS_IN_HALF = 8 };
    x86_integers differences[2][PARTS_IN_HALF];
    for (ptrdiff_t half = 0; half < 2; half++) {
        x86_integers before = {0};
        for (ptrdiff_t i = 0; i < PARTS_IN_HALF; i++) {
            const x86_integers part = X86_REPEAT(
                _mm_loadu_si128((const void *)(table + (half * PARTS_IN_HALF + i) * PART)));
            differences[half][i] = part ^ before;
            before = part;
        }
    }
    int64_t done = 0;
    for (; count - done >= (int64_t)sizeof(uvec); done += sizeof(uvec)) {
        const uvec bytes = vload_words(x + done);
        x86_integers indices[] = {(x86_integers)bytes, (x86_integers)(bytes ^ 0x80808080U)},
                     found = {0};
        PH_UNROLL
        for (int i = 0; i < 2 * PARTS_IN_HALF; i++) {
            found ^= X86(shuffle_epi8)(differences[i % 2][i / 2], indices[i % 2]);
            indices[i % 2] = X86(subs_epi8)(indices[i % 2], X86(set1_epi8)(PART));
        }
        vstore_words(y + done, (uvec)found);
    }
    return done;
}
#elif defined(PH_TARGET_NEON)
static int64_t translate(uint8_t *y, const uint8_t *x, int64_t count, const uint8_t *table)
{
    enum { PART = 64, PARTS = 4 };
    uint8x16x4_t parts[PARTS];
    PH_UNROLL
    for (ptrdiff_t i = 0; i < PARTS; i++)
        parts[i] = vld1q_u8_x4(table + i * PART);
    int64_t done = 0;
    for (; count - done >= (int64_t)sizeof(uvec); done += sizeof(uvec)) {
        uint8x16_t index = vld1q_u8(x + done), found = index;
        PH_UNROLL
        for (int i = 0; i < PARTS; i++, index -= PART)
            found = vqtbx4q_u8(found, parts[i], index);
        vst1q_u8(y + done, found);
    }
    return done;
}
#else
#define translate NULL
#endif

const ph_translate_loops PH_VARIANT(ph_translate_variant) = {translate};
