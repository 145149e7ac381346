#include "formats/frames.h"

typedef struct tensor_frames {
    source base;
    phasor_tensor tensor;
    size_t next, inner; /* the values that lie together in a frame */
} tensor_frames;

static bool read_tensor_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    tensor_frames *from = (tensor_frames *)self;
    size_t length = (size_t)self->length, left = length - from->next, inner = from->inner;
    *count = left < capacity ? left : capacity;
    for (size_t frame = from->next; frame < from->next + *count; frame++)
        for (size_t c = 0; c < self->channels; c++)
            *frames++ = (double)get_element(from->tensor.type, from->tensor.data,
                                            (c / inner * length + frame) * inner + c % inner);
    from->next += *count;
    return true;
}

void split_frames(size_t rank, const int64_t *shape, source *frames)
{
    size_t axis = 0;
    while (axis < rank && shape[axis] == 1)
        axis++;
    frames->length = axis < rank ? shape[axis] : 1;
    frames->channels = 1;
    while (++axis < rank) {
        frames->channels *= (size_t)(shape[axis] ? shape[axis] : 1);
        frames->length *= shape[axis] != 0;
    }
}

bool open_tensor(arena *memory, const phasor_tensor *tensor, int64_t axis, source **opened)
{
    if (axis >= (int64_t)tensor->rank)
        return fail("--time-axis counts from 0, and the array's shape is %s",
                    shape_text(tensor->rank, tensor->shape).chars);
    tensor_frames *frames = ARENA_NEW(memory, tensor_frames, 1);
    *frames = (tensor_frames){.base.read = read_tensor_frames, .tensor = *tensor};
    split_frames(tensor->rank, tensor->shape, &frames->base);
    frames->inner = frames->base.channels;
    if (axis >= 0 && frames->base.length) {
        frames->base.length = tensor->shape[axis];
        frames->base.channels = phasor_tensor_count(tensor) / (size_t)tensor->shape[axis];
        for (frames->inner = 1; ++axis < (int64_t)tensor->rank;)
            frames->inner *= (size_t)tensor->shape[axis];
    }
    *opened = &frames->base;
    return true;
}

/* With nothing but free axes, any shape would. */
bool fits_streamed_port(const input_file *input, size_t rank, const int64_t *shape)
{
    const phasor_port *port = input->streamed_port;
    bool is_telling = false;
    TRY(port && port->rank == (int)rank && input->time_axis < 0);
    for (size_t axis = 0; axis < rank; axis++) {
        TRY(port->shape[axis] < 0 || port->shape[axis] == shape[axis]);
        is_telling |= port->shape[axis] > 1;
    }
    return is_telling;
}

bool open_array_frames(arena *memory, const input_file *input, const phasor_tensor *tensor,
                       source **opened)
{
    const bool fits = fits_streamed_port(input, tensor->rank, tensor->shape);
    TRY(open_tensor(memory, tensor, fits ? input->streamed_axis : input->time_axis, opened));
    (*opened)->fits_input = fits;
    return true;
}
