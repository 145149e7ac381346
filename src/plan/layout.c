#include "plan/layout.h"

#include <string.h>

#include "plan/placement.h"

typedef struct gap {
    size_t offset, size;
} gap;

typedef struct arena {
    ph_draft *draft;
    PH_LIST(gap) gaps; /* in order of offset */
    size_t size;
    size_t page_bytes; /* 0, or no buffer may reach a multiple of it */
} arena;

static const size_t NEVER = SIZE_MAX;

/* Beyond this many the smallest gap is given up, which keeps the time linear. */
enum { MOST_GAPS = 256 };

ph_buffer *ph_outermost(ph_buffer *buffer, size_t *offset)
{
    ph_buffer *outer = buffer;
    *offset = 0;
    for (; outer->residence->host; outer = outer->residence->host)
        *offset += outer->residence->offset;
    return outer;
}

/* The buffer that an operand occupies in the arena, or NULL. */
static ph_buffer *tenant_of(const ph_view *operand)
{
    size_t offset;
    if (!operand || ph_is_constant(operand))
        return NULL;
    ph_buffer *outer = ph_outermost(operand->buffer, &offset);
    return outer->residence->home == PH_HOME_PLAN ? outer : NULL;
}

/* A line more for whole pages, or a step's operands would all fall in the same cache sets. */
static size_t footprint(const ph_buffer *buffer)
{
    size_t bytes = ph_align(buffer->bytes);
    return bytes % 4096 ? bytes : bytes + PH_ALIGNMENT;
}

static void remove_gap(arena *a, size_t index)
{
    a->gaps.count--;
    memmove(&a->gaps.items[index], &a->gaps.items[index + 1],
            (a->gaps.count - index) * sizeof(gap));
}

/* The tightest gap, or else the end. */
static size_t claim(arena *a, size_t size)
{
    gap *gaps = a->gaps.items;
    size_t count = a->gaps.count, best = count;
    for (size_t i = 0; i < count; i++)
        if (gaps[i].size >= size && (best == count || gaps[i].size < gaps[best].size))
            best = i;
    if (best == count) {
        size_t offset = a->size;
        if (count && gaps[count - 1].offset + gaps[count - 1].size == a->size)
            offset = gaps[--a->gaps.count].offset;
        if (a->page_bytes && offset % a->page_bytes + size >= a->page_bytes)
            offset += a->page_bytes - offset % a->page_bytes;
        a->size = ph_size_add(offset, size);
        return offset;
    }
    size_t offset = gaps[best].offset;
    gaps[best] = (gap){offset + size, gaps[best].size - size};
    if (gaps[best].size == 0)
        remove_gap(a, best);
    return offset;
}

static void join_next_gap(arena *a, size_t index)
{
    gap *gaps = a->gaps.items;
    if (index + 1 < a->gaps.count &&
        gaps[index].offset + gaps[index].size == gaps[index + 1].offset) {
        gaps[index].size += gaps[index + 1].size;
        remove_gap(a, index + 1);
    }
}

static size_t smallest_gap(const arena *a)
{
    size_t smallest = 0;
    for (size_t i = 1; i < a->gaps.count; i++)
        if (a->gaps.items[i].size < a->gaps.items[smallest].size)
            smallest = i;
    return smallest;
}

static void vacate(arena *a, gap freed)
{
    PH_APPEND(ph_work(&a->draft->lowering), a->gaps, freed);
    gap *gaps = a->gaps.items;
    size_t index = a->gaps.count - 1;
    for (; index > 0 && gaps[index - 1].offset > freed.offset; index--)
        gaps[index] = gaps[index - 1];
    gaps[index] = freed;
    join_next_gap(a, index);
    if (index > 0)
        join_next_gap(a, index - 1);
    if (a->gaps.count > MOST_GAPS)
        remove_gap(a, smallest_gap(a));
}

static void find_lifetimes(ph_draft *draft)
{
    for (size_t time = draft->steps.count; time-- > 0;) {
        const ph_step *step = draft->steps.items[time];
        for (int i = 0; i < step->input_count + step->output_count; i++) {
            if (step->operands[i])
                (void)ph_residence_of(draft, step->operands[i]->buffer);
            const ph_buffer *tenant = tenant_of(step->operands[i]);
            if (!tenant)
                continue;
            if (tenant->residence->visit != draft->visit)
                tenant->residence->last_read = time;
            tenant->residence->visit = draft->visit;
            tenant->residence->first_write = time;
        }
    }
}

static bool is_all_of(const ph_view *view, const ph_buffer *buffer)
{
    return view->buffer == buffer && ph_bytes(view) == buffer->bytes && ph_is_dense(view);
}

/* An input that dies here, and whose memory the kernel can write its result over. */
static ph_buffer *reusable_input(const ph_step *step, uint32_t in_place, size_t time)
{
    const ph_view *output = ph_step_output(step, 0);
    for (int i = 0; i < step->input_count && i < 32; i++) {
        ph_buffer *tenant = in_place >> i & 1 ? tenant_of(step->operands[i]) : NULL;
        bool fits = tenant && tenant->residence->last_read == time &&
                    tenant->bytes == output->buffer->bytes &&
                    ph_count(output) == ph_count(step->operands[i]);
        for (int other = 0; fits && other < step->input_count; other++)
            if (tenant_of(step->operands[other]) == tenant)
                fits =
                    other < 32 && in_place >> other & 1 && is_all_of(step->operands[other], tenant);
        if (fits)
            return tenant;
    }
    return NULL;
}

static void place_outputs(arena *a, const ph_step *step, uint32_t in_place, size_t time)
{
    for (int i = 0; i < step->output_count; i++) {
        const ph_view *output = ph_step_output(step, i);
        ph_buffer *tenant = tenant_of(output);
        if (!tenant || tenant->residence->first_write != time)
            continue;
        ph_buffer *reused =
            i == 0 && is_all_of(output, tenant) ? reusable_input(step, in_place, time) : NULL;
        tenant->residence->first_write = NEVER;
        tenant->residence->offset =
            reused ? reused->residence->offset : claim(a, footprint(tenant));
        if (reused)
            reused->residence->last_read = NEVER;
    }
}

size_t ph_lay_out(ph_draft *draft, const ph_kernel *kernels, size_t *device_bytes)
{
    const ph_device *device = draft->lowering.planning->device;
    arena arenas[] = {{.draft = draft},
                      {.draft = draft, .page_bytes = device ? device->page_bytes : 0}};
    draft->visit += 2;
    find_lifetimes(draft);
    for (size_t time = 0; time < draft->steps.count; time++) {
        const ph_step *step = draft->steps.items[time];
        place_outputs(&arenas[ph_lies_on_device(ph_step_output(step, 0)->buffer)], step,
                      kernels[time].in_place_inputs, time);
        for (int i = 0; i < step->input_count + step->output_count; i++) {
            const ph_buffer *tenant = tenant_of(step->operands[i]);
            if (tenant && tenant->residence->last_read == time) {
                tenant->residence->last_read = NEVER;
                vacate(&arenas[ph_lies_on_device(tenant)],
                       (gap){tenant->residence->offset, footprint(tenant)});
            }
        }
    }
    *device_bytes = arenas[1].size;
    return arenas[0].size;
}
