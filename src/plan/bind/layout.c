#include "plan/bind/layout.h"

#include <stdlib.h>

#include "plan/rewrite/placement.h"

/* A lot, while the example is laid out. Those in use are listed by address. */
typedef struct tenancy {
    uint64_t offset, end;
    int32_t below, above;
} tenancy;

typedef struct ordered_stacking {
    uint64_t offset;
    ph_stacking stacking;
} ordered_stacking;

typedef struct surveyor {
    ph_region *work, *region;
    ph_layout layout;
    PH_LIST(tenancy) tenancies;
    PH_LIST(ordered_stacking) stackings;
    int32_t tops[PH_ARENA_COUNT];
} surveyor;

static const size_t NEVER = SIZE_MAX;
enum { NONE = -1 };

/* Only so many gaps are looked at, which keeps the time linear. */
enum { MOST_GAPS = 256 };

/* The buffer that an operand occupies in an arena, or NULL. */
static ph_buffer *tenant_of(const ph_view *operand)
{
    if (!operand || operand->buffer->constant)
        return NULL;
    ph_buffer *outer = operand->buffer;
    while (outer->storage->host)
        outer = outer->storage->host;
    return outer->storage->home == PH_HOME_PLAN ? outer : NULL;
}

/* A line more for whole pages, or a step's operands would all fall in the same cache sets. */
static uint64_t footprint(const ph_lot *lot, const int64_t *values)
{
    uint64_t bytes = ph_align(ph_value_at(lot->bytes, values));
    return bytes % 4096 ? bytes : bytes + PH_ALIGNMENT;
}

static void stack(surveyor *s, int32_t lower, int32_t upper)
{
    if (lower != NONE && upper != NONE)
        PH_APPEND(s->work, s->stackings,
                  (ordered_stacking){s->tenancies.items[lower].offset, {lower, upper}});
}

static uint64_t end_of(const surveyor *s, int32_t lot)
{
    return lot == NONE ? 0 : s->tenancies.items[lot].end;
}

/* In the tightest gap, or else on top. */
static int32_t claim(surveyor *s, ph_lot lot)
{
    const uint64_t size = footprint(&lot, NULL);
    tenancy chosen = {.below = s->tops[lot.arena], .above = NONE};
    uint64_t tightest = UINT64_MAX;
    for (int32_t above = chosen.below, seen = 0; above != NONE && seen < MOST_GAPS; seen++) {
        const tenancy *t = &s->tenancies.items[above];
        const uint64_t gap = t->offset - end_of(s, t->below);
        if (gap >= size && gap <= tightest) {
            tightest = gap;
            chosen = (tenancy){.below = t->below, .above = above};
        }
        above = t->below;
    }
    chosen.offset = end_of(s, chosen.below);
    chosen.end = ph_size_add(chosen.offset, size);
    const int32_t claimed = (int32_t)s->tenancies.count;
    PH_APPEND(s->work, s->tenancies, chosen);
    PH_APPEND(s->region, s->layout.lots, lot);
    if (chosen.below != NONE)
        s->tenancies.items[chosen.below].above = claimed;
    *(chosen.above == NONE ? &s->tops[lot.arena] : &s->tenancies.items[chosen.above].below) =
        claimed;
    stack(s, chosen.below, claimed);
    stack(s, claimed, chosen.above);
    return claimed;
}

static void vacate(surveyor *s, int32_t lot)
{
    const tenancy *t = &s->tenancies.items[lot];
    if (t->below != NONE) /* NOLINT(clang-analyzer-core.NullDereference): the lot was claimed */
        s->tenancies.items[t->below].above = t->above;
    *(t->above == NONE ? &s->tops[s->layout.lots.items[lot].arena]
                       : &s->tenancies.items[t->above].below) = t->below;
}

static void find_lifetimes(ph_draft *draft)
{
    for (size_t time = draft->steps.count; time-- > 0;) {
        const ph_step *step = draft->steps.items[time];
        for (int i = 0; i < ph_operand_count(step); i++) {
            if (step->operands[i])
                (void)ph_storage_of(draft, step->operands[i]->buffer);
            const ph_buffer *tenant = tenant_of(step->operands[i]);
            if (!tenant)
                continue;
            ph_storage *storage = tenant->storage;
            /* What a run reads of the settled values must outlast it. */
            if (storage->visit != draft->visit)
                storage->last_read = tenant->settled && !ph_is_settling(step) ? NEVER : time;
            storage->visit = draft->visit;
            storage->first_write = time;
        }
    }
}

static ph_arena arena_of(const ph_buffer *tenant)
{
    return ph_lies_on_device(tenant)                                ? PH_ARENA_DEVICE
           : tenant->settled && tenant->storage->last_read == NEVER ? PH_ARENA_SETTLED
                                                                    : PH_ARENA_RUN;
}

static bool is_all_of(const ph_view *view, const ph_buffer *buffer)
{
    return view->buffer == buffer && ph_is_dense(view) && ph_same(ph_byte_size(view), buffer->size);
}

/* The inputs that lie in a tenant that dies here, if the kernel can write its result over that. */
static uint32_t reusable_inputs(const ph_step *step, uint32_t in_place, size_t time)
{
    const ph_view *output = ph_step_output(step, 0);
    for (int i = 0; i < step->input_count && i < 32; i++) {
        const ph_buffer *tenant = in_place >> i & 1 ? tenant_of(step->operands[i]) : NULL;
        bool fits = tenant && tenant->storage->last_read == time &&
                    arena_of(tenant) == arena_of(output->buffer) &&
                    phasor_type_size(step->operands[i]->type) == phasor_type_size(output->type) &&
                    ph_same(tenant->size, output->buffer->size);
        uint32_t inputs = 0;
        for (int other = 0; fits && other < step->input_count; other++) {
            if (tenant_of(step->operands[other]) != tenant)
                continue;
            fits = other < 32 && in_place >> other & 1 && is_all_of(step->operands[other], tenant);
            inputs |= fits ? 1U << other : 0;
        }
        if (fits)
            return inputs;
    }
    return 0;
}

static void place_outputs(surveyor *s, const ph_step *step, ph_planned_step *planned, size_t time)
{
    for (int i = 0; i < step->output_count; i++) {
        const ph_view *output = ph_step_output(step, i);
        ph_buffer *tenant = tenant_of(output);
        if (!tenant || tenant->storage->first_write != time)
            continue;
        tenant->storage->first_write = NEVER;
        const uint32_t in_place = i == 0 ? planned->kernel.in_place_inputs : 0;
        const uint32_t reused =
            in_place && is_all_of(output, tenant) ? reusable_inputs(step, in_place, time) : 0;
        if (!reused) {
            tenant->storage->lot = claim(s, (ph_lot){arena_of(tenant), tenant->size});
            continue;
        }
        ph_storage *before = tenant_of(step->operands[__builtin_ctz(reused)])->storage;
        before->last_read = NEVER;
        tenant->storage->lot = before->lot;
        planned->overwritten_inputs = reused;
    }
}

static int by_offset(const void *a, const void *b)
{
    uint64_t first = ((const ordered_stacking *)a)->offset,
             second = ((const ordered_stacking *)b)->offset;
    return (first > second) - (first < second);
}

ph_layout ph_lay_out(ph_draft *draft, ph_planned_step *steps, ph_region *region)
{
    surveyor s = {ph_work(&draft->lowering), region, .tops = {NONE, NONE, NONE}};
    draft->visit += 2;
    find_lifetimes(draft);
    for (size_t time = 0; time < draft->steps.count; time++) {
        const ph_step *step = draft->steps.items[time];
        place_outputs(&s, step, &steps[time], time);
        for (int i = 0; i < ph_operand_count(step); i++) {
            const ph_buffer *tenant = tenant_of(step->operands[i]);
            if (tenant && tenant->storage->last_read == time) {
                tenant->storage->last_read = NEVER;
                vacate(&s, tenant->storage->lot);
            }
        }
    }
    if (s.stackings.count)
        qsort(s.stackings.items, s.stackings.count, sizeof(ordered_stacking), by_offset);
    for (size_t i = 0; i < s.stackings.count; i++)
        PH_APPEND(region, s.layout.stackings, s.stackings.items[i].stacking);
    return s.layout;
}

void ph_stack_lots(const ph_layout *layout, const int64_t *values, uint64_t page_bytes,
                   uint64_t *offsets, uint64_t sizes[PH_ARENA_COUNT])
{
    const ph_lot *lots = layout->lots.items;
    for (size_t i = 0; i < layout->stackings.count; i++) {
        const ph_stacking s = layout->stackings.items[i];
        uint64_t offset = ph_size_add(offsets[s.lower], footprint(&lots[s.lower], values));
        if (lots[s.upper].arena == PH_ARENA_DEVICE &&
            offset % page_bytes + footprint(&lots[s.upper], values) >= page_bytes)
            offset += page_bytes - offset % page_bytes;
        if (offset > offsets[s.upper])
            offsets[s.upper] = offset;
    }
    for (size_t i = 0; i < layout->lots.count; i++) {
        const uint64_t end = ph_size_add(offsets[i], footprint(&lots[i], values));
        if (end > sizes[lots[i].arena])
            sizes[lots[i].arena] = end;
    }
}
