/* Chooses how to multiply bytes, and packs a constant b. */
#include "providers/cpu/gemm/bytes.h"

typedef struct setting {
    ph_planning *planning;
    const ph_step *step;
    const ph_byte_kernels *kernels;
    ph_byte_plan *plan;
} setting;

static bool has_constant_b(const setting *s, const ph_product *product)
{
    const ph_view *zeros = ph_product_view(product, s->step, PH_B_ZERO);
    return product->k > 0 && ph_is_constant(ph_product_view(product, s->step, PH_B)) &&
           (!zeros || ph_is_constant(zeros));
}

/* In cycles. What is not contiguous moves an element at a time. */
static double cost(const setting *s, const ph_product *product)
{
    double m = (double)product->m, n = (double)product->n, k = (double)product->k;
    double lanes = s->kernels->lanes, vector = 1 / lanes;
    double padded_n = (double)ph_round_up(product->n, s->kernels->lanes);
    double total = m * padded_n * k / (4 * lanes) + 20 * m;
    total += m * k * (product->strides[PH_A].column == 1 ? vector / 2 : 1.5);
    total += m * n * (product->strides[PH_Y].column == 1 ? vector : 1.5);
    if (!has_constant_b(s, product))
        total += k * n * (product->strides[PH_B].column == 1 ? vector : 1.5);
    return total;
}

static int64_t packed_size(const setting *s)
{
    return (PH_LINE_HEAD + s->plan->words) *
           ph_round_up(s->plan->product.n, s->kernels->panel_width);
}

static const void *pack_constant(ph_region *memory, void *argument)
{
    const setting *s = argument;
    const ph_byte_plan *plan = s->plan;
    ph_product distinct = ph_product_distinct(&plan->product, PH_B);
    const ph_view *zero_view = ph_product_view(&distinct, s->step, PH_B_ZERO);
    const uint8_t *b = ph_constant_data(s->planning, ph_product_view(&distinct, s->step, PH_B));
    const uint8_t *zeros = zero_view ? ph_constant_data(s->planning, zero_view) : NULL;
    int64_t size = packed_size(s);
    uint32_t *packed = ph_region_alloc_data(
        memory, ph_size_mul((size_t)size * sizeof *packed, (size_t)distinct.matrices));
    for (int64_t matrix = 0; matrix < distinct.matrices; matrix++) {
        int64_t offsets[PH_ROLES];
        ph_product_offsets(&distinct, matrix, offsets);
        for (int64_t column = 0; column < distinct.n; column += s->kernels->panel_width)
            s->kernels->pack(plan, packed + matrix * size + column * (PH_LINE_HEAD + plan->words),
                             b + offsets[PH_B], zeros ? zeros + offsets[PH_B_ZERO] : NULL, column);
    }
    return packed;
}

static const ph_byte_kernels *kernels_for(ph_isa isa)
{
    const ph_byte_kernels *kernels = ph_byte_variant(isa, false);
#ifdef __x86_64__
    if (kernels->with_vnni && __builtin_cpu_supports("avx512vnni"))
        return kernels->with_vnni;
#endif
    return kernels;
}

ph_kernel ph_prepare_byte_product(ph_planning *planning, const ph_step *step)
{
    ph_byte_plan *plan = PH_NEW(planning->plan, ph_byte_plan);
    const ph_byte_kernels *kernels = kernels_for(planning->isa);
    setting s = {planning, step, kernels, plan};
    ph_product given = ph_product_of(step), swapped = ph_product_swapped(&given);
    ph_product *product = &plan->product;
    *product = cost(&s, &swapped) < cost(&s, &given) ? swapped : given;
    /* Each task packs its rows of a, so it takes several panels where those cost nothing. */
    ph_product_split(product, PH_BYTE_TILE_ROWS,
                     (int64_t)kernels->panel_width * (has_constant_b(&s, product) ? 8 : 2),
                     kernels->lanes * kernels->word_steps);
    plan->words = ph_ceil_div(product->k, kernels->word_steps);
    plan->a_pitch = ph_round_up(plan->words, kernels->lanes) + ph_max(kernels->lanes, PH_LINE_HEAD);
    plan->flips[PH_A] = ph_product_view(product, step, PH_A)->type == PHASOR_INT8 ? 0x80 : 0;
    plan->flips[PH_B] = ph_product_view(product, step, PH_B)->type == PHASOR_UINT8 ? 0x80 : 0;

    ph_kernel kernel = {.name = kernels->word_steps == 4 ? "gemm bytes, vnni" : "gemm bytes",
                        .run = kernels->run,
                        .state = plan};
    if (has_constant_b(&s, product)) {
        ph_hash key = ph_hash_pair(ph_hash_string((ph_hash){0}, "gemm byte weights"),
                                   (uint64_t)kernels->panel_width, (uint64_t)kernels->word_steps);
        plan->b = ph_shared(planning, ph_product_hash(key, product, step, PH_B), pack_constant, &s);
        ph_product_relocate(product, PH_B, packed_size(&s));
        kernel.packed_inputs = 1U << product->operands[PH_B];
    } else {
        plan->panel_bytes = ph_align((size_t)((PH_LINE_HEAD + plan->words) * kernels->panel_width) *
                                     sizeof(uint32_t));
    }
    plan->scratch_bytes = plan->panel_bytes + PH_ALIGNMENT +
                          (size_t)(product->task_rows * plan->a_pitch) * sizeof(uint32_t);
    kernel.thread_scratch_bytes = plan->scratch_bytes;
    return kernel;
}
