#include "providers/cpu/reduce/scan.h"
#include "simd/convert.h"

#if PH_REAL_BITS == 32
const ph_scan_loops PH_VARIANT(ph_vector_scans) = {0};
#else

PH_INLINE void add_one(const ph_scan *s, const void *x, void *y, double *total)
{
    double before = *total;
    *total += *(const float *)x;
    *(float *)y = (float)(s->exclusive ? before : *total);
}

static phasor_status *sum_along(const void *state, void *const *at, const int64_t *extents,
                                const ph_run *run)
{
    const ph_scan s = *(const ph_scan *)state;
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t line = 0, n = extents[0]; line < extents[1]; line++) {
            const char *x = (const char *)at[0] + plane * s.from[2] + line * s.from[1];
            char *y = (char *)at[1] + plane * s.to[2] + line * s.to[1];
            double total = 0;
            for (int64_t i = 0; i < n;) {
                PH_TRY(ph_check_stop_at(run, i, PH_SCAN_STOP_PERIOD));
                for (int64_t end = ph_min(i + PH_SCAN_STOP_PERIOD, n); i < end; i++)
                    add_one(&s, x + i * s.from[0], y + i * s.to[0], &total);
            }
        }
    return NULL;
}

PH_INLINE void add_row(const ph_scan *s, const float *x, float *y, double *totals, int64_t count)
{
    int64_t i = 0;
    for (; count - i >= LANES; i += LANES) {
        vec before = vload(totals + i), after = before + vload_floats(x + i);
        vstore(totals + i, after);
        vstore_floats(y + i, s->exclusive ? before : after);
    }
    for (; i < count; i++)
        add_one(s, x + i, y + i, totals + i);
}

static phasor_status *sum_across(const void *state, void *const *at, const int64_t *extents,
                                 const ph_run *run)
{
    const ph_scan s = *(const ph_scan *)state;
    _Alignas(vec) double totals[PH_SCAN_COLUMNS];
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t first = 0, n = extents[0]; first < extents[1]; first += PH_SCAN_COLUMNS) {
            const char *x = (const char *)at[0] + plane * s.from[2] + first * s.from[1];
            char *y = (char *)at[1] + plane * s.to[2] + first * s.to[1];
            int64_t count = ph_min(extents[1] - first, PH_SCAN_COLUMNS);
            memset(totals, 0, (size_t)count * sizeof *totals);
            for (int64_t i = 0; i < n; i++) {
                PH_TRY(ph_check_stop_at(run, i, PH_SCAN_STOP_PERIOD));
                add_row(&s, (const float *)(x + i * s.from[0]), (float *)(y + i * s.to[0]), totals,
                        count);
            }
        }
    return NULL;
}

const ph_scan_loops PH_VARIANT(ph_vector_scans) = {sum_along, sum_across};
#endif
