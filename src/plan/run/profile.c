#include "plan/run/profile.h"

#include "base/system.h"
#include "kernel/device.h"
#include "plan/rewrite/rewrite.h"

/* At these values, or with NULL as formulas. */
static const char *shape_text(ph_region *region, const ph_extent *dims, int64_t rank,
                              const int64_t *values)
{
    const char *text = "";
    for (int64_t axis = 0; axis < rank; axis++) {
        const ph_extent shown = values ? ph_number(ph_value_at(dims[axis], values)) : dims[axis];
        text = ph_region_format(region, "%s%s%s", text, axis ? "," : "",
                                ph_extent_text(region, shown));
    }
    return text;
}

static const char *operands_text(ph_region *region, const ph_note *note, const int64_t *values)
{
    enum { MOST_INPUTS_SHOWN = 6 };
    const char *text = "";
    const ph_extent *next = note->operands;
    for (int i = 0; i < note->operand_count; i++, next += 2 + next[1].example) {
        bool is_left_out = i >= MOST_INPUTS_SHOWN && i < note->input_count;
        const char *separator = i == note->input_count ? (*text ? " -> " : "-> ")
                                : *text                ? ", "
                                                       : "";
        if (is_left_out && i == MOST_INPUTS_SHOWN)
            text = ph_region_format(region, "%s, ...", text);
        else if (!is_left_out && next[0].example != PHASOR_UNDEFINED)
            text = ph_region_format(region, "%s%s%s[%s]", text, separator,
                                    ph_onnx_type_name(next[0].example),
                                    shape_text(region, next + 2, next[1].example, values));
    }
    return text;
}

static const char *rewrites_text(ph_region *region, uint64_t rewrites)
{
    const char *text = "";
    for (int i = 0; i < PH_REWRITE_COUNT; i++)
        if (rewrites >> i & 1)
            text = ph_region_format(region, "%s%s%s", text, *text ? "," : "",
                                    ph_rewrite_name((ph_rewrite)i));
    return text;
}

typedef struct lookup {
    ph_profile *profile;
    const ph_frame *frame;
    const ph_queue *queue;
    phasor_step_info *entries;
} lookup;

static void find_entries(void *argument)
{
    lookup *work = argument;
    ph_profile *profile = work->profile;
    const ph_segment *segment = work->frame->segment;
    const ph_binding *binding = work->frame->binding;
    ph_region *region = &profile->region;
    ph_hash key = ph_hash_pair((ph_hash){0}, segment->serial, 0);
    work->entries = ph_table_get(&profile->segments, key);
    if (work->entries)
        return;
    work->entries = PH_NEW_ARRAY(region, phasor_step_info, segment->step_count);
    const char *guards = ph_guards_text(region, &segment->sheet);
    for (size_t i = 0; i < segment->step_count; i++) {
        const ph_note *note = &segment->notes[i];
        work->entries[i] = (phasor_step_info){
            .kernel = ph_region_string(region, binding->calls[i].name),
            .provider = note->is_on_device ? work->queue->device->name : profile->provider,
            .node = note->node ? ph_region_string(region, ph_node_text(note->node).text) : "",
            .operands = operands_text(region, note, binding->values),
            .rewrites = rewrites_text(region, note->rewrites),
            .formulas = operands_text(region, note, NULL),
            .guards = guards,
            .plan = profile->segments.count,
        };
        PH_APPEND(region, profile->steps, &work->entries[i]);
    }
    ph_table_put(&profile->segments, region, key, work->entries);
}

phasor_status *ph_profile_run(ph_profile *profile, const ph_frame *frame, size_t first, ph_run run)
{
    ph_trap trap = {0};
    lookup work = {profile, frame, run.queue, NULL};
    profile->region.trap = &trap;
    phasor_status *status = ph_catch(&trap, find_entries, &work);
    profile->region.trap = NULL;
    double before = ph_now();
    for (size_t i = first; !status && i < frame->segment->step_count; i++) {
        status = ph_run_calls(frame, i, i + 1, run);
        if (run.queue)
            status = ph_finish_queue(run.queue, status);
        double after = ph_now();
        work.entries[i].calls++;
        work.entries[i].seconds += after - before;
        before = after;
    }
    return status;
}

void ph_profile_clear(ph_profile *profile)
{
    ph_region_release(&profile->region);
    *profile = (ph_profile){.region = profile->region, .provider = profile->provider};
}
