/* A checked copy of a model's bytes, fit for protobuf-c.
 *
 * protobuf-c recurses without limit, gives no reason for a failure, and copies whatever it meets.
 * So one pass over the wire checks the structure, leaves out the fields that our schema lacks, and
 * leaves the weights where they are, to be read once, straight to their place. */
#ifndef PH_ONNX_OUTLINE_H
#define PH_ONNX_OUTLINE_H

#include "onnx/source.h"

/* In an outline, a tensor's raw_data holds one of these: where its bytes are in the source. */
typedef struct ph_byte_range {
    size_t offset, size;
} ph_byte_range;

/* Writes a ModelProto into `block`, from the source's heap, and returns its size. */
size_t ph_outline_model(ph_source *source, ph_block *block);

#endif
