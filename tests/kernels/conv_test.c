/* PH_CONV and PH_CONV_TRANSPOSE against their definition. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/kernel.h"

typedef struct axis {
    int64_t inputs, taps, stride, dilation, pad, outputs;
} axis;

typedef struct layer {
    bool transposed;
    int rank;
    int64_t batch, groups, channels, maps; /* the last two within a group */
    axis axes[PH_MAX_SPATIAL];
} layer;

typedef struct variation {
    phasor_type type;
    bool constant, biased, strided, has_addend;
    ph_activation activation, before;
} variation;

typedef struct tensors {
    ph_array *x, *w, *bias, *y, *addend;
} tensors;

/* Part of a larger tensor, if `strided`, which for small ones runs backwards along an axis. */
static ph_array *operand(kernel_rig *rig, variation v, ph_shape shape)
{
    ph_shape larger = shape;
    for (int i = 0; i < shape.rank && v.strided; i++)
        larger.dims[i] += (int64_t)(random_bits(&rig->random) >> 63);
    ph_array *view = rig_tensor(rig, v.type, larger);
    view->shape = shape;
    if (v.strided && ph_array_count(view) > 0 && ph_array_count(view) < 1000) {
        int flipped = (int)(random_bits(&rig->random) % (uint64_t)shape.rank);
        view->offset = (shape.dims[flipped] - 1) * view->strides[flipped];
        view->strides[flipped] *= -1;
    }
    return view;
}

static tensors make_tensors(kernel_rig *rig, const layer *l, variation v)
{
    ph_shape x = PH_SHAPE(l->batch, l->groups * l->channels),
             y = PH_SHAPE(l->batch, l->groups * l->maps);
    ph_shape w = l->transposed ? PH_SHAPE(x.dims[1], l->maps) : PH_SHAPE(y.dims[1], l->channels);
    for (int i = 0; i < l->rank; i++) {
        x.dims[x.rank++] = l->axes[i].inputs;
        w.dims[w.rank++] = l->axes[i].taps;
        y.dims[y.rank++] = l->axes[i].outputs;
    }
    tensors t = {operand(rig, v, x), operand(rig, v, w), NULL, operand(rig, v, y), NULL};
    t.w->buffer->constant = v.constant;
    if (v.biased) {
        t.bias = operand(rig, v, PH_SHAPE(y.dims[1]));
        t.bias->buffer->constant = v.constant;
    }
    t.addend = v.has_addend && !l->transposed ? operand(rig, v, y) : NULL;
    return t;
}

static void run_layer(kernel_rig *rig, const layer *l, const tensors *t, variation v)
{
    ph_conv_params params = {.groups = l->groups, .activation = v.activation, .before = v.before};
    for (int i = 0; i < l->rank; i++) {
        params.window.strides[i] = l->axes[i].stride;
        params.window.dilations[i] = l->axes[i].dilation;
        params.window.pads[i] = l->axes[i].pad;
    }
    assert_ok(rig_run(
        rig, (ph_bound_step){l->transposed ? PH_CONV_TRANSPOSE : PH_CONV, &params, sizeof params,
                             3 + (t->addend != NULL), 1,
                             .operands = (const ph_array *[]){
                                 t->x, t->w, t->bias, t->addend ? t->addend : t->y, t->y}}));
}

static double *doubles_of(kernel_rig *rig, const ph_array *view)
{
    double *values = PH_NEW_ARRAY(&rig->region, double, (size_t)ph_array_count(view) + 1);
    for (int64_t i = 0, count = ph_array_count(view); i < count; i++)
        values[i] = view_get(view, i);
    return values;
}

/* The input that an output meets under a tap, each counted within its map; or -1. */
static int64_t input_under(const layer *l, int64_t output, int64_t tap)
{
    int64_t input = 0, step = 1;
    for (const axis *a = l->axes + l->rank; a-- > l->axes;) {
        int64_t o = output % a->outputs, shift = tap % a->taps * a->dilation - a->pad;
        int64_t i = l->transposed ? (o - shift) / a->stride : o * a->stride + shift;
        if (i < 0 || i >= a->inputs || (l->transposed && (o - shift) % a->stride))
            return -1;
        input += i * step;
        step *= a->inputs;
        output /= a->outputs;
        tap /= a->taps;
    }
    return input;
}

static double activated(ph_activation a, double y)
{
    if (a.kind == PH_ACTIVATION_CLAMP)
        return y < a.low ? a.low : y > a.high ? a.high : y;
    return a.kind == PH_ACTIVATION_LEAKY && y < 0 ? y * a.slope : y;
}

/* Before the bias, the addend and the activation. */
static double *reference(kernel_rig *rig, const layer *l, const tensors *t, variation v)
{
    double *x = doubles_of(rig, t->x), *w = doubles_of(rig, t->w);
    for (int64_t i = 0, count = ph_array_count(t->x); i < count; i++)
        x[i] = activated(v.before, x[i]);
    double *y = PH_NEW_ARRAY(&rig->region, double, (size_t)ph_array_count(t->y));
    int64_t inputs = ph_shape_product(&t->x->shape, 2, l->rank + 2);
    int64_t taps = ph_shape_product(&t->w->shape, 2, l->rank + 2);
    int64_t outputs = ph_shape_product(&t->y->shape, 2, l->rank + 2);
    for (int64_t k = 0; k < outputs * taps; k++) {
        int64_t output = k / taps, tap = k % taps, input = input_under(l, output, tap);
        for (int64_t image = 0; image < l->batch * l->groups && input >= 0; image++) {
            const double *filters = w + image % l->groups * l->maps * l->channels * taps + tap;
            for (int64_t m = 0; m < l->maps; m++)
                for (int64_t c = 0; c < l->channels; c++)
                    y[(image * l->maps + m) * outputs + output] +=
                        x[(image * l->channels + c) * inputs + input] *
                        filters[(l->transposed ? c * l->maps + m : m * l->channels + c) * taps];
        }
    }
    return y;
}

static void compare(const kernel_rig *rig, const layer *l, const tensors *t, variation v,
                    const double *sums)
{
    int64_t outputs = ph_shape_product(&t->y->shape, 2, l->rank + 2);
    double terms = (double)(l->channels * ph_shape_product(&t->w->shape, 2, l->rank + 2));
    double rounding = v.type == PHASOR_FLOAT32 ? 0x1p-24 : 0x1p-53;
    double growth = (4 + sqrt(terms)) * (strstr(rig->kernel_name, "winograd") ? 3 : 1);
    for (int64_t i = 0, count = ph_array_count(t->y); i < count; i++) {
        double bias = t->bias ? view_get(t->bias, i / outputs % ph_array_dim(t->y, 1)) : 0;
        bias += t->addend ? view_get(t->addend, i) : 0;
        double want = activated(v.activation, sums[i] + bias), got = view_get(t->y, i);
        if (isnan(want) ? !isnan(got) : !(fabs(got - want) <= rounding * growth * sqrt(terms + 1)))
            fail_msg("%s on %s, x %s, w %s: y%s[%lld] is %g, not %g", rig->kernel_name,
                     ph_isa_name(rig->planning.processor.isa), ph_shape_text(&t->x->shape).text,
                     ph_shape_text(&t->w->shape).text, ph_shape_text(&t->y->shape).text,
                     (long long)i, got, want);
    }
}

static void fill(const ph_array *view, double value)
{
    for (int64_t i = 0, count = ph_array_count(view); i < count; i++)
        view_set(view, i, value);
}

/* On every instruction set. Returns whether one of them chose `method`. */
static bool check(const layer *l, variation v, uint64_t seed, const char *method)
{
    kernel_rig rig;
    rig_open(&rig, plainest_isa(), 1 + (seed % 4 == 0));
    rig.random = seed;
    tensors t = make_tensors(&rig, l, v);
    const double *sums = reference(&rig, l, &t, v);
    bool chosen = false;
    FOR_EACH_ISA (isa) {
        rig.planning.processor.isa = isa;
        fill(t.y, NAN);
        run_layer(&rig, l, &t, v);
        compare(&rig, l, &t, v, sums);
        chosen |= strstr(rig.kernel_name, method) != NULL;
    }
    rig_close(&rig);
    return chosen;
}

/* Some methods pay only with vectors, so a build without any never chooses them. */
static bool has_vectors(void)
{
    FOR_EACH_ISA (isa)
        if (isa != PH_ISA_SCALAR)
            return true;
    return false;
}

static int64_t draw(uint64_t *random, int64_t low, int64_t high)
{
    return low + (int64_t)((random_bits(random) >> 16) % (uint64_t)(high - low + 1));
}

/* `usual` half of the time. */
static int64_t draw_often(uint64_t *random, int64_t usual, int64_t low, int64_t high)
{
    return draw(random, 0, 1) ? usual : draw(random, low, high);
}

static variation draw_variation(uint64_t *random)
{
    variation v = {draw(random, 0, 3) ? PHASOR_FLOAT32 : PHASOR_FLOAT64,
                   .activation = {0, -0.5, 2, 0.25}};
    v.constant = draw(random, 0, 3);
    v.biased = draw(random, 0, 3);
    v.strided = draw(random, 0, 2) == 0;
    v.activation.kind =
        draw_often(random, PH_ACTIVATION_NONE, PH_ACTIVATION_CLAMP, PH_ACTIVATION_LEAKY);
    v.before = (ph_activation){
        draw_often(random, PH_ACTIVATION_NONE, PH_ACTIVATION_NONE, PH_ACTIVATION_LEAKY), -0.25,
        0.75, 0.125};
    v.has_addend = draw(random, 0, 2) == 0;
    return v;
}

static axis draw_axis(uint64_t *random, bool transposed, int64_t longest, int64_t most_taps)
{
    axis a = {.inputs = draw(random, 0, 40) ? draw(random, 1, longest) : 0};
    a.taps = draw(random, 0, 3) ? draw(random, 1, most_taps) : 1;
    a.stride = draw_often(random, 1, 2, most_taps);
    a.dilation = draw_often(random, 1, 1, 5);
    a.pad = draw_often(random, 0, transposed ? -2 : 0, 5);
    int64_t span = (a.taps - 1) * a.dilation + 1, end_pad = draw_often(random, a.pad, -1, 5);
    a.outputs = transposed ? (a.inputs - 1) * a.stride + span - a.pad - end_pad
                           : (a.inputs + a.pad + end_pad - span) / a.stride + 1;
    a.outputs = ph_max(a.outputs, 1);
    return a;
}

static void small_layers_of_every_kind(void **state)
{
    (void)state;
    int across_filters = 0, rounds = 1500;
    for (uint64_t seed = 1; seed <= (uint64_t)rounds; seed++) {
        uint64_t random = seed;
        layer l = {.transposed = seed % 3 == 0, .rank = (int)draw_often(&random, 1, 2, 3)};
        l.batch = draw_often(&random, 1, 1, 2);
        l.groups = draw_often(&random, 1, 1, 3);
        l.channels = draw_often(&random, 1, 0, 6);
        l.maps = l.rank == 1 ? draw_often(&random, 1, 1, 70) : draw_often(&random, 1, 1, 9);
        for (int i = 0; i < l.rank; i++)
            l.axes[i] =
                draw_axis(&random, l.transposed,
                          i == l.rank - 1 ? draw_often(&random, 3, 1, 120 / l.rank / l.rank) : 4,
                          l.rank == 1 ? 10 : 5 - l.rank);
        across_filters += check(&l, draw_variation(&random), seed, "filters");
    }
    assert_true(across_filters > 0 || !ph_isa_available(PH_ISA_AVX2));
    assert_true(across_filters < rounds);
}

static void layers_of_many_tasks(void **state)
{
    (void)state;
    static const layer layers[] = {
        {false, 1, 1, 1, 1, 3, {{20003, 5, 1, 1, 2, 20003}}},
        {false, 1, 2, 1, 2, 2, {{30000, 3, 1, 9000, 100, 12200}}},
        {false, 1, 1, 1, 1, 36, {{9000, 64, 40, 1, 32, 226}}},
        {false, 1, 1, 1, 400, 300, {{100, 3, 2, 1, 1, 50}}},
        {false, 1, 1, 1, 2000, 500, {{9, 2, 1, 1, 1, 10}}},
        {false, 1, 900, 1, 20, 20, {{3, 3, 1, 1, 0, 1}}},
        {false, 2, 2, 20, 1, 1, {{30, 3, 1, 1, 1, 30}, {50, 3, 1, 1, 1, 50}}},
        {false, 2, 1, 1, 40, 1, {{20, 7, 1, 1, 3, 20}, {500, 2, 1, 1, 1, 500}}},
        {false, 2, 1, 1, 8, 6, {{70, 5, 1, 1, 2, 70}, {200, 5, 3, 1, 1, 66}}},
        {false, 2, 1, 1, 64, 32, {{400, 3, 1, 1, 1, 400}, {3, 2, 1, 1, 0, 2}}},
        {false, 2, 1, 1, 30, 9, {{60, 1, 1, 1, 0, 60}, {61, 1, 1, 1, 0, 61}}},
        {false, 1, 2, 2, 200, 200, {{37, 1, 1, 1, 0, 37}}},
        {false, 1, 1, 1, 130, 72, {{420, 4, 4, 1, 1, 105}}},
        {false, 2, 1, 1, 2, 43, {{60, 3, 1, 1, 1, 60}, {100, 3, 1, 1, 1, 100}}},
        {true, 1, 1, 1, 32, 5, {{3000, 8, 4, 1, 2, 12000}}},
        {true, 1, 1, 1, 256, 64, {{100, 20, 10, 1, 5, 1000}}},
        {true, 1, 1, 1, 30, 1, {{200, 512, 128, 1, 256, 25472}}},
        {true, 2, 1, 2, 8, 3, {{40, 4, 2, 1, 1, 80}, {90, 3, 2, 1, 1, 180}}},
    };
    for (uint64_t i = 0, random = 5; i < PH_COUNT(layers); i++)
        assert_true(check(&layers[i], draw_variation(&random), i + 1, "conv"));
}

static void winograd_for_every_filter_size(void **state)
{
    (void)state;
    static const layer layers[] = {
        {false, 2, 1, 1, 24, 23, {{30, 3, 1, 1, 1, 30}, {41, 3, 1, 1, 1, 41}}},
        {false, 2, 2, 2, 16, 16, {{25, 5, 1, 1, 2, 25}, {22, 5, 1, 1, 0, 18}}},
        {false, 2, 1, 1, 32, 32, {{90, 3, 1, 2, 1, 88}, {7, 3, 1, 1, 1, 7}}},
        {false, 2, 1, 1, 16, 17, {{27, 4, 1, 3, 14, 40}, {50, 4, 1, 2, 9, 60}}},
        {false, 2, 1, 1, 8, 8, {{10, 3, 1, 1, 1, 10}, {130, 39, 1, 1, 19, 130}}},
        {false, 3, 2, 1, 16, 16, {{2, 1, 1, 1, 0, 2}, {17, 5, 1, 1, 2, 17}, {33, 3, 1, 1, 1, 33}}},
        {false, 1, 1, 1, 64, 64, {{1001, 3, 1, 1, 1, 1001}}},
        {false, 1, 3, 1, 48, 32, {{301, 7, 1, 3, 9, 301}}},
        {false, 1, 1, 1, 32, 30, {{1003, 11, 1, 5, 25, 1003}}},
        {false, 1, 1, 1, 40, 40, {{1500, 5, 1, 19, 0, 1424}}},
        {false, 1, 1, 1, 40, 70, {{1200, 2, 1, 2, 2, 1200}}},
        {false, 2, 1, 1, 32, 32, {{30, 2, 1, 4, 4, 30}, {50, 3, 1, 1, 1, 50}}},
        {false, 2, 1, 1, 24, 20, {{31, 3, 1, 1, 1, 31}, {50, 5, 1, 1, 2, 50}}},
        {false, 1, 1, 1, 16, 16, {{600, 301, 1, 1, 150, 600}}},
        {false, 1, 1, 1, 16, 16, {{20000, 5, 1, 1, 2, 20000}}},
        {false, 1, 1, 2, 150, 171, {{130, 5, 1, 1, 2, 130}}},
        {false, 2, 1, 1, 120, 99, {{14, 3, 1, 1, 1, 14}, {23, 3, 1, 1, 1, 23}}},
        {true, 2, 1, 1, 24, 24, {{30, 3, 1, 1, 0, 32}, {30, 3, 1, 1, 1, 30}}},
    };
    for (uint64_t i = 0, random = 7; i < PH_COUNT(layers); i++) {
        variation v = draw_variation(&random);
        v.constant = true;
        if (v.type == PHASOR_FLOAT64)
            assert_false(check(&layers[i], v, i + 1, "winograd"));
        v.type = PHASOR_FLOAT32;
        if (!check(&layers[i], v, i + 1, "winograd") && has_vectors())
            fail_msg("layer %d never ran as Winograd", (int)i);
        if (layers[i].channels < 40 && layers[i].rank > 1) {
            v.constant = false;
            (void)check(&layers[i], v, i + 1, "winograd");
        }
    }
}

static void few_filters_down_columns(void **state)
{
    (void)state;
    int chosen = 0;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        uint64_t random = seed;
        layer l = {.rank = (int)draw_often(&random, 2, 2, 3),
                   .batch = draw_often(&random, 1, 1, 2)};
        l.groups = draw_often(&random, 1, 2, 5);
        l.channels = draw_often(&random, 1, 2, 4);
        l.maps = draw_often(&random, 1, 1, 3);
        l.axes[0] = draw_axis(&random, false, 3, 2);
        l.axes[l.rank - 1] = draw_axis(&random, false, 90, 4);
        axis *down = &l.axes[l.rank - 2];
        *down = (axis){.taps = draw(&random, 2, 12), .dilation = 1};
        down->stride = draw_often(&random, 1, 1, 3);
        down->dilation = draw_often(&random, 1, 1, 3);
        down->pad = draw(&random, 0, down->taps);
        down->outputs = draw(&random, 5, 20);
        down->inputs = down->outputs * down->stride;
        chosen += check(&l, draw_variation(&random), seed, "columns");
    }
    assert_true(chosen > 40);
}

static void small_depthwise_maps_across_groups(void **state)
{
    (void)state;
    int chosen = 0;
    for (uint64_t seed = 1; seed <= 400; seed++) {
        uint64_t random = seed;
        layer l = {.transposed = seed % 5 == 0,
                   .rank = (int)draw(&random, 1, 3),
                   .batch = draw_often(&random, 1, 2, 3),
                   .groups = draw(&random, 5, 40),
                   .channels = 1,
                   .maps = 1};
        for (int i = 0; i < l.rank; i++)
            l.axes[i] = draw_axis(&random, l.transposed, 12 / l.rank + 2, 4);
        chosen += check(&l, draw_variation(&random), seed, "groups");
    }
    assert_true(chosen > 80 || !has_vectors());
    const layer many = {false, 2, 3, 515, 1, 1, {{12, 3, 2, 1, 1, 6}, {8, 3, 2, 1, 1, 4}}};
    assert_true(check(&many, (variation){PHASOR_FLOAT32, .constant = true}, 1, "groups") ||
                !has_vectors());
}

/* One output of an unpadded 2-D layer, summed in order in float. */
static float plain_sum(const layer *l, const float *x, const float *w, int64_t output)
{
    const axis *down = &l->axes[0], *across = &l->axes[1];
    x += output / across->outputs % down->outputs * across->inputs + output % across->outputs;
    w += output / across->outputs / down->outputs * l->channels * down->taps * across->taps;
    float sum = 0;
    for (int64_t c = 0; c < l->channels; c++)
        for (int64_t i = 0; i < down->taps; i++)
            for (int64_t j = 0; j < across->taps; j++)
                sum = (float)(sum + fmax(x[(c * down->inputs + i) * across->inputs + j], 0) * *w++);
    return sum;
}

/* Our error over that of plain sums, each a root mean square, with a ReLU's output for x. */
static double error_ratio(const layer *l, unsigned flags)
{
    kernel_rig rig;
    ph_processor best;
    assert_ok(ph_processor_choose(NULL, &best));
    rig_open(&rig, best.isa, 1);
    rig.planning.flags = flags;
    variation v = {PHASOR_FLOAT32, .constant = true, .before = {PH_ACTIVATION_CLAMP, 0, 1, 0}};
    tensors t = make_tensors(&rig, l, v);
    run_layer(&rig, l, &t, v);
    assert_int_equal(strstr(rig.kernel_name, "winograd") == NULL, flags != 0);
    const double *want = reference(&rig, l, &t, v);
    double ours = 0, plain = 0;
    for (int64_t i = 0, count = ph_array_count(t.y); i < count; i += 7) {
        ours += pow(view_get(t.y, i) - want[i], 2);
        plain += pow(plain_sum(l, view_element(t.x, 0), view_element(t.w, 0), i) - want[i], 2);
    }
    rig_close(&rig);
    return sqrt(ours / plain);
}

static void winograd_rounds_almost_as_plain_sums_do(void **state)
{
    (void)state;
    static const int64_t sizes[][2] = {{1, 2}, {1, 3}, {1, 5},  {1, 7}, {1, 11}, {2, 3},
                                       {3, 3}, {3, 5}, {3, 12}, {4, 4}, {5, 3},  {5, 5}};
    for (size_t i = 0; i < PH_COUNT(sizes); i++) {
        int64_t down = sizes[i][0], across = sizes[i][1];
        int64_t rows = down > 1 ? 12 : 1, columns = 2400 / rows / (down * across / 3 + 1) + 16;
        layer l = {false,
                   2,
                   1,
                   1,
                   64,
                   32,
                   {{rows + down - 1, down, 1, 1, 0, rows},
                    {columns + across - 1, across, 1, 1, 0, columns}}};
        double ratio = error_ratio(&l, 0);
        if (!(ratio < 3))
            fail_msg("%dx%d has %g times the error", (int)down, (int)across, ratio);
    }
}

static void long_sums_round_less_than_plain_ones(void **state)
{
    (void)state;
    static const layer l = {false, 2, 1, 1, 1024, 8, {{2, 1, 1, 1, 0, 2}, {386, 3, 1, 1, 0, 384}}};
    assert_true(error_ratio(&l, PHASOR_NO_OPTIMIZE) < 0.5);
}

static void winograd_keeps_nan_and_infinity_within_a_tile(void **state)
{
    (void)state;
    enum { SIDE = 40, ROW = 20, COLUMN = 39, REACH = 1 + 3 };
    static const layer l = {
        false, 2, 1, 1, 24, 24, {{SIDE, 3, 1, 1, 1, SIDE}, {SIDE, 3, 1, 1, 1, SIDE}}};
    FOR_EACH_ISA (isa) {
        kernel_rig rig;
        rig_open(&rig, isa, 1);
        variation v = {PHASOR_FLOAT32, .constant = true};
        tensors t = make_tensors(&rig, &l, v);
        view_set(t.x, ROW * SIDE + COLUMN, isa % 2 ? NAN : INFINITY);
        run_layer(&rig, &l, &t, v);
        for (int64_t i = 0, count = ph_array_count(t.y); i < count; i++) {
            int64_t distance = ph_max(llabs(i / SIDE % SIDE - ROW), llabs(i % SIDE - COLUMN));
            if (distance <= 1 || distance > REACH)
                assert_int_equal(isfinite(view_get(t.y, i)) != 0, distance > REACH);
        }
        rig_close(&rig);
    }
}

static void distant_taps_need_no_memory(void **state)
{
    (void)state;
    const int64_t far = (int64_t)1 << 46;
    const layer layers[] = {
        {false, 1, 1, 1, 2, 3, {{20, 3, 1, far, far, 20}}},
        {false, 1, 1, 1, 2, 3, {{20, 3, far, 1, far, 3}}},
        {false, 2, 1, 1, 2, 9, {{5, 3, far, far, 2 * far, 4}, {5, 3, far - 1, far, 2 * far, 4}}},
        {true, 1, 1, 1, 2, 3, {{3, 4, far, 1, far + 1, 9}}},
        {true, 2, 1, 1, 2, 3, {{3, 3, far, far, 2 * far, 2}, {3, 3, 2, far + 1, far, 30}}},
    };
    for (uint64_t i = 0, random = 3; i < PH_COUNT(layers); i++)
        assert_true(check(&layers[i], draw_variation(&random), i + 1, "conv"));
}

static void nan_reaches_only_the_outputs_that_read_it(void **state)
{
    (void)state;
    static const layer l = {true, 1, 1, 1, 2, 3, {{40, 5, 2, 1, 2, 79}}};
    FOR_EACH_ISA (isa) {
        for (int kind = PH_ACTIVATION_NONE; kind <= PH_ACTIVATION_LEAKY; kind++) {
            kernel_rig rig;
            rig_open(&rig, isa, 1);
            variation v = {PHASOR_FLOAT32, .activation = {kind, 0, 6, 0.1}};
            tensors t = make_tensors(&rig, &l, v);
            view_set(t.x, 17, NAN);
            run_layer(&rig, &l, &t, v);
            compare(&rig, &l, &t, v, reference(&rig, &l, &t, v));
            rig_close(&rig);
        }
    }
}

static void threads_change_no_bit_and_no_optimize_stays_direct(void **state)
{
    (void)state;
    static const layer l = {false, 2, 1, 1, 24, 24, {{60, 3, 1, 1, 1, 60}, {90, 3, 1, 1, 1, 90}}};
    for (unsigned flags = 0; flags <= PHASOR_NO_OPTIMIZE; flags += PHASOR_NO_OPTIMIZE) {
        kernel_rig rigs[2];
        tensors t[2];
        ph_processor best;
        assert_ok(ph_processor_choose(NULL, &best));
        for (int i = 0; i < 2; i++) {
            rig_open(&rigs[i], best.isa, 1 + 2 * i);
            rigs[i].planning.flags = flags;
            t[i] = make_tensors(&rigs[i], &l, (variation){PHASOR_FLOAT32, .constant = true});
            run_layer(&rigs[i], &l, &t[i], (variation){0});
            assert_int_equal(strstr(rigs[i].kernel_name, "winograd") == NULL, flags != 0);
        }
        assert_memory_equal(t[0].y->buffer->data, t[1].y->buffer->data, ph_array_bytes(t[0].y));
        rig_close(&rigs[0]);
        rig_close(&rigs[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_layers_of_every_kind),
        cmocka_unit_test(layers_of_many_tasks),
        cmocka_unit_test(winograd_for_every_filter_size),
        cmocka_unit_test(few_filters_down_columns),
        cmocka_unit_test(small_depthwise_maps_across_groups),
        cmocka_unit_test(winograd_rounds_almost_as_plain_sums_do),
        cmocka_unit_test(long_sums_round_less_than_plain_ones),
        cmocka_unit_test(winograd_keeps_nan_and_infinity_within_a_tile),
        cmocka_unit_test(distant_taps_need_no_memory),
        cmocka_unit_test(nan_reaches_only_the_outputs_that_read_it),
        cmocka_unit_test(threads_change_no_bit_and_no_optimize_stays_direct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
