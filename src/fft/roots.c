#include "fft/roots.h"

#include <tgmath.h>

/* Cosines and sines of `count` multiples of an angle, which is counted in octants / order. */
static const ph_precise *multiples(ph_region *region, int64_t order, int64_t angle, int64_t count)
{
    const ph_precise octant = 0.785398163397448309615660845819875721L;
    ph_precise *table = PH_NEW_ARRAY(region, ph_precise, 2 * count);
    for (int64_t i = 0; i < count; i++) {
        ph_precise radians = octant * (ph_precise)(i * angle) / (ph_precise)order;
        table[2 * i] = cos(radians);
        table[2 * i + 1] = sin(radians);
    }
    return table;
}

ph_roots ph_roots_create(ph_region *region, int64_t order)
{
    int shift = 0;
    while (order >> 2 * shift > 1)
        shift++;
    int64_t step = (int64_t)1 << shift;
    return (ph_roots){order, shift, multiples(region, order, step, order / step + 1),
                      multiples(region, order, 1, step)};
}

ph_complex ph_root(const ph_roots *roots, int64_t k)
{
    int64_t octant = roots->order, angle = 8 * (k < 0 ? k + octant : k);
    bool lower_half = angle > 4 * octant;
    angle = lower_half ? 8 * octant - angle : angle;
    bool left_half = angle > 2 * octant;
    angle = left_half ? 4 * octant - angle : angle;
    bool steep = angle > octant;
    angle = steep ? 2 * octant - angle : angle;

    const ph_precise *a = roots->coarse + 2 * (angle >> roots->shift);
    const ph_precise *b = roots->fine + 2 * (angle & (((int64_t)1 << roots->shift) - 1));
    double major = (double)(a[0] * b[0] - a[1] * b[1]), minor = (double)(a[0] * b[1] + a[1] * b[0]);
    double cosine = steep ? minor : major, sine = steep ? major : minor;
    return (ph_complex){left_half ? -cosine : cosine, lower_half ? sine : -sine};
}
