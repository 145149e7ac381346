/* Checks that the signal operators share. Their errors name the argument and what it allows. */
#ifndef PH_OPS_SIGNAL_ARGUMENTS_H
#define PH_OPS_SIGNAL_ARGUMENTS_H

#include "lower/lower.h"

static inline int64_t ph_at_least(ph_lowering *l, const char *name, int64_t value, int64_t least)
{
    PH_REQUIRE(l, value >= least, "%s is %" PRId64 ", but must be at least %" PRId64, name, value,
               least);
    return value;
}

static inline void ph_require_count(ph_lowering *l, int index, const char *name)
{
    const ph_view *x = ph_input(l, index);
    PH_REQUIRE(l, ph_type_in(x->type, PH_INDICES) && ph_count(x) == 1,
               "%s is %s%s, but must be one int32 or int64", name,
               phasor_type_name(ph_input_type(l, index)), PH_SHAPE_OF(x));
}

/* An input of one int32 or int64. */
static inline int64_t ph_count_input(ph_lowering *l, int index, const char *name, int64_t least)
{
    ph_require_count(l, index, name);
    return ph_at_least(l, name, ph_input_int(l, index), least);
}

/* The same of one that may follow the signal's length. */
static inline ph_extent ph_length_input(ph_lowering *l, int index, const char *name, int64_t least)
{
    ph_require_count(l, index, name);
    const ph_extent length = ph_input_extent(l, index);
    if (ph_less(length, least))
        (void)ph_at_least(l, name, length.example, least);
    return length;
}

static inline phasor_type ph_output_datatype(ph_lowering *l, ph_types allowed)
{
    phasor_type type = ph_attr_type(l, "output_datatype", PHASOR_FLOAT32);
    PH_REQUIRE(l, ph_type_in(type, allowed), "output_datatype is %s, but must be one of %s",
               phasor_type_name(type), ph_types_text(allowed).text);
    return type;
}

/* By the last dimension of x. */
static inline bool ph_is_complex(ph_lowering *l, const ph_view *x, const char *name)
{
    PH_REQUIRE(
        l, x->shape.rank >= 2 && (ph_dim(x, -1) == 1 || ph_dim(x, -1) == 2),
        "%s has shape %s, but needs a rank of at least 2 and a last dimension of 1 (real) or "
        "2 (complex)",
        name, PH_SHAPE_OF(x));
    return ph_dim(x, -1) == 2;
}

#endif
