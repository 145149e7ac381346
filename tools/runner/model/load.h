/* What MODEL on the command line names. */
#ifndef RUNNER_MODEL_LOAD_H
#define RUNNER_MODEL_LOAD_H

#include "model/model.h"

/* A file, else the folder of a case, else a ready model. */
bool load_model(arena *memory, const char *name, const phasor_options *settings,
                phasor_model **model);

#endif
