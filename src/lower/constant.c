/* Making and reading constants. */
#include "lower/context.h"

const ph_view *ph_borrow(ph_lowering *l, const ph_tensor *tensor, ph_hash id)
{
    const ph_extents shape = ph_extents_of(&tensor->shape);
    const ph_view *view = ph_new_tensor(l, tensor->type, &shape, id);
    ph_buffer *buffer = view->buffer;
    if (buffer->bytes) {
        buffer->fixed = buffer->constant = true;
        buffer->data = tensor->data;
        buffer->source_bytes = buffer->bytes;
    }
    return view;
}

const ph_view *ph_literal(ph_lowering *l, phasor_type type, const ph_shape *shape,
                          const void *elements)
{
    const ph_extents extents = ph_extents_of(shape);
    ph_check_shape(l, &extents);
    uint64_t bytes = (uint64_t)ph_shape_count(shape) * phasor_type_size(type);
    return ph_borrow(l, &(ph_tensor){type, *shape, ph_region_copy(ph_work(l), elements, bytes)},
                     ph_hash_bytes(ph_secret_seed(), elements, bytes));
}

/* Room for one element of any type. */
typedef union element {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    int64_t i64;
    float f32;
    double f64;
} element;

const ph_view *ph_scalar(ph_lowering *l, phasor_type type, double value)
{
    element stored = {.i64 = 0};
    ph_store_double(type, &stored, 0, value);
    return ph_literal(l, type, &(ph_shape){0}, &stored);
}

const ph_view *ph_int_scalar(ph_lowering *l, phasor_type type, int64_t value)
{
    element stored = {.i64 = 0};
    ph_store_int(type, &stored, 0, value);
    return ph_literal(l, type, &(ph_shape){0}, &stored);
}

static phasor_status *count_up(const ph_host_call *call)
{
    int64_t *out = call->outputs[0];
    for (int64_t i = 0, count = call->output_shapes[0].shape.dims[0]; i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        out[i] = i;
    }
    return NULL;
}

bool ph_is_iota(const ph_step *step)
{
    return step->primitive == PH_HOST &&
           ((const ph_host_params *)step->params)->function == count_up;
}

const ph_view *ph_iota(ph_lowering *l, ph_extent count)
{
    return ph_host(l, (ph_host_params){.name = "iota", .function = count_up},
                   &(ph_emission){PH_OUTPUT(PHASOR_INT64, PH_EXTENTS(count))})[0];
}

const ph_view *ph_kept(ph_lowering *l, const ph_view *x)
{
    PH_REQUIRE(l, x->buffer->fixed, "a value that varies cannot be kept");
    if (!x->buffer->varies)
        x->buffer->constant = true;
    return x;
}

const void *ph_first_element(ph_lowering *l, const ph_view *x)
{
    return ph_constant_data(l->planning,
                            &(ph_array){x->buffer, x->type, .offset = ph_pin(x->offset)});
}

bool ph_known_scalar(ph_lowering *l, const ph_view *x, double *value)
{
    if (!ph_is_constant(x) || !ph_is_uniform(x))
        return false;
    *value = ph_load_double(x->type, ph_first_element(l, x), 0);
    return true;
}

const void *ph_elements(ph_lowering *l, const ph_view *x)
{
    const ph_array array = ph_pinned_array(x);
    return ph_constant_elements(l->planning, &array);
}
