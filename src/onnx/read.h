/* ONNX bytes to a document. */
#ifndef PH_ONNX_READ_H
#define PH_ONNX_READ_H

#include "graph/graph.h"

/* The document lives in `region`, and keeps nothing of the bytes. Failures are thrown, except that
 * ports of unsupported types are added to document->unsupported. A tensor or attribute of such a
 * type keeps ONNX's number for it and has no data (a sparse initializer has no type either);
 * linking refuses it if it is used.
 *
 * External data must lie beneath `directory`; with NULL, a model that has any is refused. */
ph_document *ph_onnx_read_bytes(ph_region *region, const void *bytes, size_t size,
                                const char *directory);
ph_document *ph_onnx_read_file(ph_region *region, const char *path);

#endif
