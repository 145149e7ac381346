/* What an output's axes and values mean, for tables and pictures. */
#ifndef RUNNER_FORMATS_LEGEND_H
#define RUNNER_FORMATS_LEGEND_H

#include "support/tensor.h"

/* Its elements have labels, classes, coordinates, or only their numbers. */
typedef struct legend_axis {
    size_t extent;
    const char *name, *unit; /* either may be NULL */
    const char *const *labels;
    const int64_t *classes;
    const double *values; /* coordinates in uneven steps */
    double start, step;   /* or in even ones, if `step` is not 0 */
} legend_axis;

/* The axes hold the output's elements in their order, though those of 1 need not be its own. */
typedef struct legend {
    size_t rank;
    legend_axis *axes;
    int time;         /* an axis, or -1 */
    const char *unit; /* of the values, or NULL */
    int decibels;     /* for a factor of ten: 10 for a power, 20 for an amplitude, else 0 */
} legend;

legend plain_legend(arena *memory, size_t rank, const int64_t *shape);

static inline bool has_coordinates(const legend_axis *along)
{
    return along->values || along->step != 0;
}

static inline double coordinate_of(const legend_axis *along, size_t index)
{
    return along->values ? along->values[index] : along->start + along->step * (double)index;
}

/* As "frequency (Hz)". The unit may be NULL. */
const char *with_unit(arena *memory, const char *name, const char *unit);

#endif
