/* Masks are written in many ways, so they are worked out on intervals rather than recognised. */
#include "plan/pipeline/masks.h"

#include <math.h>

#include "lower/geometry.h"

enum { WIDEST = 1 << 16, MOST_STEPS = 256, MOST_SCANNED = 1 << 16 };

/* Scores are taken to lie within the first, so that a mask of -10,000 hides its key. */
static const double greatest_score = 2000, hidden_score = -5000;

/* query * per_query + (key - query) * per_distance, plus something from `low` to `high`. */
typedef struct bounds {
    double low, high, per_query, per_distance;
} bounds;

typedef struct question {
    ph_lowering *l;
    bounds distance;
    int steps_left;
} question;

static const bounds anything = {-INFINITY, INFINITY, 0, 0};

static bounds between(double low, double high)
{
    return (bounds){low, high, 0, 0};
}

static double times(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

static bounds scaled(bounds a, double factor)
{
    const double first = times(a.low, factor), second = times(a.high, factor);
    return (bounds){fmin(first, second), fmax(first, second), times(a.per_query, factor),
                    times(a.per_distance, factor)};
}

/* A mask of minus infinity outweighs any score. */
static bounds sum(bounds a, bounds b)
{
    if (a.high == -INFINITY || b.high == -INFINITY)
        return between(-INFINITY, -INFINITY);
    return (bounds){a.low + b.low, a.high + b.high, a.per_query + b.per_query,
                    a.per_distance + b.per_distance};
}

static bounds flat(const question *q, bounds a)
{
    const bounds moving =
        sum(scaled(between(0, INFINITY), a.per_query), scaled(q->distance, a.per_distance));
    return sum(between(a.low, a.high), moving);
}

static bounds either(bounds a, bounds b)
{
    return between(fmin(a.low, b.low), fmax(a.high, b.high));
}

static bounds truth(bool may_be_false, bool may_be_true)
{
    return between(!may_be_false, may_be_true);
}

static bounds product(const question *q, bounds a, bounds b)
{
    const bounds x = flat(q, a), y = flat(q, b);
    if (x.low == x.high || y.low == y.high)
        return x.low == x.high ? scaled(b, x.low) : scaled(a, y.low);
    return either(scaled(x, y.low), scaled(x, y.high));
}

static bounds quotient(const question *q, bounds a, bounds divisor, bool rounds)
{
    const bounds x = flat(q, a);
    if (divisor.low != divisor.high || divisor.low == 0)
        return x.low == 0 && x.high == 0 ? x : anything;
    const double error = rounds ? 1 - 1 / fabs(divisor.low) : 0;
    return sum(scaled(a, 1 / divisor.low), between(-error, x.low >= 0 ? 0 : error));
}

static bounds of_map(const question *q, ph_map_op op, phasor_type type, const bounds *operands)
{
    const bounds x = flat(q, operands[0]), y = flat(q, operands[1]);
    const bounds difference = sum(operands[0], scaled(operands[1], -1)), gap = flat(q, difference);
    const bool is_integer = !ph_type_in(type, PH_FLOATS), is_bool = type == PHASOR_BOOL;
    switch (op) {
    case PH_MAP_CAST:
        return is_bool ? truth(x.low <= 0 && x.high >= 0, x.low != 0 || x.high != 0) : operands[0];
    case PH_MAP_NEG:
        return scaled(operands[0], -1);
    case PH_MAP_ABS:
        return between(fmax(fmax(x.low, -x.high), 0), fmax(x.high, -x.low));
    case PH_MAP_NOT:
        return is_bool ? between(1 - x.high, 1 - x.low) : anything;
    case PH_MAP_FLOOR:
        return sum(operands[0], between(-1, 0));
    case PH_MAP_EXP:
        return between(exp(x.low), exp(x.high));
    case PH_MAP_LOG:
        return between(log(fmax(x.low, 0)), log(fmax(x.high, 0)));
    case PH_MAP_TANH:
        return between(tanh(x.low), tanh(x.high));
    case PH_MAP_ADD:
        return sum(operands[0], operands[1]);
    case PH_MAP_SUB:
        return difference;
    case PH_MAP_MUL:
        return product(q, operands[0], operands[1]);
    case PH_MAP_DIV:
        return quotient(q, operands[0], y, is_integer);
    case PH_MAP_MOD:
        return y.low > 0 ? between(0, y.high) : anything;
    case PH_MAP_AND:
    case PH_MAP_MIN:
        return is_bool || op == PH_MAP_MIN ? between(fmin(x.low, y.low), fmin(x.high, y.high))
                                           : anything;
    case PH_MAP_OR:
    case PH_MAP_MAX:
        return is_bool || op == PH_MAP_MAX ? between(fmax(x.low, y.low), fmax(x.high, y.high))
                                           : anything;
    case PH_MAP_EQUAL:
        return truth(gap.low != 0 || gap.high != 0, !(gap.low > 0 || gap.high < 0));
    case PH_MAP_LESS:
        return truth(!(gap.high < 0), !(gap.low >= 0));
    case PH_MAP_LESS_EQUAL:
        return truth(!(gap.high <= 0), !(gap.low > 0));
    case PH_MAP_SELECT:
        return x.low == x.high ? operands[x.low ? 1 : 2] : either(y, flat(q, operands[2]));
    default:
        return is_bool ? between(0, 1) : anything;
    }
}

static bounds of_constant(ph_lowering *l, const ph_view *view)
{
    const ph_view all = ph_whole_constant(view);
    const int64_t count = ph_count(&all);
    double value;
    if (ph_known_scalar(l, view, &value))
        return between(value, value);
    if (count > MOST_SCANNED)
        return anything;
    const void *data = ph_elements(l, &all);
    bounds found = {INFINITY, -INFINITY, 0, 0};
    for (int64_t i = 0; i < count; i++) {
        value = ph_load_double(view->type, data, i);
        found = either(found, between(value, value));
    }
    return found;
}

static bounds of_positions(const ph_view *view)
{
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (ph_moves_along(view, axis) &&
            (axis < view->shape.rank - 2 || !ph_is_number(view->strides[axis])))
            return anything;
    const double first = (double)view->offset.example,
                 per_key = (double)ph_stride(view, -1).example;
    return ph_is_number(view->offset)
               ? (bounds){first, first, (double)ph_stride(view, -2).example + per_key, per_key}
               : anything;
}

const ph_view *ph_scores_behind(ph_lowering *l, const ph_view *table)
{
    const ph_step *step = table->buffer->producer;
    if (!step || step->primitive != PH_NORMALIZE ||
        ((const ph_normalize_params *)step->params)->op != PH_SOFTMAX ||
        !ph_is_all_of_buffer(table) ||
        !ph_is_certainly(ph_length(step->operands[0], 1), ph_length(table, -1)) ||
        !ph_is_certainly(ph_length(step->operands[0], 2), ph_number(1)))
        return NULL;
    return ph_reshape(l, step->operands[0], table->shape);
}

/* NOLINTNEXTLINE(misc-no-recursion): for no more than MOST_STEPS */
static bounds of_view(question *q, const ph_view *view)
{
    const ph_step *step = view->buffer->producer;
    if (view->buffer->constant)
        return of_constant(q->l, view);
    if (step && ph_is_iota(step))
        return of_positions(view);
    const ph_view *scores = ph_scores_behind(q->l, view);
    const ph_map_op op = ph_only_op(step);
    const bool is_table =
        step && (view->buffer->fixed || ph_time_axis(ph_step_output(step, 0)) < -1);
    if (!scores && !(is_table && (op != PH_MAP_OP_COUNT || step->primitive == PH_COPY)))
        return view->type == PHASOR_BOOL ? between(0, 1)
               : view->buffer->fixed     ? anything
                                         : between(-greatest_score, greatest_score);
    if (q->steps_left-- <= 0)
        return anything;
    if (scores)
        return between(0, !(flat(q, of_view(q, scores)).high <= hidden_score));
    bounds operands[3] = {0};
    for (int i = 0; i < step->input_count; i++) {
        const ph_view *seen = ph_operand_as_seen(q->l, view, step->operands[i]);
        operands[i] = seen ? of_view(q, seen) : anything;
    }
    const bool truncates = op == PH_MAP_CAST && ph_type_in(step->operands[0]->type, PH_FLOATS) &&
                           ph_type_in(view->type, PH_INTEGERS) &&
                           operands[0].low != operands[0].high;
    if (truncates)
        return sum(operands[0], between(-1, 1));
    return step->primitive == PH_COPY ? operands[0] : of_map(q, op, view->type, operands);
}

static bool holds_nothing(ph_lowering *l, const ph_view *table, ph_nothing kind, bounds distance)
{
    question q = {l, distance, MOST_STEPS};
    const bounds found = flat(&q, of_view(&q, table));
    return kind == PH_HIDDEN ? found.high <= hidden_score : found.low == 0 && found.high == 0;
}

/* To one side of the diagonal; more than WIDEST if there is no end to it. */
static int64_t reach(ph_lowering *l, const ph_view *table, ph_nothing kind, double side)
{
    int64_t low = 0, high = WIDEST + 1;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (holds_nothing(l, table, kind, scaled(between((double)middle + 1, INFINITY), side)))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool ph_find_band(ph_lowering *l, const ph_view *table, ph_nothing outside, ph_band *band)
{
    *band = (ph_band){reach(l, table, outside, -1), reach(l, table, outside, 1)};
    return band->before <= WIDEST && band->after <= WIDEST;
}
