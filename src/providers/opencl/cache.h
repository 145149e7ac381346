/* Compiled programs on disk. Whatever is wrong with a file or the folder costs only a compilation.
 */
#ifndef PH_OPENCL_CACHE_H
#define PH_OPENCL_CACHE_H

#include "base/hash.h"
#include "base/region.h"

/* What phasor_options.cache_dir stands for; NULL for no cache. */
const char *ph_cl_choose_cache_dir(ph_region *region, const char *option);

/* Gives NULL, or a whole and undamaged binary in `block`. */
const unsigned char *ph_cl_cache_read(const char *dir, ph_hash key, ph_heap *heap, ph_block *block,
                                      size_t *size);

enum { PH_CL_CACHE_HEADER = 32, PH_CL_CACHE_BYTES = 128 << 20 };

/* `record` has room for a header in its first PH_CL_CACHE_HEADER bytes. The binary follows. Past
 * PH_CL_CACHE_BYTES in all, the files that were used longest ago are removed. */
void ph_cl_cache_write(const char *dir, ph_hash key, ph_heap *heap, unsigned char *record,
                       size_t binary_size);

#endif
