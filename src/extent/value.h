/* The type alone, for what holds an extent and asks nothing of it. See extent.h. */
#ifndef PH_EXTENT_VALUE_H
#define PH_EXTENT_VALUE_H

#include "base/util.h"

typedef struct ph_formula ph_formula;

/* Zero is the number 0. */
typedef struct ph_extent {
    int64_t example;     /* for messages: to decide anything by it would leave no guard */
    ph_formula *formula; /* NULL for a number */
} ph_extent;

#endif
