#include "kernel/operator.h"

#include <string.h>

const ph_operator *ph_find_operator(ph_registry registry, const char *domain, const char *name)
{
    for (; *registry; registry++)
        for (const ph_operator *op = *registry; op->name; op++)
            if (op->name[0] == name[0] && strcmp(op->name, name) == 0 &&
                strcmp(op->domain ? op->domain : "", domain) == 0)
                return op;
    return NULL;
}
