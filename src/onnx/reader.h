/* What the parts of the reader share. */
#ifndef PH_ONNX_READER_H
#define PH_ONNX_READER_H

#include "base/table.h"
#include "graph/graph.h"
#include "onnx/source.h"
#include "proto/phasor_onnx.pb-c.h"

typedef struct ph_reader {
    ph_region *region; /* the document's */
    ph_region scratch; /* the protobuf tree */
    ph_document *document;
    const char *path; /* NULL if the source is in memory */
    ph_source source;
    ph_table model_opsets, function_opsets; /* by domain, to an int64_t */

    const char *directory; /* of external data, or NULL */
    ph_source external;    /* the file that was used last */
    const char *external_location;
} ph_reader;

/* A copy in the document's region; "" for NULL. */
const char *ph_read_string(ph_reader *reader, const char *text);
/* Likewise, with "" for ONNX's own under either of its names. */
const char *ph_read_domain(ph_reader *reader, const char *domain);

void ph_read_graph(ph_reader *reader, const PhasorOnnx__GraphProto *proto, ph_graph *graph);
ph_function ph_read_function(ph_reader *reader, const PhasorOnnx__FunctionProto *proto);

/* `name` is for messages. */
ph_tensor ph_read_tensor(ph_reader *reader, const PhasorOnnx__TensorProto *proto, const char *name);
/* Exactly `size` bytes, in the document's region. */
void *ph_read_external(ph_reader *reader, const PhasorOnnx__TensorProto *proto, const char *name,
                       uint64_t size);

#endif
