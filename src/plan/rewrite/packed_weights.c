/* Has a product expand its weights as it goes, where those are stored in 4, 8 or 16 bits. */
#include <math.h>

#include "lower/packed.h"
#include "plan/rewrite/quantized.h"

/* Fewer weights stay in the cache as floats, and are a little faster so. */
enum { LEAST_LEVELS = 1 << 14, LEAST_HALVES = 1 << 16 };

enum { BLOCKS, WITHIN, COLUMNS };

/* As PH_PACKED_GEMM takes them, but all [blocks, size, N]. */
typedef struct packed {
    ph_quantized parts;
    ph_packed_gemm_params params;
} packed;

/* The last block may go on beyond the matrix, if the buffer does. */
static const ph_view *in_blocks(ph_lowering *l, const ph_view *b, int64_t size)
{
    const ph_extent step = ph_stride(b, -2);
    const ph_view split = {b->buffer,
                           b->type,
                           PH_EXTENTS(ph_ceil_div(ph_dim(b, -2), size), size, ph_dim(b, -1)),
                           b->offset,
                           {ph_mul(step, size), step, ph_stride(b, -1)}};
    return ph_keep_view(l, &split);
}

static bool find_parts(ph_lowering *l, const ph_view *w, ph_quantized *parts)
{
    const ph_view *centred = ph_operand_behind(l, w, PH_MAP_MUL, 0);
    parts->scale = ph_operand_behind(l, w, PH_MAP_MUL, 1);
    if (centred && (!parts->scale || ph_moves_along(parts->scale, WITHIN)))
        return false;
    w = centred ? centred : w;
    const ph_view *uncentred = ph_operand_behind(l, w, PH_MAP_SUB, 0),
                  *zero = ph_operand_behind(l, w, PH_MAP_SUB, 1);
    if (uncentred && (!zero || ph_moves_along(zero, WITHIN)))
        return false;
    const ph_view *stored_zero = ph_operand_behind(l, zero, PH_MAP_CAST, 0);
    parts->zero = stored_zero && ph_type_in(stored_zero->type, PH_BYTES) &&
                          !ph_moves_along(stored_zero, WITHIN)
                      ? stored_zero
                      : zero;
    parts->levels = ph_operand_behind(l, uncentred ? uncentred : w, PH_MAP_CAST, 0);
    return parts->levels && ph_type_in(parts->levels->type, PH_BYTES | PH_HALVES) &&
           !parts->scale == !centred && !zero == !uncentred;
}

/* Some tools write levels * scale + offset, which is a zero point between two levels. */
static bool find_offset_parts(ph_lowering *l, const ph_view *w, ph_quantized *parts)
{
    const ph_view *scaled = ph_operand_behind(l, w, PH_MAP_ADD, 0),
                  *added = ph_operand_behind(l, w, PH_MAP_ADD, 1);
    double scale, offset;
    if (!scaled || !added || !find_parts(l, scaled, parts) || parts->zero || !parts->scale ||
        !ph_known_scalar(l, parts->scale, &scale) || !ph_known_scalar(l, added, &offset) ||
        !(fabs(offset) < UINT8_MAX * fabs(scale)))
        return false;
    parts->zero = ph_broadcast(l, ph_scalar(l, w->type, -offset / scale), w->shape);
    return ph_type_in(parts->levels->type, PH_BYTES);
}

/* Goes back from levels of 4 bits to the bytes that hold two each, where no line starts inside one.
 */
static void find_nibbles(ph_lowering *l, packed *p)
{
    const ph_view *levels = p->parts.levels;
    const int along = p->params.runs_along_n ? COLUMNS : WITHIN;
    ph_packed_bits bits;
    if (!ph_packed_bits_behind(levels->buffer->producer, &bits) || bits.bits != 4 ||
        bits.is_signed != (levels->type == PHASOR_INT8) || !ph_is_dense(bits.bytes))
        return;
    ph_view bytes = {bits.bytes->buffer, levels->type, levels->shape,
                     .offset = ph_add(bits.bytes->offset, ph_pin(levels->offset) / 2)};
    int64_t every_count = ph_pin(levels->offset) | ph_dim(levels, along);
    for (int axis = BLOCKS; axis <= COLUMNS; axis++) {
        const int64_t stride = ph_pin(levels->strides[axis]);
        every_count |= axis == along ? 0 : stride;
        bytes.strides[axis] = ph_number(axis == along ? 1 : stride / 2);
    }
    bytes.shape.dims[along] = ph_number(ph_dim(levels, along) / 2);
    if (every_count % 2)
        return;
    p->parts.levels = ph_keep_view(l, &bytes);
    p->params.has_nibbles = true;
}

static bool find_in_blocks(ph_lowering *l, const ph_view *b, int64_t size, packed *p)
{
    *p = (packed){0};
    b = in_blocks(l, b, size);
    if (!find_parts(l, b, &p->parts) && !find_offset_parts(l, b, &p->parts))
        return false;
    const ph_view *levels = p->parts.levels;
    p->params.runs_along_n = ph_equal(levels->strides[COLUMNS], 1);
    if (!ph_is_constant(levels) || ph_has_formulas(levels) ||
        (!p->params.runs_along_n && !ph_equal(levels->strides[WITHIN], 1)) ||
        (ph_dim(levels, BLOCKS) > 1 &&
         !ph_equal(levels->strides[BLOCKS], ph_mul(levels->strides[WITHIN], size))))
        return false;
    find_nibbles(l, p);
    return true;
}

static bool converts_halves(const ph_processor *processor)
{
    return processor->isa != PH_ISA_SCALAR && !ph_isa_is_narrow(processor->isa);
}

static bool find_packed(ph_lowering *l, const ph_view *b, packed *p)
{
    const ph_step *expansion = b->buffer->producer;
    if (b->type != PHASOR_FLOAT32 || !ph_is_constant(b) || !expansion ||
        expansion->primitive != PH_MAP || ph_is_for_device(l) || !ph_is_number(ph_length(b, -2)) ||
        !ph_is_number(ph_length(b, -1)))
        return false;
    for (int axis = 0; axis < b->shape.rank; axis++)
        if (ph_moves_along(b, axis) != (axis >= b->shape.rank - 2))
            return false;
    const int64_t count = ph_dim(b, -2) * ph_dim(b, -1);
    if (count < LEAST_LEVELS)
        return false;
    const ph_view *expanded = ph_step_output(expansion, 0);
    bool is_found = find_in_blocks(l, b, ph_dim(b, -2), p);
    /* Blocks are an axis of the step that expands them. */
    for (int axis = 1; !is_found && axis < expanded->shape.rank; axis++)
        is_found = ph_dim(expanded, axis) > 1 && find_in_blocks(l, b, ph_dim(expanded, axis), p);
    return is_found && (ph_type_in(p->parts.levels->type, PH_BYTES) ||
                        (count >= LEAST_HALVES && converts_halves(&l->planning->processor)));
}

bool ph_has_packed_weights(ph_lowering *l, const ph_step *product)
{
    packed p;
    return find_packed(l, product->operands[PH_B], &p);
}

static const ph_view *by_blocks(ph_lowering *l, const ph_view *values)
{
    return values ? ph_pick(l, values, WITHIN, 0) : NULL;
}

const ph_view *ph_keep_weights_packed(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    packed p;
    if (step->primitive != PH_GEMM || !find_packed(l, step->operands[PH_B], &p))
        return NULL;
    const ph_view *a = step->operands[PH_A], *addend = ph_step_input(step, PH_ADDEND);
    const ph_extent rows = ph_extents_product(&a->shape, 0, a->shape.rank - 1);
    const ph_extents shape = PH_EXTENTS(rows, ph_length(step->operands[PH_B], -1));
    p.params.activation = ((const ph_gemm_params *)step->params)->activation;
    return ph_emit(
        l, &(ph_emission){PH_PACKED_GEMM, PH_PARAMS(p.params),
                          PH_INPUTS(ph_reshape(l, a, PH_EXTENTS(rows, ph_length(a, -1))),
                                    p.parts.levels, addend ? ph_reshape(l, addend, shape) : NULL,
                                    by_blocks(l, p.parts.scale), by_blocks(l, p.parts.zero)),
                          PH_OUTPUT(a->type, shape)})[0];
}

/* A convolution would hold its filters as floats. One with large filters and a stride is as fast as
 * a product with its patches, which are then not much larger than its input. It comes before any
 * rule that gives the step an activation or a residual. */
const ph_view *ph_multiply_patches(ph_draft *draft, ph_step *step)
{
    enum { LEAST_WEIGHTS = 1 << 18, MOST_OVERLAP = 3, TIME = 2 };
    ph_lowering *l = &draft->lowering;
    const ph_conv_params *conv = step->params;
    if (step->primitive != PH_CONV || step->operands[1]->shape.rank != TIME + 1 ||
        conv->groups != 1)
        return NULL;
    const ph_view *x = step->operands[0], *w = step->operands[1], *y = ph_step_output(step, 0);
    if (!ph_is_constant(w) || ph_has_formulas(w) || ph_count(w) < LEAST_WEIGHTS)
        return NULL;
    const int64_t taps = ph_dim(w, TIME), stride = conv->window.strides[0],
                  dilation = conv->window.dilations[0], pad = conv->window.pads[0];
    const ph_view *matrix =
        ph_move_axis(l, ph_reshape(l, w, PH_EXTENTS(ph_dim(w, 0), ph_dim(w, 1) * taps)), 0, 1);
    packed p;
    if ((stride == 1 && taps > 1) || taps > MOST_OVERLAP * stride || pad < 0 ||
        !find_packed(l, matrix, &p))
        return NULL;
    const ph_extent count = ph_length(y, TIME), reached = ph_add(ph_mul(ph_sub(count, 1), stride),
                                                                 (taps - 1) * dilation + 1 - pad);
    x = ph_pad_axis(l, x, TIME, pad, ph_padding_up_to(reached, ph_length(x, TIME), pad),
                    PH_PAD_CONSTANT);
    x = ph_move_axis(l, ph_frames(l, x, TIME, count, stride, taps, dilation), TIME, 1);
    x = ph_reshape(l, x, PH_EXTENTS(ph_length(y, 0), count, ph_length(matrix, 0)));
    return ph_move_axis(l, ph_matmul(l, x, matrix, ph_step_input(step, 2)), 1, TIME);
}
