/* A document to ONNX bytes. */
#ifndef PH_ONNX_WRITE_H
#define PH_ONNX_WRITE_H

#include "graph/graph.h"

/* For a document that is not linked and has no functions. The bytes live in `region`. */
const void *ph_onnx_write(ph_region *region, const ph_document *document, size_t *size);

#endif
