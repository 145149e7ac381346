/* Memory that has no address yet. */
#ifndef PH_KERNEL_BUFFER_H
#define PH_KERNEL_BUFFER_H

#include "base/hash.h"
#include "extent/value.h"

typedef struct ph_buffer {
    ph_hash id;     /* equal for buffers that were computed in the same way from the same things */
    uint64_t bytes; /* in the example */
    bool constant;  /* the same on every run, and small enough to keep */
    const void *data; /* once it has been evaluated */

    /* The rest is the planner's. */
    ph_extent size; /* in bytes */
    bool fixed;   /* it follows from constants and lengths, so it can be evaluated while planning */
    bool varies;  /* fixed, but other lengths would change it */
    bool settled; /* it varies, and is small enough to keep until they do */
    bool is_lasting;           /* its data outlives planning, as weights do */
    bool is_shared;            /* it belongs to a finished plan, and must not be written to */
    const ph_extent *elements; /* of a small one that varies, such as a shape */
    uint64_t source_bytes;     /* of the largest table that a fixed buffer was made from */
    struct ph_step *producer;  /* NULL for what comes from outside the plan, and for literals */
    struct ph_storage *storage;
} ph_buffer;

#endif
