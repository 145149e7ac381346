/* Pack and Unpack. A group of codes is the digits of one number, and a row is the bits of its
 * groups' numbers, from the lowest. */
#include "lower/packed.h"

typedef struct coding {
    int64_t radix, group_size;
    int64_t group_bits, word_bits;
} coding;

static coding read_coding(ph_lowering *l, phasor_type word)
{
    const bool has_bits = ph_has_attr(l, "bits");
    PH_REQUIRE(l, ph_has_attr(l, "radix") != has_bits && ph_has_attr(l, "group_size") != has_bits,
               "it needs either 'bits', or both 'radix' and 'group_size'");
    coding c = {ph_attr_int(l, "radix", 1 << ph_attr_int(l, "bits", 0)),
                ph_attr_int(l, "group_size", 1), 1, 8 * (int64_t)phasor_type_size(word)};
    bool fits = c.radix >= 2 && c.radix <= 256 && c.group_size > 0;
    int64_t numbers = 1;
    for (int64_t i = 0; fits && i < c.group_size; i++)
        fits = !__builtin_mul_overflow(numbers, c.radix, &numbers);
    PH_REQUIRE(l, fits,
               "'radix' is %" PRId64 " and 'group_size' %" PRId64
               ", but a group must be from 2 to 256 to a positive power, and below 2^63",
               c.radix, c.group_size);
    while ((numbers - 1) >> c.group_bits)
        c.group_bits++;
    return c;
}

static ph_extent words_for(ph_lowering *l, const coding *c, ph_extent codes)
{
    const ph_extent groups = ph_div_up(codes, c->group_size);
    return ph_div_up(ph_checked_product(l, groups, ph_number(c->group_bits)), c->word_bits);
}

static int64_t row_length(const ph_tensor *tensor)
{
    return tensor->shape.dims[tensor->shape.rank - 1];
}

/* Word by word, with the bits of a group that did not fit left for the next. */
static phasor_status *pack(const ph_host_call *call)
{
    const coding *c = call->arguments;
    const int64_t codes = row_length(call->inputs), words = row_length(call->output_shapes);
    const uint8_t *x = call->inputs[0].data;
    uint64_t number = 0;
    int64_t next = 0, held = 0;
    for (int64_t i = 0, count = ph_shape_count(&call->output_shapes->shape); i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        if (i % words == 0)
            next = held = 0;
        uint64_t word = 0;
        for (int64_t filled = 0; filled < c->word_bits && (held || next < codes);) {
            if (!held) {
                number = 0;
                for (int64_t k = ph_min(next + c->group_size, codes); k-- > next;)
                    number = number * (uint64_t)c->radix + x[i / words * codes + k];
                next += c->group_size;
                held = c->group_bits;
            }
            const int64_t taken = ph_min(held, c->word_bits - filled);
            word |= (number & ((UINT64_C(1) << taken) - 1)) << filled;
            number >>= taken;
            held -= taken;
            filled += taken;
        }
        ph_store_int(call->output_shapes->type, call->outputs[0], i, (int64_t)word);
    }
    return NULL;
}

static uint64_t group_at(const coding *c, const ph_tensor *words, int64_t first_bit)
{
    uint64_t number = 0;
    for (int64_t filled = 0; filled < c->group_bits;) {
        const int64_t bit = first_bit + filled, skipped = bit % c->word_bits;
        number |= (uint64_t)ph_load_int(words->type, words->data, bit / c->word_bits) >>
                  skipped << filled;
        filled += c->word_bits - skipped;
    }
    return number & ((UINT64_C(1) << c->group_bits) - 1);
}

static phasor_status *unpack(const ph_host_call *call)
{
    const coding *c = call->arguments;
    const int64_t codes = row_length(call->output_shapes);
    const int64_t row_bits = row_length(call->inputs) * c->word_bits;
    uint8_t *y = call->outputs[0];
    uint64_t number = 0;
    for (int64_t i = 0, count = ph_shape_count(&call->output_shapes->shape); i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        if (i % codes % c->group_size == 0)
            number = group_at(c, call->inputs,
                              i / codes * row_bits + i % codes / c->group_size * c->group_bits);
        y[i] = (uint8_t)(number % (uint64_t)c->radix);
        number /= (uint64_t)c->radix;
    }
    return NULL;
}

static const ph_view *rows(ph_lowering *l)
{
    return ph_move_axis(l, ph_input(l, 0),
                        ph_axis(l, ph_attr_int(l, "axis", -1), ph_input(l, 0)->shape.rank), -1);
}

static void output_rows(ph_lowering *l, const ph_view *y)
{
    ph_output(l, 0, ph_move_axis(l, y, -1, (int)ph_attr_int(l, "axis", -1)));
}

static const ph_view *recode(ph_lowering *l, ph_host_params host, coding c, const ph_view *x,
                             phasor_type type, ph_extent length)
{
    ph_extents shape = x->shape;
    shape.dims[shape.rank - 1] = length;
    host.separable_axes = (size_t)shape.rank - 1;
    return ph_host(l, host, &(ph_emission){PH_PARAMS(c), PH_INPUTS(x), PH_OUTPUT(type, shape)})[0];
}

static void lower_pack(ph_lowering *l)
{
    const phasor_type word = ph_attr_type(l, "output_type", PHASOR_UINT8);
    const coding c = read_coding(l, word);
    const ph_view *x = rows(l);
    output_rows(l, recode(l, (ph_host_params){"pack", .function = pack}, c, x, word,
                          words_for(l, &c, ph_length(x, -1))));
}

static void lower_unpack(ph_lowering *l)
{
    (void)ph_input_of(l, 1, PH_INDICES);
    const ph_extent count = ph_input_extent(l, 1);
    const ph_view *x = rows(l);
    const coding c = read_coding(l, x->type);
    PH_REQUIRE(l,
               !ph_less(count, 0) && !ph_less(PH_MAX_ELEMENTS, count) &&
                   ph_equal(words_for(l, &c, count), ph_length(x, -1)),
               "the count is %" PRId64 ", which is not what rows of %" PRId64 " words hold",
               count.example, ph_dim(x, -1));
    /* Weights in this form can stay packed. */
    if (c.word_bits == 8 && ph_has_attr(l, "bits") && 8 % c.group_bits == 0)
        output_rows(l,
                    ph_slice(l, ph_unpack_bits(l, x, (int)c.group_bits, false), -1, 0, count, 1));
    else
        output_rows(l, recode(l, (ph_host_params){"unpack", .function = unpack}, c, x, PHASOR_UINT8,
                              count));
}

const ph_operator ph_pack_operators[] = {
    {"Pack", 29, 1, 1, 1, PH_TYPE(UINT8), .lower = lower_pack},
    {"Unpack", 29, 2, 2, 1, PH_TYPE(UINT8) | PH_TYPE(UINT32), .lower = lower_unpack},
    {0}};
