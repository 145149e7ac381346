#include "base/hash.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

/* A bijection in which every input bit reaches every output bit. */
static uint64_t scramble(uint64_t x)
{
    const uint64_t odd = 0xd6e8feb86659fd93;
    x = (x ^ x >> 32) * odd;
    x = (x ^ x >> 32) * odd;
    return x ^ x >> 32;
}

ph_hash ph_hash_pair(ph_hash seed, uint64_t first, uint64_t second)
{
    /* Every stage can be undone, so no state is lost however long the input is. */
    uint64_t low = scramble((seed.low ^ first) + 0x9e3779b97f4a7c15);
    uint64_t high = scramble((seed.high ^ second) + low);
    return (ph_hash){high, low + scramble(high)};
}

ph_hash ph_hash_bytes(ph_hash seed, const void *bytes, size_t size)
{
    const char *next = bytes;
    uint64_t words[2];
    size_t left = size;
    for (; left >= sizeof words; left -= sizeof words, next += sizeof words) {
        memcpy(words, next, sizeof words);
        seed = ph_hash_pair(seed, words[0], words[1]);
    }
    /* The last byte of the last pair is free to tell a short tail from one that ends in zeros. */
    unsigned char tail[sizeof words] = {0};
    if (left)
        memcpy(tail, next, left);
    tail[sizeof tail - 1] = (unsigned char)(left + 1);
    memcpy(words, tail, sizeof words);
    return ph_hash_pair(seed, words[0], words[1]);
}

ph_hash ph_hash_string(ph_hash seed, const char *text)
{
    return ph_hash_bytes(seed, text, strlen(text));
}

static ph_hash find_secret(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's 16 random bytes for this process. */
    const void *random = (const void *)getauxval(AT_RANDOM);
    uint64_t words[2] = {0, 0};
    if (random)
        memcpy(words, random, sizeof words);
    /* The C library guards the stack with these words, so neither must follow from a hash. */
    return ph_hash_pair((ph_hash){0}, words[0] ^ words[1], 0);
}

ph_hash ph_secret_seed(void)
{
    /* Threads that race here store the same. */
    static _Atomic uint64_t low, high;
    ph_hash seed = {low, high};
    if (!seed.low || !seed.high) {
        seed = find_secret();
        low = seed.low;
        high = seed.high;
    }
    return seed;
}
