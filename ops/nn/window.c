#include "ops/nn/window.h"

typedef enum padding { EXPLICIT, SAME_UPPER, SAME_LOWER, VALID } padding;

static void check_ints(ph_lowering *l, const char *name, ph_ints given, int count, int64_t least)
{
    PH_REQUIRE(l, given.count == count, "%s is %s, but must have %d values", name,
               ph_ints_text(given.values, (size_t)given.count).text, count);
    for (int i = 0; i < count; i++)
        PH_REQUIRE(l, given.values[i] >= least && given.values[i] <= PH_MAX_ELEMENTS,
                   "%s is %s, but each value must be from %" PRId64 " to 2^48", name,
                   ph_ints_text(given.values, (size_t)count).text, least);
}

void ph_window_attr(ph_lowering *l, const char *name, int count, int64_t least, int64_t *values)
{
    ph_ints given = ph_attr_ints(l, name);
    if (given.count)
        check_ints(l, name, given, count, least);
    for (int i = 0; i < count; i++)
        values[i] = given.count ? given.values[i] : least;
}

/* (count - 1) * step, small enough to add a few of. */
static ph_extent reach(ph_lowering *l, ph_extent count, int64_t step, const char *what)
{
    PH_REQUIRE(l, !ph_less(PH_MAX_ELEMENTS / step + 1, count),
               "%" PRId64 " %s, %" PRId64 " apart, span more than 2^48 elements", count.example,
               what, step);
    return ph_mul(ph_sub(count, 1), step);
}

int64_t ph_window_span(ph_lowering *l, int64_t taps, int64_t dilation)
{
    return ph_pin(reach(l, ph_number(taps), dilation, "taps")) + 1;
}

static padding padding_of(ph_lowering *l)
{
    int choice = ph_attr_choice(l, "auto_pad",
                                PH_CHOICES("NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", ""));
    return choice > VALID ? EXPLICIT : (padding)choice;
}

static int spatial_rank(ph_lowering *l, const ph_view *x)
{
    PH_REQUIRE(l, x->shape.rank >= 3,
               "the input is %s, but needs a batch, a channel and a spatial axis", PH_SHAPE_OF(x));
    return x->shape.rank - 2;
}

/* All but the taps and the output's spatial extents. */
static ph_sliding read_attributes(ph_lowering *l, const ph_view *x)
{
    ph_sliding s = {.rank = spatial_rank(l, x), .groups = 1, .output = x->shape};
    if (s.rank > PH_MAX_SPATIAL)
        ph_refuse(l, "the input %s has more than %d spatial axes", PH_SHAPE_OF(x), PH_MAX_SPATIAL);
    ph_window_attr(l, "strides", s.rank, 1, s.window.strides);
    ph_window_attr(l, "dilations", s.rank, 1, s.window.dilations);
    if (padding_of(l) == EXPLICIT) {
        int64_t pads[2 * PH_MAX_SPATIAL] = {0};
        ph_window_attr(l, "pads", 2 * s.rank, 0, pads);
        for (int i = 0; i < s.rank; i++) {
            s.window.pads[i] = pads[i];
            s.end_pads[i] = pads[s.rank + i];
        }
    }
    return s;
}

static void share_padding(ph_sliding *s, int axis, ph_extent both, padding mode)
{
    const int64_t total = ph_pin(both);
    int64_t half = (total - (total < 0)) / 2; /* rounded down */
    s->window.pads[axis] = mode == SAME_UPPER ? half : total - half;
    s->end_pads[axis] = total - s->window.pads[axis];
}

static void slide(ph_lowering *l, const ph_view *x, ph_sliding *s, bool round_up)
{
    padding mode = padding_of(l);
    for (int i = 0; i < s->rank; i++) {
        const ph_extent extent = ph_length(x, i + 2);
        const int64_t stride = s->window.strides[i];
        const int64_t span = ph_window_span(l, s->taps[i], s->window.dilations[i]);
        ph_extent *count = &s->output.dims[i + 2];
        if (mode == SAME_UPPER || mode == SAME_LOWER) {
            *count = ph_div_up(extent, stride);
            ph_extent reached = ph_add(ph_mul(*count, stride), span - stride);
            share_padding(s, i, span > 1 ? ph_larger(ph_sub(reached, extent), 0) : ph_number(0),
                          mode);
            continue;
        }
        const ph_extent padded = ph_add(extent, s->window.pads[i] + s->end_pads[i]);
        const ph_extent room = ph_add(padded, (round_up ? stride - 1 : 0) - span);
        PH_REQUIRE(l, !ph_less(room, 0) || ph_equal(extent, 0),
                   "the window spans %" PRId64 " on axis %d, but the input %s has only %" PRId64
                   " there with its padding",
                   span, i + 2, PH_SHAPE_OF(x), padded.example);
        /* Rounding up adds no window that starts beyond the input. */
        const int64_t beyond = round_up ? ph_clamp(s->end_pads[i] + stride - span, 0, stride) : 0;
        *count = ph_less(room, 0) ? ph_number(0) : ph_add(ph_div(ph_sub(room, beyond), stride), 1);
    }
}

static void read_kernel_shape(ph_lowering *l, int rank, int64_t *taps)
{
    ph_required_attr(l, "kernel_shape", PH_ATTRIBUTE_INTS);
    check_ints(l, "kernel_shape", ph_attr_ints(l, "kernel_shape"), rank, 1);
    ph_window_attr(l, "kernel_shape", rank, 1, taps);
}

ph_sliding ph_pool_sliding(ph_lowering *l, const ph_view *x)
{
    ph_sliding s = read_attributes(l, x);
    read_kernel_shape(l, s.rank, s.taps);
    slide(l, x, &s, ph_attr_int(l, "ceil_mode", 0) != 0);
    return s;
}

ph_extents ph_unpooled_shape(ph_lowering *l, const ph_view *x)
{
    ph_extents shape = x->shape;
    int rank = spatial_rank(l, x);
    int64_t taps[PH_MAX_RANK] = {0}, strides[PH_MAX_RANK], pads[2 * PH_MAX_RANK] = {0};
    read_kernel_shape(l, rank, taps);
    ph_window_attr(l, "strides", rank, 1, strides);
    ph_window_attr(l, "pads", 2 * rank, 0, pads);
    for (int i = 0; i < rank; i++)
        shape.dims[i + 2] = ph_add(reach(l, ph_length(x, i + 2), strides[i], "inputs"),
                                   taps[i] - pads[i] - pads[rank + i]);
    ph_check_shape(l, &shape);
    return shape;
}

static ph_sliding read_filters(ph_lowering *l, const ph_view *x, const ph_view *w)
{
    ph_sliding s = read_attributes(l, x);
    PH_REQUIRE(l, w->shape.rank == x->shape.rank, "the weights %s and the input %s differ in rank",
               PH_SHAPE_OF(w), PH_SHAPE_OF(x));
    ph_ints declared = ph_attr_ints(l, "kernel_shape");
    for (int i = 0; i < s.rank; i++) {
        s.taps[i] = ph_dim(w, i + 2);
        PH_REQUIRE(l, s.taps[i] > 0, "the weights %s have no taps", PH_SHAPE_OF(w));
        PH_REQUIRE(l,
                   !declared.count || (declared.count == s.rank && declared.values[i] == s.taps[i]),
                   "kernel_shape is %s, but the weights are %s",
                   ph_ints_text(declared.values, (size_t)declared.count).text, PH_SHAPE_OF(w));
    }
    s.groups = ph_attr_int(l, "group", 1);
    PH_REQUIRE(l, s.groups > 0 && ph_dim(w, 0) % s.groups == 0,
               "the weights %s cannot be divided into %" PRId64 " groups", PH_SHAPE_OF(w),
               s.groups);
    return s;
}

static void check_channels(ph_lowering *l, const ph_sliding *s, const ph_view *x, const ph_view *w,
                           const ph_view *bias, int64_t wanted)
{
    PH_REQUIRE(l, ph_dim(x, 1) == wanted,
               "the input %s has %" PRId64 " channels, but weights %s with group %" PRId64
               " take %" PRId64,
               PH_SHAPE_OF(x), ph_dim(x, 1), PH_SHAPE_OF(w), s->groups, wanted);
    PH_REQUIRE(l,
               !bias || (bias->shape.rank == 1 && ph_equal(ph_length(bias, 0), s->output.dims[1])),
               "the bias is %s, but there are %" PRId64 " output channels", PH_SHAPE_OF(bias),
               s->output.dims[1].example);
}

ph_sliding ph_conv_sliding(ph_lowering *l, const ph_view *x, const ph_view *w, const ph_view *bias)
{
    ph_sliding s = read_filters(l, x, w);
    s.output.dims[1] = ph_length(w, 0);
    check_channels(l, &s, x, w, bias, ph_checked_mul(l, ph_dim(w, 1), s.groups));
    slide(l, x, &s, false);
    return s;
}

ph_sliding ph_transposed_sliding(ph_lowering *l, const ph_view *x, const ph_view *w,
                                 const ph_view *bias)
{
    ph_sliding s = read_filters(l, x, w);
    s.output.dims[1] = ph_checked_product(l, ph_length(w, 1), ph_number(s.groups));
    check_channels(l, &s, x, w, bias, ph_dim(w, 0));

    int64_t extra[PH_MAX_SPATIAL];
    ph_window_attr(l, "output_padding", s.rank, 0, extra);
    ph_ints wanted = ph_attr_ints(l, "output_shape");
    if (wanted.count == s.rank + 2) /* some exporters include the batch and the channels */
        wanted = (ph_ints){s.rank, wanted.values + 2};
    if (wanted.count)
        check_ints(l, "output_shape", wanted, s.rank, 0);

    padding mode = padding_of(l);
    for (int i = 0; i < s.rank; i++) {
        const ph_extent extent = ph_length(x, i + 2);
        const int64_t stride = s.window.strides[i];
        const ph_extent full =
            ph_add(reach(l, extent, stride, "inputs"),
                   extra[i] + ph_window_span(l, s.taps[i], s.window.dilations[i]));
        ph_extent *count = &s.output.dims[i + 2];
        if (wanted.count) {
            *count = ph_number(wanted.values[i]);
            share_padding(&s, i, ph_larger(ph_sub(full, *count), 0), mode);
        } else if (mode == SAME_UPPER || mode == SAME_LOWER) {
            *count = ph_mul(extent, stride);
            share_padding(&s, i, ph_sub(full, *count), mode);
        } else {
            *count = ph_sub(full, s.window.pads[i] + s.end_pads[i]);
            PH_REQUIRE(l, !ph_less(*count, 0),
                       "pads of %" PRId64 " and %" PRId64 " exceed the %" PRId64
                       " outputs on axis %d",
                       s.window.pads[i], s.end_pads[i], full.example, i + 2);
        }
    }
    return s;
}
