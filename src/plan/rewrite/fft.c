/* Moves the work around a transform into it, where it runs on a tile that is in cache. */
#include <math.h>

#include "plan/rewrite/linear.h"

static const ph_fft_params *params_of(const ph_step *fft)
{
    return fft->params;
}

static bool is_forward(const ph_step *fft)
{
    return params_of(fft)->kind == PH_FFT_FORWARD || params_of(fft)->kind == PH_FFT_REAL_TO_COMPLEX;
}

/* A map that multiplies or divides by a constant. */
typedef struct scaling {
    const ph_view *x, *factor;
    bool divides;
} scaling;

static bool find_scaling(const ph_step *map, scaling *found)
{
    ph_map_op op = ph_only_op(map);
    if (op != PH_MAP_MUL && op != PH_MAP_DIV)
        return false;
    int constant = op == PH_MAP_MUL && ph_is_constant(map->operands[0]) ? 0 : 1;
    *found = (scaling){map->operands[1 - constant], map->operands[constant], op == PH_MAP_DIV};
    return ph_is_constant(found->factor);
}

/* The transform with `x` as its input, and with a factor on its signal's or its spectrum's side. */
static const ph_view *with_factor(ph_draft *draft, const ph_step *fft, const ph_view *x,
                                  const ph_view *factor, bool divides, bool is_on_signal)
{
    ph_lowering *l = &draft->lowering;
    ph_fft_params params = *params_of(fft);
    const ph_view *inputs[] = {x, ph_step_input(fft, 1), ph_step_input(fft, 2)};
    double value;
    if (ph_known_scalar(l, factor, &value)) {
        params.scale = divides ? params.scale / value : params.scale * value;
        /* The data might overflow or vanish on the way, where it did not before. */
        if (!(fabs(params.scale) > 0x1p-32 && fabs(params.scale) < 0x1p32))
            return NULL;
    } else if (is_on_signal && !divides && ph_varies_only_along(factor, factor->shape.rank - 2)) {
        const ph_view *window = ph_line_of(draft, factor, -2);
        window = ph_slice(l, window, 0, 0, ph_min(ph_count(window), params.length), 1);
        inputs[1] = inputs[1] ? ph_binary(l, PH_MAP_MUL, inputs[1], window) : window;
    } else {
        return NULL;
    }
    return ph_emit_like(draft, fft, &params, inputs, 3, &ph_step_output(fft, 0)->shape);
}

static const ph_view *fold_input(ph_draft *draft, const ph_step *fft)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *read = fft->operands[0];
    scaling found;
    ph_view x, factor;
    if (!find_scaling(ph_made_by(read, PH_MAP), &found) || !ph_is_read_once(read) ||
        !ph_look_through(read, found.x, &x) || !ph_look_through(read, found.factor, &factor))
        return NULL;
    return with_factor(draft, fft, ph_keep_view(l, &x), ph_keep_view(l, &factor), found.divides,
                       is_forward(fft));
}

static const ph_view *fold_output(ph_draft *draft, const ph_step *map)
{
    scaling found;
    const ph_step *fft = find_scaling(map, &found) ? ph_made_by(found.x, PH_FFT) : NULL;
    if (!fft || !ph_is_read_once(found.x) || params_of(fft)->result != PH_FFT_VALUES)
        return NULL;
    const ph_view *factor = ph_pull_back(draft, found.x, found.factor);
    const ph_view *y =
        factor ? with_factor(draft, fft, fft->operands[0], factor, found.divides, !is_forward(fft))
               : NULL;
    return y ? ph_moved_to(draft, found.x, y) : NULL;
}

const ph_view *ph_fold_into_fft(ph_draft *draft, ph_step *step)
{
    /* A factor that is applied elsewhere rounds elsewhere, and other bins come out as exact zeros.
     */
    if (ph_needs(step, PH_NEEDS_ITS_NOISE))
        return NULL;
    return step->primitive == PH_FFT ? fold_input(draft, step) : fold_output(draft, step);
}

/* What a view is the square of, whatever its sign. */
static bool find_root(ph_lowering *l, const ph_view *view, ph_view *root)
{
    const ph_step *square = ph_made_by(view, PH_MAP);
    if (ph_only_op(square) != PH_MAP_MUL ||
        !ph_same_view(square->operands[0], square->operands[1]) ||
        !ph_look_through(view, square->operands[0], root))
        return false;
    const ph_view signed_root = *root;
    const ph_step *map = ph_made_by(root, PH_MAP);
    if (ph_only_op(map) == PH_MAP_NEG)
        return ph_look_through(&signed_root, map->operands[0], root);
    scaling found;
    ph_view factor;
    double value;
    if (find_scaling(map, &found))
        return ph_look_through(&signed_root, found.factor, &factor) &&
               ph_known_scalar(l, &factor, &value) && fabs(value) == 1 &&
               ph_look_through(&signed_root, found.x, root);
    return true;
}

static const ph_view *with_result(ph_draft *draft, const ph_step *fft, ph_fft_result result)
{
    ph_fft_params params = *params_of(fft);
    params.result = result;
    ph_extents shape = ph_step_output(fft, 0)->shape;
    shape.dims[shape.rank - 1] = ph_number(1);
    return ph_emit_like(draft, fft, &params, fft->operands, fft->input_count, &shape);
}

static bool halve(ph_extent *extent)
{
    if (!ph_splits_evenly(*extent, ph_number(2)))
        return false;
    *extent = ph_div(*extent, 2);
    return true;
}

static void fold_sum_of_squares(ph_draft *draft, ph_step *sum)
{
    ph_lowering *l = &draft->lowering;
    ph_view a, b;
    if (!find_root(l, sum->operands[0], &a) || !find_root(l, sum->operands[1], &b))
        return;
    const ph_step *fft = ph_made_by(&a, PH_FFT);
    if (!fft || b.buffer != a.buffer || !is_forward(fft) || params_of(fft)->result != PH_FFT_VALUES)
        return;
    const bool is_real_first = ph_less(a.offset, b.offset);
    ph_view *re = is_real_first ? &a : &b, *im = is_real_first ? &b : &a;
    im->offset = ph_sub(im->offset, 1);
    if (!ph_same_view(re, im) || !halve(&re->offset))
        return;
    for (int axis = 0; axis < re->shape.rank; axis++)
        if (ph_moves_along(re, axis) && !halve(&re->strides[axis]))
            return;
    /* Try it, and go back if something else still needs the complex values. */
    const ph_step before = *sum;
    ph_substitute(draft, sum, ph_moved_to(draft, re, with_result(draft, fft, PH_FFT_POWER)));
    if (ph_is_live(fft)) {
        ph_draft_replace(draft, sum,
                         &(ph_emission){PH_MAP, before.params, before.params_size, before.operands,
                                        .input_count = before.input_count},
                         ph_step_output(&before, 0));
        sum->rewrites = before.rewrites;
    }
}

/* Exporters write a power as abs(z) ** 2, with a root that the square undoes. */
static const ph_view *fold_square(ph_draft *draft, const ph_step *product)
{
    const ph_view *root = product->operands[0];
    const ph_step *fft = ph_made_by(root, PH_FFT);
    if (!fft || !ph_same_view(root, product->operands[1]) || root->buffer->storage->uses != 2 ||
        params_of(fft)->result != PH_FFT_MAGNITUDE || ph_step_input(fft, 2))
        return NULL;
    return ph_moved_to(draft, root, with_result(draft, fft, PH_FFT_POWER));
}

const ph_view *ph_fold_power(ph_draft *draft, ph_step *step)
{
    if (ph_only_op(step) == PH_MAP_MUL)
        return fold_square(draft, step);
    if (ph_only_op(step) == PH_MAP_ADD)
        fold_sum_of_squares(draft, step);
    if (ph_only_op(step) != PH_MAP_SQRT)
        return NULL;
    const ph_view *power = step->operands[0];
    const ph_step *fft = ph_made_by(power, PH_FFT);
    if (!fft || !ph_is_read_once(power) || params_of(fft)->result != PH_FFT_POWER ||
        ph_step_input(fft, 2))
        return NULL;
    return ph_moved_to(draft, power, with_result(draft, fft, PH_FFT_MAGNITUDE));
}

/* A product's constant operand as [terms, results], if it is the same for every batch and banded.
 */
static const ph_view *banded_operand(ph_lowering *l, const ph_step *gemm, int operand)
{
    const ph_view *bank = gemm->operands[operand];
    while (bank->shape.rank > 2 && !ph_moves_along(bank, 0))
        bank = ph_pick(l, bank, 0, 0);
    if (bank->shape.rank > 2)
        return NULL;
    bank = operand == 0 ? ph_move_axis(l, bank, 0, 1) : bank;
    return ph_is_banded(l, bank) ? bank : NULL;
}

const ph_view *ph_fold_bank(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    if (step->primitive != PH_GEMM || ph_is_empty(step->operands[0]))
        return NULL;
    int constant = ph_is_constant(step->operands[0]) ? 0 : 1;
    ph_view spectrum = *step->operands[1 - constant];
    if (!ph_is_constant(step->operands[constant]) || !ph_is_read_once(&spectrum) ||
        !ph_type_in(spectrum.type, PH_REALS))
        return NULL;
    /* A front end may transform in double and go on in float. */
    const ph_step *cast = ph_made_by(&spectrum, PH_MAP);
    if (ph_only_op(cast) == PH_MAP_CAST && cast->operands[0]->type == PHASOR_FLOAT64 &&
        !ph_look_through(step->operands[1 - constant], cast->operands[0], &spectrum))
        return NULL;
    const ph_step *fft = ph_made_by(&spectrum, PH_FFT);
    if (!fft || !ph_is_read_once(&spectrum) || params_of(fft)->result == PH_FFT_VALUES ||
        ph_step_input(fft, 2))
        return NULL;

    ph_extents shape = ph_step_output(fft, 0)->shape;
    int bins = shape.rank - 2, terms = spectrum.shape.rank - 2 + constant;
    ph_walk walk;
    if (!ph_find_walk(&spectrum, &shape, &walk) || ph_only_mover(&spectrum, &walk, bins) != terms ||
        !ph_equal(walk.steps[terms], 1))
        return NULL;
    const ph_view *bank = banded_operand(l, step, constant);
    if (!bank)
        return NULL;
    ph_fft_params params = *params_of(fft);
    params.first += ph_pin(walk.origin[bins]);
    walk.origin[bins] = ph_number(0);
    shape.dims[bins] = spectrum.shape.dims[terms] = ph_length(bank, 1);
    const ph_view *inputs[] = {fft->operands[0], ph_step_input(fft, 1),
                               ph_cast(l, bank, spectrum.type)};
    ph_view bands =
        ph_walk_over(&spectrum, &walk, ph_emit_like(draft, fft, &params, inputs, 3, &shape));
    const ph_view *y = ph_cast(l, ph_keep_view(l, &bands), ph_step_output(step, 0)->type);
    return ph_step_input(step, 2) ? ph_binary(l, PH_MAP_ADD, y, step->operands[2]) : y;
}

/* Steps from a view to the operand of the map that makes it, if that is `op` with a constant. */
static bool peel(ph_lowering *l, ph_view *view, ph_map_op op, double *value)
{
    const ph_step *map = ph_made_by(view, PH_MAP);
    if (ph_only_op(map) != op || !ph_is_read_once(view))
        return false;
    const int constant = ph_is_constant(map->operands[0]) ? 0 : 1;
    double found;
    ph_view operand;
    if (!ph_known_scalar(l, map->operands[constant], &found) || isnan(found) ||
        !ph_look_through(view, map->operands[1 - constant], &operand))
        return false;
    l->rewrites |= map->rewrites;
    *view = operand;
    *value = found;
    return true;
}

/* The logarithm of a bank's sums, with the bounds before it; and later a factor after it. */
const ph_view *ph_fold_logarithm(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    ph_logarithm terms = {-INFINITY, INFINITY, 0, 1};
    scaling found;
    ph_view sums;
    const bool scales = find_scaling(step, &found);
    if (scales) {
        sums = *found.x;
    } else if (ph_only_op(step) == PH_MAP_LOG) {
        sums = *step->operands[0];
        peel(l, &sums, PH_MAP_ADD, &terms.offset);
        peel(l, &sums, PH_MAP_MIN, &terms.high);
        peel(l, &sums, PH_MAP_MAX, &terms.low);
    } else {
        return NULL;
    }
    const ph_step *fft = ph_made_by(&sums, PH_FFT);
    if (!fft || !ph_step_input(fft, 2) || !ph_is_read_once(&sums) || ph_is_for_device(l) ||
        fft->rewrites & PH_PLACED_ON_DEVICE)
        return NULL;
    ph_fft_params params = *params_of(fft);
    double value;
    if (scales) {
        if (ph_needs(step, PH_NEEDS_EXACT_SUMS) || !ph_known_scalar(l, found.factor, &value))
            return NULL;
        params.logarithm.factor *= found.divides ? 1 / value : value;
    } else if (params.logarithm.factor == 0) {
        params.logarithm = terms;
    } else {
        return NULL;
    }
    if (!(fabs(params.logarithm.factor) > 0x1p-32 && fabs(params.logarithm.factor) < 0x1p32))
        return NULL;
    return ph_moved_to(draft, &sums,
                       ph_emit_like(draft, fft, &params, fft->operands, fft->input_count,
                                    &ph_step_output(fft, 0)->shape));
}
