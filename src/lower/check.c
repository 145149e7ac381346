/* Failures, and the checks that many operators share. */
#include "lower/context.h"

bool ph_is_streamed(const ph_lowering *l)
{
    return l->algebra.is_streamed;
}

bool ph_is_endless(const ph_lowering *l)
{
    return l->algebra.is_endless;
}

ph_region *ph_work(ph_lowering *l)
{
    return l->planning->work;
}

void ph_fail(ph_lowering *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    phasor_status *status = ph_verror(PHASOR_INVALID_ARGUMENT, format, arguments);
    va_end(arguments);
    ph_throw(l->planning->trap, status);
}

void ph_refuse(ph_lowering *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    phasor_status *status = ph_verror(PHASOR_UNSUPPORTED, format, arguments);
    va_end(arguments);
    ph_throw(l->planning->trap, status);
}

int ph_axis(ph_lowering *l, int64_t axis, int rank)
{
    PH_REQUIRE(l, axis >= -rank && axis < rank, "axis %" PRId64 " is out of range for rank %d",
               axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int64_t ph_checked_add(ph_lowering *l, int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        ph_fail(l, "a size overflows: %" PRId64 " + %" PRId64, a, b);
    return sum;
}

int64_t ph_checked_mul(ph_lowering *l, int64_t a, int64_t b)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product))
        ph_fail(l, "a size overflows: %" PRId64 " * %" PRId64, a, b);
    return product;
}

ph_extent ph_checked_sum(ph_lowering *l, ph_extent a, ph_extent b)
{
    (void)ph_checked_add(l, a.example, b.example);
    return ph_add(a, b);
}

ph_extent ph_checked_product(ph_lowering *l, ph_extent a, ph_extent b)
{
    (void)ph_checked_mul(l, a.example, b.example);
    return ph_mul(a, b);
}

void ph_append_dim(ph_lowering *l, ph_extents *shape, ph_extent extent)
{
    if (shape->rank >= PH_MAX_RANK)
        ph_throwf(l->planning->trap, PHASOR_LIMIT_EXCEEDED, "a tensor passes the rank limit of %d",
                  PH_MAX_RANK);
    shape->dims[shape->rank++] = extent;
}

/* At other lengths it is binding that counts the elements. */
void ph_check_shape(ph_lowering *l, const ph_extents *shape)
{
    for (int axis = 0; axis < shape->rank; axis++)
        PH_REQUIRE(l, !ph_less(shape->dims[axis], 0), "the shape %s has a negative dimension",
                   ph_extents_text(shape).text);
    const ph_shape example = ph_shape_at(shape, NULL);
    if (!ph_shape_valid(&example))
        ph_throwf(l->planning->trap, PHASOR_LIMIT_EXCEEDED,
                  "the shape %s passes the limit of 2^48 elements", ph_extents_text(shape).text);
}

void ph_require_type(ph_lowering *l, const ph_view *x, ph_types allowed)
{
    PH_REQUIRE(l, ph_type_in(x->type, allowed), "an operand is %s, but must be one of %s",
               phasor_type_name(x->type), ph_types_text(allowed).text);
}

void ph_require_same_type(ph_lowering *l, const ph_view *a, const ph_view *b)
{
    PH_REQUIRE(l, a->type == b->type, "the operands' types differ: %s and %s",
               phasor_type_name(a->type), phasor_type_name(b->type));
}
