#include "signal/stage.h"

void close_signal(source *signal)
{
    if (signal && signal->close)
        signal->close(signal);
}

void close_stage(source *self)
{
    close_signal(((stage *)self)->inner);
}

void wrap(arena *memory, stage *outer, source **signal)
{
    outer->inner = *signal;
    outer->base = **signal;
    outer->base.close = close_stage;
    outer->base.next_part = NULL;
    outer->block_frames = BLOCK_VALUES / outer->base.channels + 1;
    outer->block = ARENA_NEW(memory, double, outer->block_frames * outer->base.channels);
    *signal = &outer->base;
}

bool read_block(stage *self, size_t wanted, size_t *count)
{
    return self->inner->read(self->inner, self->block,
                             wanted < self->block_frames ? wanted : self->block_frames, count);
}
