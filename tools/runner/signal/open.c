#include "signal/open.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/frames.h"
#include "signal/channels.h"
#include "signal/excerpt.h"
#include "signal/join.h"

typedef struct checker {
    source base;
    source *inner;
    arena *memory;
    phasor_type type;
    fault_trap *trap;
    int64_t frames_read;
} checker;

static bool catch_fault(const checker *from)
{
    TRY(from->trap);
    from->trap->fault = arena_format(from->memory, "%s", failure());
    return true;
}

static bool check_values(checker *from, const double *frames, size_t *count)
{
    size_t channels = from->base.channels;
    for (size_t i = 0; i < *count * channels; i++) {
        if (fabs(frames[i]) <= LARGEST_FLOAT16)
            continue;
        if (isfinite(frames[i]) ? check_range(from->type, frames[i])
                                : !from->trap || !from->trap->wants_finite ||
                                      fail("it is %s, which would spoil the model's state",
                                           isnan(frames[i]) ? "NaN" : "infinite"))
            continue;
        *count = i / channels;
        return fail_in("sample %" PRId64 " of channel %zu", from->frames_read + (int64_t)*count + 1,
                       i % channels + 1);
    }
    from->frames_read += (int64_t)*count;
    return true;
}

static bool read_checked(source *self, double *frames, size_t capacity, size_t *count)
{
    checker *from = (checker *)self;
    *count = 0;
    if (from->trap && from->trap->fault)
        return true;
    bool is_read = from->inner->read(from->inner, frames, capacity, count);
    is_read = check_values(from, frames, count) && is_read;
    if (self->rate > 0)
        self->origin->seconds += (double)*count / self->rate;
    return is_read || catch_fault(from);
}

static bool next_checked_part(source *self, bool *is_found)
{
    checker *from = (checker *)self;
    *is_found = false;
    if (from->trap && from->trap->fault)
        return true;
    bool done = from->inner->next_part(from->inner, is_found);
    *is_found &= done;
    self->rate = from->inner->rate > 0 ? from->inner->rate : self->rate;
    self->channels = from->inner->channels;
    return done || catch_fault(from);
}

static void close_checker(source *self)
{
    close_signal(((checker *)self)->inner);
}

bool prepare_signal(arena *memory, const input_file *input, fault_trap *trap, source **signal)
{
    if (!(*signal)->origin)
        (*signal)->origin = ARENA_NEW(memory, origin, 1);
    const double rate = (*signal)->origin->rate =
        (*signal)->rate > 0 ? (*signal)->rate : input->rate;
    if (input->is_cut)
        TRY(take_excerpt(memory, input, signal));
    checker *from = ARENA_NEW(memory, checker, 1);
    *from = (checker){**signal, *signal, memory, input->type, .trap = trap};
    from->base.read = read_checked;
    from->base.close = close_checker;
    from->base.rate = rate;
    from->frames_read = llround(fmin(from->base.origin->start * rate, 0x1p62));
    *signal = &from->base;
    if (from->base.next_part) {
        from->base.next_part = next_checked_part;
        join_parts(memory, input, signal);
    }
    return !input->columns.count || from->base.has_picked || pick_channels(memory, input, signal);
}

const value *find_rate_array(const value_list *content)
{
    for (const value *array = content->values; array < content->values + content->count; array++)
        if (array->name && is_rate_name(array->name) && phasor_tensor_count(array->tensors) == 1)
            return array;
    return NULL;
}

bool find_signal_array(arena *memory, const input_file *input, const value_list *content,
                       const value **array)
{
    const char *names = "";
    size_t count = 0;
    for (const value *at = content->values; at < content->values + content->count; at++) {
        bool is_large =
            !at->is_sequence && (content->count == 1 || phasor_tensor_count(at->tensors) > 1);
        if (input->array && at->name ? !strcmp(at->name, input->array) : is_large) {
            *array = at;
            count++;
        }
        if (at - content->values < 20 && at->name)
            names = arena_format(memory, "%s%s'%s'", names, *names ? ", " : "", at->name);
    }
    return count == 1 || fail("--array must name the signal among its arrays, %s", names);
}

static bool open_array(arena *memory, const format *found, input_file *input, source **signal)
{
    value_list content;
    const value *array, *rate;
    TRY(found->read(memory, input, &content) && find_signal_array(memory, input, &content, &array));
    if (input->rate == 0 && (rate = find_rate_array(&content)))
        input->rate = fmax((double)get_element(rate->tensors->type, rate->tensors->data, 0), 0);
    return open_array_frames(memory, input, array->tensors, signal);
}

bool open_frames(arena *memory, const format *found, input_file *input, source **signal)
{
    return found->read && (!found->open_source || input->time_axis >= 0)
               ? open_array(memory, found, input, signal)
               : found->open_source(memory, input, signal);
}
