#include "plan/bind/compile.h"

#include "plan/bind/binding.h"
#include "plan/bind/layout.h"
#include "plan/rewrite/needs.h"
#include "plan/rewrite/placement.h"

typedef struct compiler {
    ph_draft *draft;
    ph_planning *planning;
    ph_segment *segment;
    ph_region *lasting; /* for what binding reads: the plan, unless it is bound once and for all */
    uint64_t varying_bytes;
} compiler;

/* After the rewrites, a step may read what is too large to settle. Then neither can it. */
static bool can_settle(const ph_step *step)
{
    bool can = ph_is_settling(step);
    for (int i = 0; can && i < step->input_count; i++)
        can = !step->operands[i] || step->operands[i]->buffer->constant ||
              step->operands[i]->buffer->settled;
    for (int i = 0; i < step->output_count; i++)
        ph_step_output(step, i)->buffer->settled &= can;
    return can;
}

static size_t put_settling_first(ph_draft *draft)
{
    ph_step **steps = draft->steps.items;
    PH_LIST(ph_step *) others = {0};
    size_t settling = 0;
    for (size_t i = 0; i < draft->steps.count; i++) {
        if (can_settle(steps[i]))
            steps[settling++] = steps[i];
        else
            PH_APPEND(ph_work(&draft->lowering), others, steps[i]);
    }
    for (size_t i = 0; i < others.count; i++)
        steps[settling + i] = others.items[i];
    return settling;
}

static ph_planned_step prepare(compiler *c, const ph_step *step)
{
    ph_planned_step planned = {.varying = ph_step_varies(step) ? step : NULL,
                               .keeps_denormals = ph_needs(step, PH_NEEDS_DENORMALS) ||
                                                  ph_is_settling(step) ||
                                                  c->planning->flags & PHASOR_KEEP_DENORMALS};
    ph_planning planning = ph_planning_for(c->planning, &planned);
    const size_t before = planning.work->used;
    ph_step_room room;
    const ph_bound_step bound = ph_bind_step(step, NULL, &room, planning.work);
    c->draft->lowering.node = step->node;
    ph_throw_if(planning.trap, ph_check_stop(planning.stop));
    if (!planned.varying) {
        planned.kernel = ph_placed_prepare(&planning, step, &bound);
        return planned;
    }
    planning.plan = planning.work;
    planned.kernel = ph_prepare(&planning, &bound);
    c->varying_bytes += planning.work->used - before;
    for (int i = 0; i < ph_operand_count(step); i++)
        if (step->operands[i] && !ph_is_dense(step->operands[i]) &&
            ph_takes_view(&planning, &bound, i, bound.operands[i]))
            planned.strided_operands |= 1U << ph_min(i, 31);
    return planned;
}

static ph_location location_of(const compiler *c, const ph_view *view, bool is_packed)
{
    ph_extent within;
    ph_buffer *buffer = ph_outermost(view->buffer, &within);
    ph_storage *storage = buffer->storage;
    ph_location location = {
        .offset = ph_add(within, ph_mul(view->offset, (int64_t)phasor_type_size(view->type)))};
    if (buffer->constant) {
        if (!storage->address && !is_packed)
            storage->address = ph_keep_constant(c->planning, buffer);
        location.kind = storage->address ? PH_AT_ADDRESS : PH_NOWHERE;
        location.at = (uintptr_t)storage->address;
    } else if (storage->home == PH_HOME_PLAN) {
        location.kind = PH_IN_LOT;
        location.at = (uintptr_t)storage->lot;
    } else {
        location.kind = PH_IN_CROSSING;
        location.at =
            storage->crossing + (storage->home == PH_HOME_EXPORT ? c->segment->imports.count : 0);
    }
    return location;
}

static void locate_operands(const compiler *c, const ph_step *step, ph_planned_step *planned)
{
    c->draft->lowering.node = step->node;
    planned->locations = PH_NEW_ARRAY(c->lasting, ph_location, ph_operand_count(step));
    for (int i = 0; i < ph_operand_count(step); i++)
        if (step->operands[i])
            planned->locations[i] =
                location_of(c, step->operands[i], i < 32 && planned->kernel.packed_inputs >> i & 1);
}

static void find_growing_exports(const compiler *c)
{
    for (size_t i = 0; i < c->draft->exports.count; i++) {
        const ph_storage *storage = c->draft->exports.items[i]->storage;
        ph_crossing *export = &c->segment->exports.items[storage->crossing];
        export->grows = storage->start;
        export->start = storage->start ? storage->start->storage->crossing : 0;
    }
}

/* ---- Onto the sheet. From here on, nothing may ask about an extent. ---- */

static void enter(const compiler *c, ph_extent *extents, size_t count)
{
    for (size_t i = 0; i < count; i++)
        extents[i] = ph_sheet_enter(&c->segment->sheet, c->planning->plan, extents[i]);
}

static ph_note note_of(const compiler *c, const ph_step *step)
{
    size_t length = 0;
    for (int i = 0; i < ph_operand_count(step); i++)
        length += 2 + (step->operands[i] ? (size_t)step->operands[i]->shape.rank : 0);
    ph_extent *operands = PH_NEW_ARRAY(c->planning->plan, ph_extent, length), *next = operands;
    for (int i = 0; i < ph_operand_count(step); i++) {
        const ph_view *view = step->operands[i];
        *next++ = ph_number(view ? view->type : PHASOR_UNDEFINED);
        *next++ = ph_number(view ? view->shape.rank : 0);
        for (int axis = 0; view && axis < view->shape.rank; axis++)
            *next++ = view->shape.dims[axis];
    }
    enter(c, operands, length);
    return (ph_note){step->node,
                     step->rewrites,
                     step->input_count,
                     ph_operand_count(step),
                     ph_involves_device(step),
                     operands};
}

static void enter_everything(const compiler *c)
{
    ph_segment *s = c->segment;
    ph_sheet_open(&s->sheet, c->planning->plan, &c->draft->lowering.algebra);
    for (size_t i = 0; i < s->imports.count; i++)
        enter(c, s->imports.items[i].shape.dims, (size_t)s->imports.items[i].shape.rank);
    for (size_t i = 0; i < s->exports.count; i++)
        enter(c, s->exports.items[i].shape.dims, (size_t)s->exports.items[i].shape.rank);
    for (size_t i = 0; i < s->guards.count; i++)
        enter(c, s->guards.items[i].results, (size_t)s->guards.items[i].measure.result_count);
    for (size_t i = 0; i < s->layout.lots.count; i++)
        enter(c, &s->layout.lots.items[i].bytes, 1);
    ph_step_copier copier = {c->planning->plan, c->planning->work, .sheet = &s->sheet};
    s->notes = PH_NEW_ARRAY(c->planning->plan, ph_note, s->step_count);
    for (size_t i = 0; i < s->step_count; i++) {
        ph_planned_step *planned = &s->steps[i];
        s->notes[i] = note_of(c, c->draft->steps.items[i]);
        for (int k = 0; k < s->notes[i].operand_count; k++)
            enter(c, &planned->locations[k].offset, 1);
        if (planned->varying)
            planned->varying = ph_copy_step(&copier, planned->varying);
    }
}

/* With room for kernels that other lengths prepare in other ways. */
static uint64_t binding_bytes(const compiler *c)
{
    const ph_segment *s = c->segment;
    uint64_t bytes = sizeof(ph_binding) + s->exports.count * sizeof(ph_shape) +
                     (s->sheet.formulas.count + s->layout.lots.count) * sizeof(int64_t);
    for (size_t i = 0; i < s->step_count; i++)
        bytes += sizeof(ph_call) + (uint64_t)s->notes[i].operand_count * sizeof(ph_address);
    return bytes + c->varying_bytes + c->varying_bytes / 8 + 1024;
}

void ph_compile(ph_draft *draft, ph_segment *segment)
{
    ph_lowering *l = &draft->lowering;
    segment->step_count = draft->steps.count;
    segment->settling_count = put_settling_first(draft);
    const bool is_bound_once = !segment->settling_count && !ph_has_free_symbols(&l->algebra);
    compiler c = {draft, l->planning, segment,
                  is_bound_once ? l->planning->work : l->planning->plan, 0};
    l->algebra.reason = "a kernel";
    segment->steps = PH_NEW_ARRAY(c.lasting, ph_planned_step, segment->step_count);
    for (size_t i = 0; i < segment->step_count; i++)
        segment->steps[i] = prepare(&c, draft->steps.items[i]);
    segment->layout = ph_lay_out(draft, segment->steps, c.lasting);
    for (size_t i = 0; i < segment->step_count; i++)
        locate_operands(&c, draft->steps.items[i], &segment->steps[i]);
    find_growing_exports(&c);
    enter_everything(&c);
    segment->binding_bytes = binding_bytes(&c);
    if (!is_bound_once)
        return;
    segment->binding = ph_bind_segment(l->planning, segment, NULL, &l->node);
    segment->steps = NULL;
    segment->layout = (ph_layout){0};
}
