#include "base/hash.h"

#include <string.h>

#include "base/system.h"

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

static ph_hash secret;

static void draw_secret(void)
{
    ph_random_bytes(&secret, sizeof secret);
}

ph_hash ph_secret_seed(void)
{
    static ph_once once = PH_ONCE_INIT;
    ph_call_once(&once, draw_secret);
    return secret;
}
