/* ONNX's test layout: model.onnx, and test_data_set_N/{input,output}_K.pb in graph order. */
#ifndef RUNNER_CASES_CASES_H
#define RUNNER_CASES_CASES_H

#include "cases/compare.h"
#include "support/paths.h"

/* The paths of the folders in `path` whose names start with `prefix`, sorted and ending in NULL. */
bool list_folders(arena *memory, const char *path, const char *prefix, const char ***paths);

/* The defaults, or what the case's data.json says. */
bool read_tolerance(arena *memory, const char *case_path, tolerance *allowed);
bool bind_data_set(arena *memory, const char *set_path, const phasor_model *model,
                   phasor_session *session);
bool compare_data_set(arena *memory, const char *set_path, const phasor_model *model,
                      const phasor_session *session, tolerance allowed);

#endif
