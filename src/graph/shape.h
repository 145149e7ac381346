#ifndef PH_GRAPH_SHAPE_H
#define PH_GRAPH_SHAPE_H

#include "graph/type.h"

enum { PH_MAX_RANK = 12 };
/* No tensor has more elements, leaving aside its dimensions of 0. So a product of a tensor's
 * extents, in bytes too, needs no overflow check. */
#define PH_MAX_ELEMENTS ((int64_t)1 << 48)

typedef struct ph_shape {
    int rank;
    int64_t dims[PH_MAX_RANK];
} ph_shape;

#define PH_SHAPE(...)                                                                              \
    ((ph_shape){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})

/* No dimension is negative, and PH_MAX_ELEMENTS holds. The functions below assume it. */
bool ph_shape_valid(const ph_shape *shape);
bool ph_shape_equal(const ph_shape *a, const ph_shape *b);

/* The product of dimensions `from` up to, not including, `to`. */
static inline int64_t ph_shape_product(const ph_shape *shape, int from, int to)
{
    int64_t product = 1;
    for (int i = from; i < to; i++)
        product *= shape->dims[i];
    return product;
}

static inline int64_t ph_shape_count(const ph_shape *shape)
{
    return ph_shape_product(shape, 0, shape->rank);
}

/* Short text by value, for messages: printf("%s", ph_shape_text(&shape).text). */
typedef struct ph_text {
    char text[288];
} ph_text;

/* As "[1,80,300]"; a long list ends in "...". */
ph_text ph_ints_text(const int64_t *values, size_t count);
ph_text ph_shape_text(const ph_shape *shape);
/* As "float32, float64". */
ph_text ph_types_text(ph_types set);

#endif
