/* A pass forwards finds the values that a floor or a bias keeps away from zero. A pass backwards
 * carries needs from the steps that have them, through all that leaves a zero a zero. */
#include "plan/rewrite/needs.h"

#include <math.h>

#include "plan/rewrite/rule.h"

enum {
    NONZERO = PH_NEEDS_ITS_NOISE | PH_NEEDS_DENORMALS,
    EVERYTHING = PH_NEEDS_EXACT_SUMS | NONZERO,
    BIAS = 2
};

/* Beside this, a denormal number is lost in the rounding. */
static const double least_floor = 0x1p-100;

static bool is_kept(const ph_view *view)
{
    return view->buffer->constant || view->buffer->settled;
}

/* A constant's first element stands for all. One that is dear to compute is taken as ordinary. */
static double sample_of(ph_lowering *l, const ph_view *constant)
{
    if (ph_is_empty(constant) || !ph_is_constant(constant) ||
        (constant->buffer->producer && !ph_is_uniform(constant)))
        return 1;
    return ph_load_double(constant->type, ph_first_element(l, constant), 0);
}

/* The needs that a value meets whatever is done to compute it. */
static unsigned met_by(ph_lowering *l, const ph_view *view)
{
    if (!view)
        return 0;
    if (!ph_type_in(view->type, PH_FLOATS))
        return EVERYTHING;
    if (!is_kept(view))
        return view->buffer->storage ? view->buffer->storage->met_needs : 0;
    double size = fabs(sample_of(l, view));
    return size >= least_floor ? NONZERO : size > 0 ? PH_NEEDS_ITS_NOISE : 0;
}

static unsigned floors_of_map(ph_lowering *l, const ph_step *step)
{
    const ph_view *const *x = step->operands;
    switch (ph_only_op(step)) {
    case PH_MAP_MAX:
        if (is_kept(x[1]) && sample_of(l, x[1]) < 0)
            return met_by(l, x[0]);
        /* fall through */
    case PH_MAP_ADD:
    case PH_MAP_SUB:
        return met_by(l, x[0]) | met_by(l, x[1]);
    case PH_MAP_MUL:
    case PH_MAP_DIV:
    case PH_MAP_MIN:
    case PH_MAP_POW:
        return is_kept(x[0]) || is_kept(x[1]) ? met_by(l, x[0]) & met_by(l, x[1]) : 0;
    case PH_MAP_CAST:
    case PH_MAP_NEG:
    case PH_MAP_ABS:
    case PH_MAP_SQRT:
        return met_by(l, x[0]) & NONZERO;
    default:
        return 0;
    }
}

static unsigned floors_of(ph_lowering *l, const ph_step *step)
{
    switch (step->primitive) {
    case PH_MAP:
        return floors_of_map(l, step);
    case PH_COPY:
    case PH_REDUCE:
    case PH_POOL:
        return met_by(l, step->operands[0]);
    case PH_GEMM:
    case PH_CONV:
    case PH_CONV_TRANSPOSE:
    case PH_NORMALIZE:
        return met_by(l, ph_step_input(step, BIAS));
    default:
        return 0;
    }
}

static bool is_constant_within(ph_lowering *l, const ph_view *view, double low, double high)
{
    if (!view || !is_kept(view))
        return false;
    double value = sample_of(l, view);
    return value >= low && value <= high;
}

/* What a map needs of an input, given what is needed of its result. */
static unsigned needs_of_map(ph_lowering *l, const ph_step *step, int input, unsigned needs)
{
    const double magnifying = 0x1p60;
    const ph_view *other = step->operands[step->input_count == 2 ? 1 - input : input];
    phasor_type type = ph_step_output(step, 0)->type;
    switch (ph_only_op(step)) {
    case PH_MAP_EQUAL:
    case PH_MAP_LESS:
    case PH_MAP_LESS_EQUAL:
        return is_constant_within(l, other, -least_floor, least_floor) ? EVERYTHING
                                                                       : PH_NEEDS_EXACT_SUMS;
    case PH_MAP_CAST:
        return type == PHASOR_BOOL           ? EVERYTHING
               : ph_type_in(type, PH_FLOATS) ? needs
                                             : PH_NEEDS_EXACT_SUMS;
    case PH_MAP_SIGN:
        return EVERYTHING;
    case PH_MAP_FLOOR:
    case PH_MAP_CEIL:
        return PH_NEEDS_EXACT_SUMS | PH_NEEDS_DENORMALS;
    case PH_MAP_ROUND:
    case PH_MAP_QUANTIZE:
    case PH_MAP_MOD:
    case PH_MAP_FMOD:
        return PH_NEEDS_EXACT_SUMS;
    case PH_MAP_LOG:
        return NONZERO;
    case PH_MAP_POW:
        return input == 1                                       ? 0
               : is_constant_within(l, other, 0.5, INFINITY)    ? needs
               : is_constant_within(l, other, least_floor, 0.5) ? needs | PH_NEEDS_DENORMALS
                                                                : NONZERO;
    case PH_MAP_DIV:
        return needs | (input == 1 ? NONZERO : ~met_by(l, other) & NONZERO);
    case PH_MAP_MUL:
        return is_constant_within(l, other, magnifying, INFINITY) ? needs | PH_NEEDS_DENORMALS
                                                                  : needs;
    case PH_MAP_EXP:
    case PH_MAP_COS:
    case PH_MAP_COSH:
    case PH_MAP_ACOS:
    case PH_MAP_ACOSH:
    case PH_MAP_SIGMOID:
    case PH_MAP_SOFTPLUS:
        return 0;
    default:
        return needs;
    }
}

static unsigned needs_of(ph_lowering *l, const ph_step *step, int input, unsigned needs)
{
    switch (step->primitive) {
    case PH_MAP:
        return needs_of_map(l, step, input, needs);
    case PH_REDUCE:
        return ((const ph_reduce_params *)step->params)->op >= PH_REDUCE_ARG_FIRST_MIN
                   ? PH_NEEDS_EXACT_SUMS
                   : needs;
    case PH_FIT_BYTES:
        return PH_NEEDS_EXACT_SUMS;
    case PH_HOST:
        return PH_NEEDS_EXACT_SUMS | PH_NEEDS_DENORMALS;
    case PH_NORMALIZE:
    case PH_RECURRENT:
        return 0;
    default:
        return needs;
    }
}

static void pass_needs_back(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    unsigned needs = 0;
    for (int i = 0; i < step->output_count; i++)
        needs |= ph_storage_of(draft, ph_step_output(step, i)->buffer)->needs;
    unsigned own = needs;
    for (int i = 0; i < step->input_count; i++) {
        const ph_view *input = step->operands[i];
        if (!input || !ph_type_in(input->type, PH_FLOATS))
            continue;
        if (is_kept(input)) {
            /* Who writes so small a number means it. */
            if (step->primitive == PH_MAP && met_by(l, input) == PH_NEEDS_ITS_NOISE)
                own |= PH_NEEDS_DENORMALS;
            continue;
        }
        unsigned passed = needs_of(l, step, i, needs) & ~met_by(l, input);
        ph_storage_of(draft, input->buffer)->needs |= passed;
        own |= passed & PH_NEEDS_DENORMALS;
    }
    step->rewrites |= (uint64_t)own << PH_NEEDS_SHIFT;
}

void ph_find_needs(ph_draft *draft)
{
    ph_lowering *l = &draft->lowering;
    for (size_t i = 0; i < draft->steps.count; i++) {
        const ph_step *step = draft->steps.items[i];
        const ph_view *result = ph_step_output(step, 0);
        l->node = step->node;
        if (ph_type_in(result->type, PH_FLOATS))
            ph_storage_of(draft, result->buffer)->met_needs = floors_of(l, step);
    }
    for (size_t i = draft->steps.count; i-- > 0;) {
        l->node = draft->steps.items[i]->node;
        pass_needs_back(draft, draft->steps.items[i]);
    }
}
