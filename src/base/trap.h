/* Non-local failure, for loading and planning.
 *
 * That code keeps all its memory in regions, so it has nothing to undo and need not check each
 * call. Code that runs under a trap must hold no other resource across a call that can throw. */
#ifndef PH_BASE_TRAP_H
#define PH_BASE_TRAP_H

#include <setjmp.h>

#include "base/status.h"

typedef struct ph_trap {
    jmp_buf *target;
    phasor_status *status;
} ph_trap;

/* Calls body(argument) and returns what it threw, or NULL. Calls on one trap may nest. */
phasor_status *ph_catch(ph_trap *trap, void (*body)(void *), void *argument);

/* Ends the body early, with no failure. */
_Noreturn void ph_leave(ph_trap *trap);
/* A failure always has its cause, so `status` is never NULL. */
_Noreturn void ph_throw(ph_trap *trap, phasor_status *status) __attribute__((nonnull));
_Noreturn void ph_throwf(ph_trap *trap, phasor_code code, const char *format, ...) PH_PRINTF(3, 4);

static inline void ph_throw_if(ph_trap *trap, phasor_status *status)
{
    if (status)
        ph_throw(trap, status);
}

#endif
