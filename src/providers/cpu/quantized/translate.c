#include "providers/cpu/quantized/translate.h"

#include "providers/cpu/cpu.h"
#include "providers/cpu/tile/tiles.h"

enum { X, TABLE, Y, OPERANDS };

typedef struct translation {
    const ph_translate_loops *loops; /* NULL where rows are short, or not contiguous */
    int64_t strides[PH_TILE_RANK][OPERANDS];
} translation;

static phasor_status *translate_tile(const void *state, void *const *at, const int64_t *extents,
                                     const ph_run *run)
{
    const translation t = *(const translation *)state;
    const uint8_t *table = at[TABLE];
    (void)run;
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t row = 0, count = extents[0]; row < extents[1]; row++) {
            const uint8_t *x =
                (const uint8_t *)at[X] + plane * t.strides[2][X] + row * t.strides[1][X];
            uint8_t *y = (uint8_t *)at[Y] + plane * t.strides[2][Y] + row * t.strides[1][Y];
            for (int64_t i = t.loops ? t.loops->translate(y, x, count, table) : 0; i < count; i++)
                y[i * t.strides[0][Y]] = table[x[i * t.strides[0][X]]];
        }
    return NULL;
}

static ph_kernel prepare_translation(ph_planning *planning, const ph_bound_step *step)
{
    enum { TILE = 1 << 14, LEAST_ROW = 64 };
    const ph_array *x = step->operands[X];
    const ph_array table = {.type = x->type, .shape = x->shape}; /* which stands still */
    ph_nest nest;
    ph_nest_of_views(&nest, (const ph_array *[]){x, &table, step->operands[Y]}, OPERANDS);
    ph_nest_simplify(&nest, Y);
    const ph_cut cut = ph_cut_nest(&nest, TILE, TILE);
    translation *t = PH_NEW(planning->plan, translation);
    for (int axis = 0; axis < PH_TILE_RANK; axis++)
        for (int i = 0; i < OPERANDS; i++)
            t->strides[axis][i] = nest.axes[axis].strides[i];
    const ph_translate_loops *loops = ph_translate_variant(planning->processor.isa);
    if (loops->translate && t->strides[0][X] == 1 && t->strides[0][Y] == 1 &&
        nest.axes[0].extent >= LEAST_ROW)
        t->loops = loops;
    return ph_tiled_kernel(planning, "translate", &nest, &cut,
                           (ph_tile_work){translate_tile, t, 1, 0});
}

const ph_kernel_family ph_cpu_translate = {PH_TRANSLATE, ph_takes_any_view, prepare_translation};
