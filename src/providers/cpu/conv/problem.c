#include "providers/cpu/conv/problem.h"

static const ph_conv_axis unit_axis = {1, 1, 1, 1, 1, 0, 0, 0, 0};

/* For b > 0. */
static int64_t floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

/* Leaves the taps that meet the input, and the inputs from the first to the last that they meet. */
static void trim_axis(ph_conv_problem *p, ph_conv_axis *a)
{
    int64_t travel = (a->outputs - 1) * a->stride;
    int64_t first = ph_ceil_div(ph_max(a->pad - travel, 0), a->dilation);
    int64_t last = ph_min(floor_div(a->inputs - 1 + a->pad, a->dilation), a->taps - 1);
    if (first > last || a->inputs == 0) {
        p->filters.channels = 0;
        return;
    }
    p->filters.offset += first * a->w_step;
    a->taps = last - first + 1;
    a->pad -= first * a->dilation;
    if (a->pad < 0) {
        p->x_offset -= a->pad * a->x_step;
        a->inputs += a->pad;
        a->pad = 0;
    }
    a->inputs = ph_min(a->inputs, travel + (a->taps - 1) * a->dilation + 1 - a->pad);
    a->stride = a->outputs > 1 ? a->stride : 1;
    a->dilation = a->taps > 1 ? a->dilation : 1;
    a->w_step = a->taps > 1 ? a->w_step : 0;
}

static void drop_inputs(ph_conv_problem *p)
{
    p->x_offset = p->x_channel = p->filters.offset = 0;
    for (ph_conv_axis *a = p->axes; a < p->axes + PH_CONV_AXES; a++)
        *a = (ph_conv_axis){a->outputs, a->outputs, 1, 1, 1, .y_step = a->y_step};
}

/* Axes with one output go first, so that the row axis is one worth running vectors along. */
static void sort_axes(ph_conv_problem *p, int row_axis)
{
    ph_conv_axis sorted[PH_CONV_AXES];
    int count = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int a = 0; a < PH_CONV_AXES; a++)
            if ((p->axes[a].outputs > 1 || a == row_axis) == pass)
                sorted[count++] = p->axes[a];
    for (int a = 0; a < PH_CONV_AXES; a++)
        p->axes[a] = sorted[a];
}

static bool continues_rows(const ph_conv_axis *outer, const ph_conv_axis *row)
{
    bool pointwise =
        row->taps == 1 && row->stride == 1 && row->pad == 0 && row->inputs == row->outputs;
    return pointwise && outer->outputs > 1 && outer->stride == 1 &&
           outer->x_step == row->x_step * row->inputs &&
           outer->y_step == row->y_step * row->outputs;
}

/* Rows along which nothing slides join into a longer one. */
static void join_rows(ph_conv_problem *p)
{
    ph_conv_axis *row = &p->axes[PH_ROW_AXIS], *outer = row - 1;
    while (continues_rows(outer, row)) {
        int64_t width = row->outputs;
        *row = (ph_conv_axis){.inputs = outer->inputs * width,
                              .outputs = outer->outputs * width,
                              .taps = outer->taps,
                              .stride = 1,
                              .dilation = outer->taps > 1 ? outer->dilation * width : 1,
                              .pad = outer->pad * width,
                              .x_step = row->x_step,
                              .y_step = row->y_step,
                              .w_step = outer->w_step};
        for (int a = PH_ROW_AXIS - 1; a >= 0; a--)
            p->axes[a] = a > 0 ? p->axes[a - 1] : unit_axis;
    }
}

/* `phased_axis` matters only if there are several phases. */
static ph_conv_problem simplified(ph_conv_problem p, int phased_axis)
{
    for (int a = 0; a < PH_CONV_AXES; a++)
        trim_axis(&p, &p.axes[a]);
    if (p.filters.channels == 0)
        drop_inputs(&p);
    sort_axes(&p, p.filters.phases > 1 ? phased_axis : -1);
    if (p.filters.phases == 1) {
        join_rows(&p);
        p.spacing = 1;
        p.columns = p.axes[PH_ROW_AXIS].outputs;
    }
    return p;
}

/* A stride means nothing where the extent is 1. */
static int64_t step_along(const ph_array *view, int axis)
{
    return ph_array_dim(view, axis) > 1 ? ph_array_stride(view, axis) : 0;
}

/* The step as it stands. A transposed convolution's axes still run from y to x. */
static ph_conv_problem whole_problem(const ph_bound_step *step)
{
    const ph_conv_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *w = ph_bound_input(step, 1);
    const ph_array *bias = ph_bound_input(step, 2), *y = ph_bound_output(step, 0);
    int map_axis = step->primitive == PH_CONV_TRANSPOSE;
    ph_conv_problem p = {
        .axes = {{ph_array_dim(x, 0), ph_array_dim(x, 0), 1, 1, 1, 0, step_along(x, 0),
                  step_along(y, 0), 0}},
        .filters = {.groups = params->groups,
                    .maps = ph_array_dim(y, 1) / params->groups,
                    .phases = 1,
                    .channels = ph_array_dim(x, 1) / params->groups,
                    .group_step = ph_array_dim(w, 0) / params->groups * step_along(w, 0),
                    .map_step = step_along(w, map_axis),
                    .channel_step = step_along(w, !map_axis),
                    .bias_step = bias ? step_along(bias, 0) : 0},
        .x_channel = step_along(x, 1),
        .y_channel = step_along(y, 1),
        .activation = params->activation,
        .before = params->before,
        .has_constant_filters = ph_array_is_constant(w) && (!bias || ph_array_is_constant(bias)),
    };
    for (int i = 0, axis = 2; i < PH_MAX_SPATIAL; i++, axis++)
        p.axes[i + 1] = axis >= x->shape.rank
                            ? unit_axis
                            : (ph_conv_axis){ph_array_dim(x, axis),       ph_array_dim(y, axis),
                                             ph_array_dim(w, axis),       params->window.strides[i],
                                             params->window.dilations[i], params->window.pads[i],
                                             step_along(x, axis),         step_along(y, axis),
                                             step_along(w, axis)};
    return p;
}

/* ---- Transposed convolution ----
 * Input i and tap k meet at output i * stride + k * dilation - pad. So the outputs of one phase,
 * which are `stride` apart, see every period-th tap, and are a plain convolution with those. */

static int64_t tap_period(const ph_conv_axis *a)
{
    return a->stride / ph_gcd(a->stride, a->dilation);
}

/* Narrows an axis to `phases` neighbouring phases from that of `tap` on, which have equally many
 * taps. False if y holds none of them. */
static bool select_phases(ph_conv_problem *p, ph_conv_axis *a, int64_t tap, int64_t phases)
{
    int64_t period = tap_period(a), taps = ph_ceil_div(a->taps - tap, period);
    int64_t dilation = a->dilation / (a->stride / period);
    int64_t origin = tap * a->dilation - a->pad; /* where input 0 meets `tap` */
    int64_t first = -floor_div(origin + phases - 1, a->stride);
    int64_t last = floor_div(a->outputs - 1 - origin, a->stride);
    if (last < first)
        return false;
    p->filters.offset += (tap + (taps - 1) * period) * a->w_step;
    if (phases > 1) {
        p->filters.phases = phases;
        p->filters.phase_step = a->w_step;
        p->first = origin + first * a->stride;
        p->spacing = a->stride;
        p->columns = a->outputs;
    } else {
        p->y_offset += (origin + first * a->stride) * a->y_step;
        a->y_step *= last > first ? a->stride : 0;
    }
    *a = (ph_conv_axis){.inputs = a->inputs,
                        .outputs = last - first + 1,
                        .taps = taps,
                        .stride = 1,
                        .dilation = dilation,
                        .pad = (taps - 1) * dilation - first,
                        .x_step = a->x_step,
                        .y_step = a->y_step,
                        .w_step = taps > 1 ? -period * a->w_step : 0};
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each axis */
static void add_phases(ph_region *region, ph_conv_problems *problems, const ph_conv_problem *p,
                       int axis, int phased_axis)
{
    if (axis == PH_CONV_AXES) {
        PH_APPEND(region, problems->list, simplified(*p, phased_axis));
        return;
    }
    const ph_conv_axis *a = &p->axes[axis];
    int64_t end = ph_min(tap_period(a), a->taps), longer = a->taps % a->stride;
    for (int64_t tap = 0, phases; tap < end; tap += phases) {
        phases = axis == phased_axis && a->dilation == 1 ? (tap < longer ? longer : end) - tap : 1;
        ph_conv_problem part = *p;
        if (select_phases(&part, &part.axes[axis], tap, phases))
            add_phases(region, problems, &part, axis + 1, phased_axis);
    }
}

static void add_transposed(ph_region *region, ph_conv_problems *problems, ph_conv_problem p)
{
    int phased_axis = 0;
    bool has_gaps = false;
    for (int a = 0; a < PH_CONV_AXES; a++) {
        phased_axis = p.axes[a].outputs > 1 ? a : phased_axis;
        has_gaps |= ph_min(tap_period(&p.axes[a]), p.axes[a].taps) < p.axes[a].stride;
    }
    if (has_gaps) { /* phases that no tap reaches hold the bias alone */
        ph_conv_problem bias = p;
        bias.filters.channels = 0;
        drop_inputs(&bias);
        PH_APPEND(region, problems->list, simplified(bias, 0));
    }
    add_phases(region, problems, &p, 0, phased_axis);
}

ph_conv_problems ph_conv_problems_of(const ph_planning *planning, const ph_bound_step *step)
{
    ph_conv_problems problems = {0};
    ph_conv_problem whole = whole_problem(step);
    whole.near_bytes = planning->processor.first_cache * 3 / 4;
    whole.far_bytes = planning->processor.second_cache / 2;
    if (step->primitive == PH_CONV_TRANSPOSE)
        add_transposed(planning->work, &problems, whole);
    else
        PH_APPEND(planning->work, problems.list, simplified(whole, 0));
    return problems;
}
