/* PH_POOL against its definition. */
#include <math.h>

#include "tests/support/kernel.h"

static double reference(const ph_pool_params *p, const ph_array *x, const ph_array *y,
                        int64_t output)
{
    int rank = x->shape.rank - 2;
    int64_t taps = 1, inside = 0, padded = 0;
    for (int i = 0; i < rank; i++)
        taps *= p->taps[i];
    double sum = 0, largest = -INFINITY;
    for (int64_t k = 0; k < taps; k++) {
        int64_t tap = k, rest = output, input = 0, step = 1;
        bool in_x = true, in_padding = true;
        for (int i = rank - 1; i >= 0; i--) {
            int64_t at = rest % ph_array_dim(y, i + 2) * p->window.strides[i] +
                         tap % p->taps[i] * p->window.dilations[i] - p->window.pads[i];
            in_x &= at >= 0 && at < ph_array_dim(x, i + 2);
            in_padding &= at < ph_array_dim(x, i + 2) + p->end_pads[i];
            input += at * step;
            step *= ph_array_dim(x, i + 2);
            rest /= ph_array_dim(y, i + 2);
            tap /= p->taps[i];
        }
        padded += in_padding;
        if (!in_x)
            continue;
        double value = view_get(x, rest * step + input);
        largest = isnan(value) || value > largest ? value : largest;
        sum += value;
        inside++;
    }
    const double results[] = {largest, sum, sum / (double)inside, sum / (double)padded};
    return results[p->op];
}

static void check(const ph_pool_params *p, phasor_type type, ph_shape input, uint64_t seed)
{
    ph_shape output = input;
    for (int i = 0; i + 2 < input.rank; i++) {
        int64_t room = input.dims[i + 2] + p->window.pads[i] + p->end_pads[i] -
                       (p->taps[i] - 1) * p->window.dilations[i] - 1;
        /* Every other case rounds up, so that its last window hangs over the padding. */
        output.dims[i + 2] =
            (ph_max(room, 0) + (seed % 2 ? p->window.strides[i] - 1 : 0)) / p->window.strides[i] +
            1;
    }
    FOR_EACH_ISA (isa) {
        kernel_rig rig;
        rig_open(&rig, isa, 1 + (ph_shape_count(&input) > 100000));
        const ph_array *x = rig_tensor(&rig, type, input), *y = rig_tensor(&rig, type, output);
        if (seed % 5 == 0 && ph_array_count(x))
            view_set(x, (int64_t)seed % ph_array_count(x), NAN);
        assert_ok(rig_run(&rig, (ph_bound_step){PH_POOL, p, sizeof *p, 1, 1,
                                                .operands = (const ph_array *[]){x, y}}));
        double tolerance = p->op == PH_POOL_MAX ? 0 : type == PHASOR_FLOAT32 ? 1e-5 : 1e-13;
        for (int64_t i = 0; i < ph_array_count(y); i++) {
            double want = reference(p, x, y, i), got = view_get(y, i);
            if (isnan(want) ? !isnan(got) : got != want && !(fabs(got - want) <= tolerance))
                fail_msg("seed %d on %s: y[%d] is %g, not %g", (int)seed, ph_isa_name(isa), (int)i,
                         got, want);
        }
        rig_close(&rig);
    }
}

static int64_t below(uint64_t *random, uint64_t limit)
{
    return (int64_t)((random_bits(random) >> 16) % limit);
}

static void random_windows(void **state)
{
    (void)state;
    for (uint64_t seed = 1, random = 1; seed <= 600; seed++) {
        ph_pool_params p = {.op = below(&random, 4)};
        ph_shape input = PH_SHAPE(1, 1 + below(&random, seed % 7 ? 3 : 20));
        int rank = 1 + (int)below(&random, 3);
        for (int i = 0; i < rank; i++) {
            input.dims[input.rank++] = below(&random, i < rank - 1 ? 7 : seed % 4 ? 70 : 400);
            p.taps[i] = 1 + below(&random, 4);
            p.window.strides[i] = below(&random, 2) ? p.taps[i] : 1 + below(&random, 3);
            p.window.dilations[i] = below(&random, 3) ? 1 : 2;
            p.window.pads[i] = below(&random, 2) ? 0 : below(&random, 4);
            p.end_pads[i] = below(&random, 2) ? 0 : below(&random, 4);
        }
        check(&p, seed % 3 ? PHASOR_FLOAT32 : PHASOR_FLOAT64, input, seed);
    }
}

/* Windows that share their work, that are mostly padding, or that are longer than the input. */
static void random_wide_windows(void **state)
{
    (void)state;
    for (uint64_t seed = 1, random = 2; seed <= 200; seed++) {
        ph_pool_params p = {.op = below(&random, 3)};
        p.op += p.op == PH_POOL_SUM ? 2 : 0;
        ph_shape input = PH_SHAPE(1, 1 + below(&random, 3));
        for (int i = 0, rank = 1 + (seed % 4 == 0); i < rank; i++) {
            input.dims[input.rank++] = 1 + below(&random, rank == 1 ? 1500 : 30);
            p.taps[i] = 1 + below(&random, rank == 1 ? 200 : 30);
            p.window.strides[i] = below(&random, 2) ? 1 : 1 + below(&random, 12);
            p.window.dilations[i] = below(&random, 5) ? 1 : 3;
            p.window.pads[i] = below(&random, (uint64_t)p.taps[i] + 9);
            p.end_pads[i] = below(&random, (uint64_t)p.taps[i] + 9);
        }
        check(&p, seed % 3 ? PHASOR_FLOAT32 : PHASOR_FLOAT64, input, seed);
    }
}

static void long_windows_and_many_tasks(void **state)
{
    (void)state;
    for (int64_t op = PH_POOL_MAX; op <= PH_POOL_PADDED_MEAN; op++) {
        check(&(ph_pool_params){op, {{50}, {1}, {30}}, {101}, {30}}, PHASOR_FLOAT32,
              PH_SHAPE(1, 2, 2000), 5);
        check(&(ph_pool_params){op, {{1, 2}, {1, 3}, {0, 5}}, {3, 20}, {0, 9}}, PHASOR_FLOAT32,
              PH_SHAPE(1, 1, 3, 9000), 7);
        check(&(ph_pool_params){op, {{2, 2}, {1, 1}, {0}}, {2, 2}, {0}}, PHASOR_FLOAT32,
              PH_SHAPE(1, 3, 300, 301), 2);
        check(&(ph_pool_params){op, {{2, 2}, {1, 1}, {0}}, {2, 2}, {0}}, PHASOR_FLOAT32,
              PH_SHAPE(1, 9, 301, 6), 3);
        check(&(ph_pool_params){op, {{1, 4}, {1, 1}, {0}}, {1, 4}, {0}}, PHASOR_FLOAT32,
              PH_SHAPE(1, 20, 601, 12), 4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_windows),
        cmocka_unit_test(random_wide_windows),
        cmocka_unit_test(long_windows_and_many_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
