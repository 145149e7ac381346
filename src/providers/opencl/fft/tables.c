#include "providers/opencl/fft/tables.h"

#include <string.h>

#include "fft/plan/planner.h"
#include "providers/bands.h"

static ph_fft_planner planner_in(ph_region *memory, phasor_type type, ph_isa isa)
{
    bool is_double = type == PHASOR_FLOAT64;
    return (ph_fft_planner){.keep = memory,
                            .work = memory,
                            .isa = isa,
                            .is_double = is_double,
                            .kernels = ph_fft_kernels_for(isa, is_double)};
}

typedef struct twiddle_order {
    phasor_type type;
    int length;
    const ph_cl_fft_stages *stages;
} twiddle_order;

static const void *fill_twiddles(ph_region *memory, void *argument, size_t *bytes)
{
    const twiddle_order *order = argument;
    const ph_cl_fft_stages *stages = order->stages;
    ph_fft_planner planner = planner_in(memory, order->type, 0);
    *bytes = (size_t)(stages->at[stages->count - 1].twiddles + order->length) *
             ph_fft_pair_bytes(&planner);
    void *table = ph_region_alloc(memory, *bytes);
    ph_roots roots = ph_roots_create(memory, order->length);
    for (const ph_cl_fft_stage *stage = stages->at; stage < stages->at + stages->count; stage++) {
        int step = order->length / stage->span / stage->radix;
        for (int k = 1; k < stage->radix; k++)
            for (int j = 0; j < stage->span; j++)
                ph_fft_set_pair(&planner, table, stage->twiddles + k * stage->span + j,
                                ph_root(&roots, k * j * step));
    }
    return table;
}

const ph_cl_table *ph_cl_fft_twiddles(ph_planning *planning, phasor_type type, int length,
                                      const ph_cl_fft_stages *stages)
{
    ph_hash key = ph_hash_pair(ph_hash_string((ph_hash){0}, "opencl twiddles"), type, 0);
    for (int i = 0; i < stages->count; i++)
        key = ph_hash_pair(key, (uint64_t)stages->at[i].radix, (uint64_t)stages->at[i].span);
    return ph_cl_shared_table(planning, key, fill_twiddles, &(twiddle_order){type, length, stages});
}

typedef struct root_order {
    phasor_type type;
    ph_isa isa;
    bool is_whole;
    const ph_cl_fft_arguments *arguments;
    int64_t count;
} root_order;

/* The entries that root() in access.cl needs, for roots 0 to count - 1. */
static int entries_for(const root_order *order, int count)
{
    int shift = order->arguments->root_shift;
    return order->is_whole ? count : (1 << shift) + (count >> shift) + 1;
}

static void set_roots(const ph_fft_planner *planner, const root_order *order, void *table,
                      int start, int64_t of_order, int count)
{
    ph_roots roots = ph_roots_create(planner->work, of_order);
    int fine_count = order->is_whole ? 0 : 1 << order->arguments->root_shift;
    for (int k = 0; k < fine_count; k++) {
        ph_complex root = ph_root(&roots, k % of_order);
        /* cos - 1, without its cancellation */
        root.re = root.re > 0 ? -root.im * root.im / (1 + root.re) : root.re - 1;
        ph_fft_set_pair(planner, table, start + k, root);
    }
    int64_t step = order->is_whole ? 1 : fine_count;
    for (int64_t k = 0; k * step < count; k++)
        ph_fft_set_pair(planner, table, start + fine_count + k, ph_root(&roots, k * step));
}

static const void *fill_roots(ph_region *memory, void *argument, size_t *bytes)
{
    const root_order *order = argument;
    const ph_cl_fft_arguments *a = order->arguments;
    ph_fft_planner planner = planner_in(memory, order->type, order->isa);
    size_t pair = ph_fft_pair_bytes(&planner);
    *bytes = (size_t)ph_max(order->count, 1) * pair;
    char *table = ph_region_alloc(memory, *bytes);
    if (!order->is_whole)
        set_roots(&planner, order, table, a->pass_roots, a->total, a->total);
    if (a->points < a->signal_length)
        set_roots(&planner, order, table, a->real_roots, a->signal_length, a->points);
    if (a->total != a->points) {
        ph_fft_convolution made =
            ph_fft_plan_convolution(&planner, PH_METHOD_BLUESTEIN, a->points, a->total, false);
        memcpy(table + (size_t)a->chirp * pair, made.chirp, (size_t)a->points * pair);
        memcpy(table + (size_t)a->filter * pair, made.filter, (size_t)a->total * pair);
    }
    return table;
}

const ph_cl_table *ph_cl_fft_roots(ph_planning *planning, phasor_type type, bool is_whole,
                                   ph_cl_fft_arguments *arguments)
{
    ph_cl_fft_arguments *a = arguments;
    root_order order = {type, planning->processor.isa, is_whole, a, 0};
    while (a->total >> 2 * a->root_shift > 1)
        a->root_shift++;
    bool is_chirped = a->total != a->points;
    a->pass_roots = 0;
    a->real_roots = is_whole ? 0 : entries_for(&order, a->total);
    a->chirp = a->real_roots + (a->points < a->signal_length ? entries_for(&order, a->points) : 0);
    a->filter = a->chirp + (is_chirped ? a->points : 0);
    order.count = a->filter + (is_chirped ? a->total : 0);

    const int64_t key[] = {type, is_whole, a->signal_length, a->points, a->total};
    return ph_cl_shared_table(
        planning, ph_hash_bytes(ph_hash_string((ph_hash){0}, "opencl roots"), key, sizeof key),
        fill_roots, &order);
}

typedef struct band {
    int32_t first, count, weights, unused;
} band;

typedef struct bank_order {
    ph_planning *planning;
    const ph_array *matrix;
} bank_order;

static const void *fill_bank(ph_region *memory, void *argument, size_t *bytes)
{
    const bank_order *order = argument;
    phasor_type type = order->matrix->type;
    size_t size = phasor_type_size(type), count = (size_t)ph_array_dim(order->matrix, 1);
    const ph_fft_bank *bank = ph_find_bands(order->planning, memory, order->matrix);
    size_t weights = 0;
    for (size_t k = 0; k < count; k++)
        weights += (size_t)bank->bands[k].count;
    *bytes = count * sizeof(band) + weights * size;
    band *bands = ph_region_alloc(memory, *bytes);
    memcpy(bands + count, bank->weights, weights * size);
    for (size_t k = 0, at = count * sizeof(band) / size; k < count; at += (size_t)bands[k++].count)
        bands[k] = (band){.first = (int32_t)bank->bands[k].first,
                          .count = (int32_t)bank->bands[k].count,
                          .weights = (int32_t)at};
    return bands;
}

const ph_cl_table *ph_cl_fft_bank(ph_planning *planning, const ph_array *matrix)
{
    return ph_cl_shared_table(planning,
                              ph_hash_array(ph_hash_string((ph_hash){0}, "opencl bank"), matrix),
                              fill_bank, &(bank_order){planning, matrix});
}
