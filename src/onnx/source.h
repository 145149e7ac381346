/* Bytes in memory or in a file, read at any offset. A file is never held in memory as a whole. */
#ifndef PH_ONNX_SOURCE_H
#define PH_ONNX_SOURCE_H

#include "base/region.h"
#include "base/system.h"

/* Protocol buffers end here. Larger models keep their weights in external files. */
#define PH_MAX_MODEL_BYTES ((size_t)INT32_MAX)

/* Zero is closed. */
typedef struct ph_source {
    ph_region *region; /* gives the heap and the trap */
    uint64_t size, window_start;
    const uint8_t *window; /* the bytes at hand */
    size_t window_size;
    bool is_open;
    ph_file file;
    ph_block buffer;
} ph_source;

ph_source ph_source_of_bytes(ph_region *region, const void *bytes, size_t size);
/* Close the source even if this throws. A pipe is read to its end at once. */
void ph_source_open(ph_source *source, ph_region *region, const char *path);
void ph_source_close(ph_source *source);

/* The range must lie within the source. */
void ph_source_read(ph_source *source, uint64_t offset, size_t size, void *destination);
void ph_source_move_window(ph_source *source, uint64_t offset);

static inline uint8_t ph_source_byte(ph_source *source, size_t offset)
{
    if (offset - source->window_start >= source->window_size)
        ph_source_move_window(source, offset);
    return source->window[offset - source->window_start];
}

#endif
