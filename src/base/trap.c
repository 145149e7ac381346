#include "base/trap.h"

phasor_status *ph_catch(ph_trap *trap, void (*body)(void *), void *argument)
{
    jmp_buf target;
    jmp_buf *outer = trap->target;
    trap->target = &target;
    trap->status = NULL;
    if (setjmp(target) == 0)
        body(argument);
    phasor_status *status = trap->status;
    *trap = (ph_trap){outer, NULL};
    return status;
}

void ph_leave(ph_trap *trap)
{
    longjmp(*trap->target, 1);
}

void ph_throw(ph_trap *trap, phasor_status *status)
{
    trap->status = status;
    ph_leave(trap);
}

void ph_throwf(ph_trap *trap, phasor_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    phasor_status *status = ph_verror(code, format, arguments);
    va_end(arguments);
    ph_throw(trap, status);
}
