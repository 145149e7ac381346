/* PH_COPY, PH_ASSEMBLE and PH_PAD. */
#include "tests/support/views.h"

static void check_copy(kernel_rig *rig, const ph_array *x, const ph_array *y)
{
    const ph_array *expected = clone_view(rig, y);
    for (int64_t i = 0; i < ph_array_count(y); i++)
        copy_element(y->type, view_element(expected, i), view_element(x, i));
    assert_ok(rig_run(rig, make_step(PH_COPY, NULL, 0, (const ph_array *[]){x, y}, 2)));
    assert_same_buffers(y, expected);
}

static void copy_shape(kernel_rig *rig, ph_shape shape)
{
    phasor_type type = random_type(rig, PH_ANY_TYPE);
    const ph_array *x = random_input(rig, type, shape);
    check_copy(rig, x, random_output(rig, type, shape));
}

static void small_copy(kernel_rig *rig)
{
    copy_shape(rig, random_shape(rig, (int)random_below(rig, 6), 4000));
}

static void large_copy(kernel_rig *rig)
{
    int64_t rows = 1 + random_below(rig, 700);
    copy_shape(rig, PH_SHAPE(rows, 280000 / rows));
}

static void copies_between_any_strides(void **state)
{
    (void)state;
    for_random_cases(1200, 1, small_copy);
    for_random_cases(4, 3, large_copy);
}

static void transposed_bits(kernel_rig *rig)
{
    int64_t rows = 2 + random_below(rig, 40), columns = 2 + random_below(rig, 40);
    bool wide = random_below(rig, 2);
    /* Any bits, signalling NaNs and denormals among them. */
    ph_array *x = rig_tensor(rig, wide ? PHASOR_INT64 : PHASOR_INT32, PH_SHAPE(rows, columns));
    x->type = wide ? PHASOR_FLOAT64 : PHASOR_FLOAT32;
    x->strides[0] = 1;
    x->strides[1] = rows;
    check_copy(rig, x, rig_tensor(rig, x->type, x->shape));
}

static void transposes_keep_bits(void **state)
{
    (void)state;
    for_random_cases(300, 1, transposed_bits);
}

/* A concatenation with one piece left out, as if an earlier step had written it. */
static void assemble(kernel_rig *rig)
{
    enum { PIECES = 4 };
    phasor_type type = random_type(rig, PH_ANY_TYPE);
    ph_shape shape = random_shape(rig, 1 + (int)random_below(rig, 3), 2000), whole = shape;
    int axis = (int)random_below(rig, shape.rank), count = 0;
    int64_t starts[PIECES + 1] = {0}, omitted = random_below(rig, 2 * (int64_t)PIECES);
    bool pair = random_below(rig, 3) == 0;
    for (int i = 0; i < PIECES; i++)
        starts[i + 1] = starts[i] + (pair ? i < 2 : random_below(rig, 10) + (i == 0));
    whole.dims[axis] = starts[PIECES];
    const ph_array *y = rig_tensor(rig, type, whole), *operands[PIECES + 1];
    ph_array *expected = clone_view(rig, y);
    ph_placement placements[PIECES];
    for (int i = 0; i < PIECES; i++) {
        if (i == omitted)
            continue;
        expected->shape.dims[axis] = starts[i + 1] - starts[i];
        placements[count].offset = expected->offset = starts[i] * y->strides[axis];
        for (int k = 0; k < PH_MAX_RANK; k++)
            placements[count].strides[k] = y->strides[k];
        const ph_array *piece = operands[count++] = random_input(rig, type, expected->shape);
        for (int64_t k = 0; k < ph_array_count(piece); k++)
            copy_element(type, view_element(expected, k), view_element(piece, k));
    }
    operands[count] = y;
    assert_ok(rig_run(rig, make_step(PH_ASSEMBLE, placements, (size_t)count * sizeof *placements,
                                     operands, count + 1)));
    assert_same_buffers(y, expected);
}

static void assembles_pieces(void **state)
{
    (void)state;
    for_random_cases(400, 1, assemble);
}

/* Where position i comes from, or -1 for the fill. */
static int64_t padded_from(ph_pad_mode mode, int64_t i, int64_t n)
{
    while (i < 0 || i >= n) {
        if (mode == PH_PAD_CONSTANT)
            return -1;
        if (mode == PH_PAD_EDGE || n == 1)
            return i < 0 ? 0 : n - 1;
        if (mode == PH_PAD_WRAP)
            i += i < 0 ? n : -n;
        else
            i = i < 0 ? -i : 2 * (n - 1) - i;
    }
    return i;
}

static void pad(kernel_rig *rig)
{
    static const int64_t zero = 0;
    phasor_type type = random_type(rig, PH_ANY_TYPE);
    ph_pad_params params = {.mode = random_below(rig, 4)};
    ph_shape shape = random_shape(rig, 1 + (int)random_below(rig, 3), 2000), padded = shape;
    if (params.mode == PH_PAD_CONSTANT && random_below(rig, 8) == 0)
        shape.dims[0] = 0;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t most = random_below(rig, 3) == 0 ? 1 : shape.rank == 3 ? 4 : 14;
        params.before[axis] = random_below(rig, most);
        padded.dims[axis] += params.before[axis] + random_below(rig, most);
    }
    const ph_array *x = random_input(rig, type, shape), *y = random_output(rig, type, padded);
    const ph_array *fill = random_below(rig, 2) ? rig_tensor(rig, type, PH_SHAPE(1)) : NULL;
    const ph_array *expected = clone_view(rig, y);
    for (int64_t i = 0, position[PH_MAX_RANK]; i < ph_array_count(y); i++) {
        const void *source = NULL;
        position_of(&padded, i, position);
        for (int axis = 0; axis < shape.rank; axis++) {
            position[axis] = padded_from((ph_pad_mode)params.mode,
                                         position[axis] - params.before[axis], shape.dims[axis]);
            if (position[axis] < 0)
                source = fill ? view_element(fill, 0) : &zero;
        }
        copy_element(type, view_element(expected, i), source ? source : element_at(x, position));
    }
    assert_ok(rig_run(
        rig, make_step(PH_PAD, &params, sizeof params, (const ph_array *[]){x, fill, y}, 3)));
    assert_same_buffers(y, expected);
}

static void pads_in_every_mode(void **state)
{
    (void)state;
    for_random_cases(600, 1, pad);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_between_any_strides),
        cmocka_unit_test(transposes_keep_bits),
        cmocka_unit_test(assembles_pieces),
        cmocka_unit_test(pads_in_every_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
