/* NumPy's .npy files, which are also the members of .npz files. */
#ifndef RUNNER_FORMATS_NPY_H
#define RUNNER_FORMATS_NPY_H

#include "formats/formats.h"

/* Complex numbers get a last axis of 2, as ONNX has them. */
bool read_npy(arena *memory, FILE *file, phasor_tensor *tensor);
bool write_npy(const result *output, FILE *file);

#endif
