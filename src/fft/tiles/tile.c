/* A complex transform of any length in each lane of a tile. */
#include "fft/kernels.h"

/* Leaves the spectrum in the tile, and returns the convolution, with element j in row -j. */
static const cvec *convolve(const ph_fft_tile_plan *plan, cvec *tile, forecasts *soon)
{
    const ph_fft_tile_plan *inner = plan->inner;
    cvec *second = tile + inner->length + 2;
    run_passes(inner, tile, &(forecasts){0});
    for (int64_t k = 0; k < inner->length; k++)
        cset(second + inner->row_of[k], cmul(cget(tile + k), csplat(plan->convolution.filter, k)));
    run_passes(inner, second, soon);
    return second;
}

static void rader(const ph_fft_tile_plan *plan, cvec *tile, forecasts *soon)
{
    cvec first = cget(tile + plan->row_of[0]);
    const cvec *convolved = convolve(plan, tile, soon);
    cset(tile, cadd(cget(tile), first));
    for (int64_t j = 0; j < plan->length - 1; j++)
        cset(tile + plan->convolution.order[j], cadd(cget(convolved + j), first));
}

static void bluestein(const ph_fft_tile_plan *plan, cvec *tile, forecasts *soon)
{
    const uint32_t *row_of = plan->inner->row_of;
    const void *chirp = plan->convolution.chirp;
    int64_t length = plan->length, inner_length = plan->inner->length;
    for (int64_t j = 0; j < length; j++)
        cset(tile + row_of[j], cmul(cget(tile + row_of[j]), csplat(chirp, j)));
    for (int64_t j = length; j < inner_length; j++)
        cset(tile + row_of[j], (cvec){vzero(), vzero()});
    const cvec *convolved = convolve(plan, tile, soon);
    cset(tile, cget(convolved));
    for (int64_t k = 1; k < length; k++)
        cset(tile + k, cmul(cget(convolved + inner_length - k), csplat(chirp, k)));
}

void transform_tile(const ph_fft_tile_plan *plan, cvec *tile, forecasts *soon)
{
    if (plan->method == PH_METHOD_PASSES)
        run_passes(plan, tile, soon);
    else if (plan->method == PH_METHOD_RADER)
        rader(plan, tile, soon);
    else
        bluestein(plan, tile, soon);
}
