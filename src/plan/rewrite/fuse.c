/* Joins a map with the maps and copies that only it reads, into one program. */

#include <string.h>

#include "plan/rewrite/rule.h"

/* Registers are numbered as if there were PH_MAP_MAX_INPUTS inputs, until the program is done. */
enum { FIRST_RESULT = PH_MAP_MAX_INPUTS, FULL = 0xff };

typedef struct program {
    const ph_view *inputs[PH_MAP_MAX_INPUTS];
    ph_instruction code[PH_MAP_MAX_INSTRUCTIONS];
    int input_count, length;
    ph_extent computed; /* elements of the producer */
} program;

static uint8_t add_input(ph_lowering *l, program *p, const ph_view *view)
{
    for (int i = 0; i < p->input_count; i++)
        if (ph_same_view(p->inputs[i], view))
            return (uint8_t)i;
    if (p->input_count == PH_MAP_MAX_INPUTS)
        return FULL;
    p->inputs[p->input_count] = ph_keep_view(l, view);
    return (uint8_t)p->input_count++;
}

/* Appends a step's code, given the registers of its inputs. Returns that of its result. */
static uint8_t add_code(program *p, const ph_step *step, uint8_t *registers)
{
    const ph_instruction *code = step->params;
    int next = step->input_count;
    if (memchr(registers, FULL, (size_t)next))
        return FULL;
    for (size_t i = 0; i < step->params_size / sizeof *code; i++) {
        ph_instruction renamed = {code[i].op, code[i].type, {0}};
        for (int k = 0; k < ph_map_arity(code[i].op); k++)
            renamed.operands[k] = registers[code[i].operands[k]];
        int at = 0;
        while (at < p->length && memcmp(&p->code[at], &renamed, sizeof renamed) != 0)
            at++;
        if (at == PH_MAP_MAX_INSTRUCTIONS)
            return FULL;
        p->code[at] = renamed;
        p->length += at == p->length;
        registers[next++] = (uint8_t)(FIRST_RESULT + at);
    }
    return registers[next - 1];
}

/* Where an axis of `view` runs through a whole axis of `space` and on, splits it there. */
static bool split_at_seams(const ph_view *view, const ph_extents *space, ph_extents *shape)
{
    ph_extent seams[PH_MAX_RANK];
    ph_dense_strides(space, seams);
    ph_extents reversed = {0};
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        ph_extent extent = view->shape.dims[axis], stride = ph_abs(view->strides[axis]);
        const bool moves = ph_moves_along(view, axis);
        for (int d = space->rank - 2; d >= 0 && moves; d--) {
            if (!ph_splits_evenly(seams[d], stride))
                continue;
            const ph_extent inner = ph_div(seams[d], stride);
            if (ph_less(inner, 2) || !ph_splits_evenly(extent, inner) || !ph_less(inner, extent))
                continue;
            if (reversed.rank + axis + 1 == PH_MAX_RANK)
                return false;
            reversed.dims[reversed.rank++] = inner;
            extent = ph_div(extent, inner);
            stride = seams[d];
        }
        reversed.dims[reversed.rank++] = extent;
    }
    *shape = reversed;
    for (int axis = 0; axis < reversed.rank; axis++)
        shape->dims[axis] = reversed.dims[reversed.rank - 1 - axis];
    return true;
}

/* A producer's inputs, with as few axes as they allow. */
typedef struct source {
    const ph_step *step;
    ph_view inputs[PH_MAP_MAX_INPUTS];
} source;

static uint8_t add_source(ph_lowering *l, program *p, const source *from, const ph_view *read)
{
    uint8_t registers[PH_MAP_MAX_INPUTS + PH_MAP_MAX_INSTRUCTIONS];
    ph_walk walk;
    if (!ph_find_walk(read, &from->inputs[0].shape, &walk))
        return FULL;
    for (int i = 0; i < from->step->input_count; i++) {
        ph_view input = ph_walk_over(read, &walk, &from->inputs[i]);
        registers[i] = add_input(l, p, &input);
    }
    int before = p->length;
    uint8_t result = add_code(p, from->step, registers);
    if (p->length > before)
        p->computed = ph_add(p->computed, ph_size(read));
    return result;
}

static void renumber(program *p)
{
    for (int i = 0; i < p->length; i++)
        for (int k = 0; k < ph_map_arity(p->code[i].op); k++)
            if (p->code[i].operands[k] >= FIRST_RESULT)
                p->code[i].operands[k] -= (uint8_t)(FIRST_RESULT - p->input_count);
}

static bool absorb(ph_draft *draft, ph_step *step, const ph_view *read)
{
    ph_lowering *l = &draft->lowering;
    source from;
    from.step = ph_producer(read);
    for (int i = 0; i < from.step->input_count; i++)
        from.inputs[i] = *from.step->operands[i];
    ph_coalesce(from.inputs, from.step->input_count);
    ph_extents shape;
    if (!split_at_seams(read, &from.inputs[0].shape, &shape))
        return false;

    program p = {0};
    uint8_t registers[PH_MAP_MAX_INPUTS + PH_MAP_MAX_INSTRUCTIONS];
    for (int i = 0; i < step->input_count; i++) {
        ph_view input;
        if (!ph_try_reshape(step->operands[i], &shape, &input))
            return false;
        registers[i] = input.buffer == read->buffer ? add_source(l, &p, &from, &input)
                                                    : add_input(l, &p, &input);
    }
    /* An element that is read twice, as by a broadcast, is better computed once. */
    if (add_code(&p, step, registers) != FIRST_RESULT + p.length - 1 ||
        ph_less(ph_size(ph_step_output(from.step, 0)), p.computed))
        return false;
    renumber(&p);
    const ph_view *output = ph_step_output(step, 0);
    ph_view split = ph_dense_view(output->buffer, output->type, &shape);
    l->rewrites |= from.step->rewrites;
    ph_draft_replace(draft, step,
                     &(ph_emission){PH_MAP, p.code, (size_t)p.length * sizeof *p.code, p.inputs,
                                    .input_count = p.input_count},
                     ph_keep_view(l, &split));
    return true;
}

static bool may_absorb(const ph_step *step, const ph_view *read)
{
    if (!ph_made_by(read, PH_MAP) && !ph_made_by(read, PH_COPY))
        return false;
    int reads = 0;
    for (int i = 0; i < step->input_count; i++)
        reads += step->operands[i]->buffer == read->buffer && step->operands[i]->type == read->type;
    return reads == read->buffer->storage->uses;
}

const ph_view *ph_fuse_maps(ph_draft *draft, ph_step *step)
{
    for (int i = 0; step->primitive == PH_MAP && i < step->input_count;)
        i = may_absorb(step, step->operands[i]) && absorb(draft, step, step->operands[i]) ? 0
                                                                                          : i + 1;
    return NULL;
}
