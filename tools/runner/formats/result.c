#include "formats/result.h"

#include <errno.h>
#include <string.h>

result result_from_value(arena *memory, const value *output)
{
    result *items = ARENA_NEW(memory, result, output->count);
    for (size_t i = 0; i < output->count; i++) {
        const phasor_tensor *tensor = &output->tensors[i];
        items[i] = (result){.name = output->name,
                            .tensor = *tensor,
                            .legend = plain_legend(memory, tensor->rank, tensor->shape)};
    }
    if (!output->is_sequence)
        return items[0];
    return (result){.name = output->name,
                    .is_sequence = true,
                    .items = items,
                    .item_count = output->count,
                    .legend.time = -1};
}

static bool read_block(cursor *at)
{
    FILE *spool = at->of->spool;
    size_t size = phasor_type_size(at->of->tensor.type);
    if (!at->block_end && fseek(spool, 0, SEEK_SET))
        return fail("%s", strerror(errno));
    at->block_start = at->block_end;
    at->block_end += fread(at->block.bytes, size, sizeof at->block.bytes / size, spool);
    return at->block_end > at->block_start || fail("cannot read a temporary file back");
}

bool next_element(cursor *at, long double *element)
{
    const void *data = at->of->spool ? at->block.bytes : at->of->tensor.data;
    if (at->of->spool && at->next == at->block_end)
        TRY(read_block(at));
    *element = get_element(at->of->tensor.type, data, at->next++ - at->block_start);
    return true;
}

bool write_elements(const result *output, FILE *file)
{
    size_t count = phasor_tensor_count(&output->tensor);
    size_t size = phasor_type_size(output->tensor.type);
    if (!output->spool)
        return write_bytes(file, output->tensor.data, count * size);
    for (cursor at = {.of = output}; at.block_end < count;)
        TRY(read_block(&at) &&
            write_bytes(file, at.block.bytes, (at.block_end - at.block_start) * size));
    return true;
}

bool write_bytes(FILE *file, const void *bytes, size_t size)
{
    return !size || fwrite(bytes, 1, size, file) == size || fail("%s", strerror(errno));
}

bool check_writes(FILE *file)
{
    return (!fflush(file) && !ferror(file)) || fail("%s", strerror(errno ? errno : EIO));
}
