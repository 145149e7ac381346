#include "stream/record.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_QUOTE = 200 };

/* zlib's CRC-32. */
uint32_t ph_checksum(const uint8_t *bytes, size_t size)
{
    uint32_t table[256], sum = UINT32_MAX;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    while (size--)
        sum = sum >> 8 ^ table[(sum ^ *bytes++) & 0xff];
    return ~sum;
}

uint64_t ph_decode(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | bytes[size];
    return number;
}

void ph_encode(uint8_t *bytes, size_t size, uint64_t number)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(number >> 8 * i);
}

/* To or from little-endian elements of `size` bytes. */
void ph_copy_elements(void *to, const void *from, size_t size, uint64_t bytes)
{
    if (bytes && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        memcpy(to, from, bytes);
    for (size_t i = 0; __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ && i < bytes; i++)
        ((char *)to)[i] = ((const char *)from)[i ^ (size - 1)];
}

/* ---- Writing ---- */

void ph_put_elements(ph_writer *out, const void *data, size_t size, uint64_t bytes)
{
    if (out->bytes)
        ph_copy_elements(out->bytes + out->size, data, size, bytes);
    out->size += bytes;
}

void ph_put_word(ph_writer *out, uint64_t word)
{
    ph_put_elements(out, &word, PH_WORD, PH_WORD);
}

void ph_put_text(ph_writer *out, const char *text)
{
    ph_put_word(out, strlen(text));
    ph_put_elements(out, text, 1, strlen(text));
}

void ph_put_tensor(ph_writer *out, phasor_type type, ph_shape shape, const void *data)
{
    ph_put_word(out, type);
    ph_put_word(out, (uint64_t)shape.rank);
    ph_put_elements(out, shape.dims, PH_WORD, (size_t)shape.rank * PH_WORD);
    if (data)
        ph_put_elements(out, data, phasor_type_size(type),
                        (size_t)ph_shape_count(&shape) * phasor_type_size(type));
}

/* ---- Reading ---- */

void ph_reject_damage(ph_unpacker *in)
{
    ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT, "the saved state is damaged");
}

static const uint8_t *take(ph_unpacker *in, uint64_t size)
{
    if (size > (size_t)(in->end - in->next))
        ph_reject_damage(in);
    in->next += size;
    return in->next - size;
}

uint64_t ph_get_word(ph_unpacker *in)
{
    return ph_decode(take(in, PH_WORD), PH_WORD);
}

void ph_expect_word(ph_unpacker *in, const char *what, int64_t ours)
{
    int64_t theirs = (int64_t)ph_get_word(in);
    if (theirs != ours)
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                  "the state was saved with %s of %" PRId64 ", and this stream has %" PRId64, what,
                  theirs, ours);
}

void ph_expect_text(ph_unpacker *in, const char *what, const char *ours)
{
    uint64_t length = ph_get_word(in);
    const char *theirs = (const char *)take(in, length);
    if (length != strlen(ours) || memcmp(theirs, ours, length) != 0)
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                  "the state was saved with %s '%.*s', and this stream has '%s'", what,
                  (int)ph_min((int64_t)length, LONGEST_QUOTE), theirs, ours);
}

ph_tensor ph_get_tensor(ph_unpacker *in, phasor_type type)
{
    uint64_t saved_type = ph_get_word(in), rank = ph_get_word(in);
    if (saved_type != type || rank > PH_MAX_RANK)
        ph_reject_damage(in);
    ph_tensor tensor = {type, {.rank = (int)rank}, NULL};
    for (uint64_t axis = 0; axis < rank; axis++)
        tensor.shape.dims[axis] = (int64_t)ph_get_word(in);
    if (!ph_shape_valid(&tensor.shape))
        ph_reject_damage(in);
    const uint8_t *bytes = tensor.data = take(in, ph_tensor_bytes(&tensor));
    for (size_t i = 0; type == PHASOR_BOOL && i < ph_tensor_bytes(&tensor); i++)
        if (bytes[i] > 1)
            ph_reject_damage(in);
    return tensor;
}

void ph_take_over(const ph_unpacker *in, const ph_tensor *saved, void *place)
{
    if (in->applies)
        ph_copy_elements(place, saved->data, phasor_type_size(saved->type), ph_tensor_bytes(saved));
}

void ph_get_fixed(ph_unpacker *in, phasor_type type, ph_shape shape, void *place)
{
    ph_tensor saved = ph_get_tensor(in, type);
    if (!ph_shape_equal(&saved.shape, &shape))
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                  "the state was saved with a signal of shape %s, and this stream has %s",
                  ph_shape_text(&saved.shape).text, ph_shape_text(&shape).text);
    ph_take_over(in, &saved, place);
}
