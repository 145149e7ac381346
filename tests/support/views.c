#include "tests/support/views.h"

#include <math.h>
#include <string.h>

const phasor_type all_types[TYPE_COUNT] = {
    PHASOR_FLOAT32, PHASOR_FLOAT64, PHASOR_FLOAT16, PHASOR_BFLOAT16, PHASOR_BOOL,
    PHASOR_INT8,    PHASOR_UINT8,   PHASOR_INT16,   PHASOR_UINT16,   PHASOR_INT32,
    PHASOR_UINT32,  PHASOR_INT64,   PHASOR_UINT64};

int64_t random_below(kernel_rig *rig, int64_t limit)
{
    return (int64_t)(random_bits(&rig->random) % (uint64_t)limit);
}

phasor_type random_type(kernel_rig *rig, ph_types allowed)
{
    for (;;) {
        /* Half are reals, which have the most paths. */
        phasor_type type = all_types[random_below(rig, random_below(rig, 2) ? 2 : TYPE_COUNT)];
        if (ph_type_in(type, allowed))
            return type;
    }
}

ph_shape random_shape(kernel_rig *rig, int rank, int64_t limit)
{
    static const int64_t extents[] = {1, 2, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 64, 100, 257, 1700};
    ph_shape shape = {.rank = rank};
    do {
        for (int axis = 0; axis < rank; axis++)
            shape.dims[axis] = extents[random_below(rig, PH_COUNT(extents))];
    } while (ph_shape_count(&shape) > limit);
    return shape;
}

static ph_array *random_view(kernel_rig *rig, phasor_type type, ph_shape shape, bool broadcasts)
{
    int order[PH_MAX_RANK] = {0};
    bool transposed = random_below(rig, 3) == 0, plain = random_below(rig, 3) == 0;
    for (int i = 0; i < shape.rank; i++) {
        int other = transposed ? (int)random_below(rig, i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    ph_array view = {.type = type, .shape = shape};
    int64_t stride = 1, span = 1;
    for (int i = shape.rank - 1; i >= 0; i--) {
        int axis = order[i];
        int64_t choice = plain ? -1 : random_below(rig, 10), last = ph_max(shape.dims[axis] - 1, 0);
        if (broadcasts && choice >= 7)
            continue;
        stride = choice == 0 || choice == 1 ? 2 * stride : choice == 2 ? stride + 2 : stride;
        view.strides[axis] = choice == 3 ? -stride : stride;
        view.offset += choice == 3 ? last * stride : 0;
        span += last * stride;
        stride *= last + 1;
    }
    ph_array *result = rig_tensor(rig, type, PH_SHAPE(span));
    view.buffer = result->buffer;
    *result = view;
    return result;
}

ph_array *random_input(kernel_rig *rig, phasor_type type, ph_shape shape)
{
    return random_view(rig, type, shape, true);
}

ph_array *random_output(kernel_rig *rig, phasor_type type, ph_shape shape)
{
    return random_view(rig, type, shape, false);
}

ph_array *clone_view(kernel_rig *rig, const ph_array *view)
{
    ph_array *clone = ph_region_copy(&rig->region, view, sizeof *view);
    clone->buffer = ph_region_copy(&rig->region, view->buffer, sizeof *view->buffer);
    clone->buffer->data = ph_region_copy(&rig->region, view->buffer->data, view->buffer->bytes);
    return clone;
}

void assert_same_buffers(const ph_array *got, const ph_array *expected)
{
    const char *a = got->buffer->data, *b = expected->buffer->data;
    for (size_t i = 0; i < got->buffer->bytes; i++)
        if (a[i] != b[i])
            fail_msg("%s %s with strides %s differs at byte %zu", phasor_type_name(got->type),
                     ph_shape_text(&got->shape).text,
                     ph_ints_text(got->strides, (size_t)got->shape.rank).text, i);
}

void position_of(const ph_shape *shape, int64_t index, int64_t *position)
{
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        position[axis] = index % shape->dims[axis];
        index /= shape->dims[axis];
    }
}

void *element_at(const ph_array *view, const int64_t *position)
{
    int64_t offset = view->offset;
    for (int axis = 0; axis < view->shape.rank; axis++)
        offset += position[axis] * view->strides[axis];
    return (char *)view->buffer->data + offset * (int64_t)phasor_type_size(view->type);
}

void copy_element(phasor_type type, void *to, const void *from)
{
    memcpy(to, from, phasor_type_size(type));
}

int level_of(phasor_type type, float x, float scale, float zero)
{
    const float lowest = type == PHASOR_INT8 ? INT8_MIN : 0;
    return (int)fminf(fmaxf(rintf(x / scale) + zero, lowest), lowest + UINT8_MAX);
}

void for_random_cases(int count, int threads, void (*check)(kernel_rig *rig))
{
    FOR_EACH_ISA (isa) {
        for (int i = 0; i < count; i++) {
            kernel_rig rig;
            rig_open(&rig, isa, threads);
            rig.random = (uint64_t)i * PH_ISA_COUNT + isa;
            check(&rig);
            rig_close(&rig);
        }
    }
}

ph_bound_step make_step(ph_primitive primitive, const void *params, size_t params_size,
                        const ph_array **operands, int count)
{
    return (ph_bound_step){.primitive = primitive,
                           .params = params,
                           .params_size = params_size,
                           .input_count = count - 1,
                           .output_count = 1,
                           .operands = operands};
}
