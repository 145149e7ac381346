/* ONNX's TensorProto and SequenceProto files. */
#ifndef RUNNER_FORMATS_PB_H
#define RUNNER_FORMATS_PB_H

#include "formats/formats.h"

/* The bytes do not tell which of the two messages they hold, so the port does. */
bool read_pb(arena *memory, FILE *file, const phasor_port *port, value *content);

#endif
