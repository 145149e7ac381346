/* A PH_MAP program as the operations that will be its loops. */
#ifndef PH_PROVIDERS_CPU_MAP_PROGRAM_H
#define PH_PROVIDERS_CPU_MAP_PROGRAM_H

#include "providers/cpu/map/loop.h"

enum { PH_MAP_REGISTERS = PH_MAP_MAX_INPUTS + PH_MAP_MAX_INSTRUCTIONS };

typedef struct ph_operation {
    uint8_t op, type;
    uint8_t arity; /* 0 for an input, and for an instruction that another has absorbed */
    uint8_t uses;
    uint8_t operands[PH_LOOP_OPERANDS];
} ph_operation;

/* An operation for each register. */
typedef struct ph_program {
    int count;
    ph_operation operations[PH_MAP_REGISTERS];
} ph_program;

/* Joins instructions that one loop can do. `scalars` has a bit per input with one element in a row;
 * those go last where order is free, as the loops prefer. */
void ph_read_program(ph_program *program, const ph_bound_step *step, uint32_t scalars);

#endif
