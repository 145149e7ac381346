/* A function from bytes to bytes has only 256 values, so a dear one becomes a table. */
#include "plan/rewrite/rule.h"

enum { LEVELS = 256, MOST_STEPS = 64 };

typedef struct search {
    const ph_view *source; /* the one tensor of bytes that all depends on, once it is known */
    bool is_dear;
    int *steps_left;
} search;

static const ph_view *table_of(ph_lowering *l, const ph_view *view, search *s);

/* NOLINTBEGIN(misc-no-recursion): at most MOST_STEPS deep */
/* The step on tables, or NULL. An integer division could fail on a level that never occurs. */
static const ph_view *repeat_on_tables(ph_lowering *l, const ph_step *step, const ph_view *view,
                                       search *s)
{
    const ph_map_op op = ph_only_op(step);
    const ph_view *inputs[3];
    if (op == PH_MAP_OP_COUNT || step->input_count != ph_map_arity(op) || --*s->steps_left < 0 ||
        (op >= PH_MAP_DIV && op <= PH_MAP_FMOD && !ph_type_in(view->type, PH_REALS)))
        return NULL;
    for (int i = 0; i < step->input_count; i++) {
        ph_view input;
        inputs[i] = ph_look_through(view, step->operands[i], &input)
                        ? table_of(l, ph_keep_view(l, &input), s)
                        : NULL;
        if (!inputs[i])
            return NULL;
    }
    s->is_dear |= ph_map_is_dear(op);
    return ph_emit(l,
                   &(ph_emission){PH_MAP, step->params, step->params_size, inputs,
                                  step->input_count, PH_OUTPUT(view->type, PH_EXTENTS(LEVELS))})[0];
}

/* What a view holds for each level of the source, or NULL. */
static const ph_view *table_of(ph_lowering *l, const ph_view *view, search *s)
{
    if (ph_is_constant(view)) {
        const ph_view repeated = {view->buffer, view->type, PH_EXTENTS(LEVELS),
                                  .offset = view->offset};
        return ph_is_uniform(view) ? ph_keep_view(l, &repeated) : NULL;
    }
    const search before = *s;
    const bool is_source = s->source && ph_same_view(s->source, view);
    const ph_view *table =
        is_source ? NULL : repeat_on_tables(l, ph_made_by(view, PH_MAP), view, s);
    if (table || !ph_type_in(view->type, PH_BYTES) || (before.source && !is_source))
        return table;
    *s = before;
    s->source = view;
    return ph_cast(l, ph_iota(l, ph_number(LEVELS)), view->type);
}
/* NOLINTEND(misc-no-recursion) */

const ph_view *ph_tabulate(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    if (ph_only_op(step) != PH_MAP_QUANTIZE || ph_is_for_device(l))
        return NULL;
    const ph_view *y = ph_step_output(step, 0);
    int steps_left = MOST_STEPS;
    search s = {.steps_left = &steps_left};
    const ph_view *table = repeat_on_tables(l, step, y, &s);
    if (!table || !s.source || !s.is_dear)
        return NULL;
    return ph_emit(l, &(ph_emission){PH_TRANSLATE, PH_INPUTS(s.source, table),
                                     PH_OUTPUT(y->type, y->shape)})[0];
}
