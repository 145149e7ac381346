/* 128-bit fingerprints, which name values and cached data by how they were made. */
#ifndef PH_BASE_HASH_H
#define PH_BASE_HASH_H

#include "base/util.h"

typedef struct ph_hash {
    uint64_t low, high;
} ph_hash;

/* Each returns `seed` extended by its argument. Start from (ph_hash){0} for a result that must be
 * the same in every process. */
ph_hash ph_hash_bytes(ph_hash seed, const void *bytes, size_t size);
ph_hash ph_hash_string(ph_hash seed, const char *text);
ph_hash ph_hash_pair(ph_hash seed, uint64_t first, uint64_t second);

/* The seed for what a model chooses. Whoever knows the seed can give bytes any hash, and so could
 * crowd a table or pass one cached thing off as another. Fixed for the life of the process. */
ph_hash ph_secret_seed(void);

static inline bool ph_hash_equal(ph_hash a, ph_hash b)
{
    return a.low == b.low && a.high == b.high;
}

#endif
