/* Shapes whose dimensions are extents. */
#ifndef PH_EXTENT_EXTENTS_H
#define PH_EXTENT_EXTENTS_H

#include "extent/extent.h"
#include "graph/shape.h"

typedef struct ph_extents {
    int rank;
    ph_extent dims[PH_MAX_RANK];
} ph_extents;

/* Of one to six integers or extents. */
#define PH_EXTENTS(...)                                                                            \
    PH_FIRST_SIX(PH_SEVENTH(__VA_ARGS__, 6, 5, 4, 3, 2, 1, 0), __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define PH_SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define PH_FIRST_SIX(rank, a, b, c, d, e, f, ...)                                                  \
    ((ph_extents){                                                                                 \
        rank,                                                                                      \
        {PH_EXTENT(a), PH_EXTENT(b), PH_EXTENT(c), PH_EXTENT(d), PH_EXTENT(e), PH_EXTENT(f)}})

ph_extents ph_extents_of(const ph_shape *shape);
/* At these values of a sheet's formulas, or with NULL the example. */
ph_shape ph_shape_at(const ph_extents *shape, const int64_t *values);
bool ph_extents_equal(const ph_extents *a, const ph_extents *b);

/* The product of dimensions `from` up to, not including, `to`. */
ph_extent ph_extents_product(const ph_extents *shape, int from, int to);

static inline ph_extent ph_volume(const ph_extents *shape)
{
    return ph_extents_product(shape, 0, shape->rank);
}

bool ph_has_no_elements(const ph_extents *shape);

/* Of the example, for messages. */
ph_text ph_extents_text(const ph_extents *shape);

#endif
