#include "base/hash.h"

#include <string.h>
/* The few functions that we call are compiled in, so the library gains no dependency. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/system.h"

/* XXH3 takes a seed of 64 bits, so all of ours goes in as data too. */
ph_hash ph_hash_pair(ph_hash seed, uint64_t first, uint64_t second)
{
    const uint64_t words[] = {first, seed.high, second, seed.low};
    const XXH128_hash_t hash = XXH3_128bits_withSeed(words, sizeof words, seed.low);
    return (ph_hash){hash.low64, hash.high64};
}

ph_hash ph_hash_bytes(ph_hash seed, const void *bytes, size_t size)
{
    const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, seed.high);
    return ph_hash_pair(seed, hash.low64, hash.high64);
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
