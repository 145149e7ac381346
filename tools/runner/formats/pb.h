/* ONNX's TensorProto and SequenceProto files. */
#ifndef RUNNER_PB_H
#define RUNNER_PB_H

#include "formats/formats.h"

/* The bytes do not tell which of the two messages they hold, so the caller does. */
bool read_pb(arena *memory, FILE *file, bool is_sequence, value *content);

#endif
