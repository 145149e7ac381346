/* Each command returns the exit status, and has reported its failure. */
#ifndef RUNNER_COMMANDS_COMMANDS_H
#define RUNNER_COMMANDS_COMMANDS_H

#include <stdlib.h>

#include "support/options.h"

int run_command(arena *memory, const options *given);
int stream_command(arena *memory, const options *given);
int test_command(arena *memory, const options *given);
int bench_command(arena *memory, const options *given);
int info_command(arena *memory, const options *given);
int models_command(arena *memory, const options *given);
int devices_command(arena *memory, const options *given);

#endif
