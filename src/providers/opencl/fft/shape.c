#include "providers/opencl/fft/shape.h"

enum {
    WARP = 32,
    LARGEST_GROUP = 256,
    MOST_HELD = 32,       /* complex floats in a work-item's registers */
    SHARED_BYTES = 32768, /* of local memory: more leaves a compute unit with too few groups */
    /* A processor's work-group is a single work-item, whose vectors hold a line in each lane. */
    LANES = 8,
    LONGEST_IN_LANES = 4096,
    LONGEST_PART_IN_LANES = 1024,
    /* Lines in one of several passes, and so neighbours that are read together. */
    FEWEST_COLUMNS = 4,
    GENERAL_COLUMNS = 8,
    GENERAL_THREADS = 16
};

static bool uses_lanes(const ph_cl_limits *limits)
{
    return limits->is_cpu || limits->group_size < GENERAL_COLUMNS;
}

static int pairs_in(int64_t bytes, phasor_type type)
{
    return (int)ph_min(bytes / 2 / (int64_t)phasor_type_size(type), 1 << 20);
}

/* NVIDIA's driver, with its 48 KiB, adds a few bytes of its own to a kernel's. */
static int local_pairs(const ph_cl_limits *limits, phasor_type type)
{
    const int64_t spare = 64;
    bool is_power_of_two = (limits->local_bytes & (limits->local_bytes - 1)) == 0;
    return pairs_in(limits->local_bytes - (is_power_of_two ? 0 : spare), type);
}

static int largest_group(const ph_cl_limits *limits)
{
    return (int)ph_min(limits->group_size, LARGEST_GROUP);
}

/* The elements that a work-group can take. */
static int capacity(const ph_cl_limits *limits, phasor_type type)
{
    int in_registers = pairs_in(MOST_HELD * 2 * sizeof(float), type) * largest_group(limits);
    return (int)ph_min(local_pairs(limits, type), in_registers);
}

/* Leaves lines BANKS / GENERAL_COLUMNS banks apart, if it can spare the room. */
static int general_pitch(const ph_cl_limits *limits, phasor_type type)
{
    int most = pairs_in(ph_min(limits->local_bytes, SHARED_BYTES), type) / 2 / GENERAL_COLUMNS;
    int apart = PH_CL_FFT_BANKS / GENERAL_COLUMNS;
    return most < PH_CL_FFT_BANKS + apart ? most : most - (most - apart) % (2 * apart);
}

ph_cl_fft_reach ph_cl_fft_reach_of(const ph_cl_limits *limits, phasor_type type)
{
    if (!uses_lanes(limits))
        return (ph_cl_fft_reach){capacity(limits, type), capacity(limits, type) / FEWEST_COLUMNS,
                                 general_pitch(limits, type)};
    int longest = local_pairs(limits, type) / 2 / LANES - PH_CL_FFT_MAX_RADIX;
    int part = (int)ph_min(longest, LONGEST_PART_IN_LANES);
    return (ph_cl_fft_reach){(int)ph_min(longest, LONGEST_IN_LANES), part, part};
}

typedef struct search {
    unsigned radices;
    ph_cl_fft_stages trial, best;
    int best_cost;
} search;

/* The largest radix comes first, where there are no twiddles. */
static void extend(search *s, int span, int rest, int largest, int cost)
{
    const int stage_cost = 100;
    if (cost >= s->best_cost)
        return;
    if (rest == 1) {
        s->best = s->trial;
        s->best_cost = cost;
    }
    for (int radix = largest; radix > 1; radix--) {
        if (rest % radix || !(s->radices >> radix & 1))
            continue;
        s->trial.at[s->trial.count++] = (ph_cl_fft_stage){.radix = radix, .span = span};
        extend(s, span * radix, rest / radix, radix, cost + stage_cost + radix);
        s->trial.count--;
    }
}

ph_cl_fft_stages ph_cl_fft_factor(int length, unsigned radices)
{
    if (length == 1)
        return (ph_cl_fft_stages){1, {{.radix = 1, .span = 1}}};
    search s = {.radices = radices, .best_cost = INT32_MAX};
    extend(&s, 1, length, PH_CL_FFT_MAX_RADIX, 0);
    return s.best;
}

/* The second transform starts with the radix that the first ends with, and so on the values that a
 * work-item already holds. */
static void add_second_transform(ph_cl_fft_stages *stages, int length)
{
    int last = stages->count - 1, span = stages->at[last].radix;
    stages->at[last].filters = true;
    for (int i = 0; i < last; span *= stages->at[i++].radix)
        stages->at[stages->count++] =
            (ph_cl_fft_stage){.radix = stages->at[i].radix, .span = span, .twiddles = length};
}

/* As many as some stage has butterflies, or a share of that: whichever leaves the fewest idle. */
static int choose_threads(const ph_cl_fft_stages *stages, int length, int most)
{
    int64_t best = 1, best_cost = INT64_MAX;
    for (int i = 0; i < stages->count; i++) {
        int count = length / stages->at[i].radix;
        int64_t threads = ph_ceil_div(count, ph_ceil_div(count, most)), cost = 0;
        for (int j = 0; j < stages->count; j++)
            cost += ph_round_up(length / stages->at[j].radix, threads) * stages->at[j].radix;
        if (cost <= best_cost) {
            best = threads;
            best_cost = cost;
        }
    }
    return (int)best;
}

/* The fewest lines that fill two warps or more with little left over. */
static int choose_lines(int threads, int fewest, int most)
{
    int best = fewest;
    double best_use = 0;
    for (int lines = fewest; lines <= most; lines += fewest) {
        int items = lines * threads;
        double use = items / (double)ph_max(ph_round_up(items, WARP), 2 * WARP);
        if (use > best_use + 0.05 || (use == 1 && best_use < 1)) {
            best = lines;
            best_use = use;
        }
    }
    return best;
}

static void spread_over_items(ph_cl_fft_shape *shape, const ph_cl_limits *limits,
                              const ph_cl_fft_recipe *recipe)
{
    const ph_cl_fft_options *options = &recipe->options;
    int length = options->length, group = largest_group(limits);
    int most_lines = (int)ph_min(capacity(limits, recipe->type) / length, group);
    int fewest = options->is_whole ? 1 : FEWEST_COLUMNS;
    /* Neighbours in memory: a whole segment of them if that is cheap, or else half of one. */
    const int segment = 16;
    int cheap_lines = (int)ph_min(most_lines, pairs_in(SHARED_BYTES / 2, recipe->type) / length);
    int dear_lines = (int)ph_min(most_lines, pairs_in(SHARED_BYTES, recipe->type) / length);
    while ((options->reads_across || options->writes_across) &&
           2 * fewest <= ph_max(ph_min(cheap_lines, segment), ph_min(dear_lines, segment / 2)))
        fewest *= 2;
    shape->lanes = shape->buffers = 1;
    shape->threads = choose_threads(&shape->stages, length, group / fewest);
    shape->lines =
        choose_lines(shape->threads, fewest, (int)ph_min(cheap_lines, group / shape->threads));

    /* The few work-items of a short line would not read a whole segment of memory together. */
    bool is_narrow = shape->threads < 8 && length > 1;
    shape->sweep =
        is_narrow ? (int)ph_min(ph_min(length, WARP), ph_cl_fft_group_size(shape)) : shape->threads;
    shape->loads_directly = options->reads_across || !is_narrow;
    shape->stores_directly = (options->writes_across || !is_narrow) &&
                             options->writes != PH_WRITES_SPLIT && !options->has_bank;
    for (int i = 0; i < shape->stages.count; i++)
        shape->stages.at[i].across = options->reads_across;
    if (shape->stages.count > 1)
        shape->stages.at[shape->stages.count - 1].across = options->writes_across;
    else if (options->reads_across != options->writes_across && length > 1)
        shape->stores_directly = false;
    ph_cl_fft_avoid_conflicts(shape, options, local_pairs(limits, recipe->type));
}

static const ph_cl_fft_shape in_lanes = {
    .lines = LANES, .lanes = LANES, .threads = 1, .buffers = 2};

/* A gap after each row keeps the rows out of each other's cache sets. */
static void lay_out_lanes(ph_cl_fft_shape *shape, int length)
{
    shape->plane = length + PH_CL_FFT_MAX_RADIX;
    for (int i = 0; i < shape->stages.count; i++)
        shape->layouts[i + 1].row_pitch =
            length / shape->stages.at[i].radix + (i + 1 < shape->stages.count);
}

static ph_cl_fft_shape general_shape(const ph_cl_limits *limits, phasor_type type)
{
    int longest = ph_cl_fft_reach_of(limits, type).general;
    ph_cl_fft_shape shape = in_lanes;
    if (uses_lanes(limits)) {
        lay_out_lanes(&shape, longest);
        return shape;
    }
    shape.lines = GENERAL_COLUMNS;
    shape.lanes = 1;
    shape.threads = shape.sweep = (int)ph_min(GENERAL_THREADS, limits->group_size / shape.lines);
    shape.plane = longest * shape.lines;
    shape.layouts[0].line_pitch = longest;
    return shape;
}

ph_cl_fft_shape ph_cl_fft_shape_of(const ph_cl_limits *limits, const ph_cl_fft_recipe *recipe)
{
    if (ph_cl_fft_is_general(recipe))
        return general_shape(limits, recipe->type);
    const ph_cl_fft_options *options = &recipe->options;
    bool has_few_registers = uses_lanes(limits) || recipe->type == PHASOR_FLOAT64;
    ph_cl_fft_shape shape = in_lanes;
    shape.stages =
        ph_cl_fft_factor(options->length, has_few_registers ? PH_CL_FFT_GENERAL_RADICES : ~0U);
    if (options->is_whole && options->is_chirped)
        add_second_transform(&shape.stages, options->length);
    if (uses_lanes(limits))
        lay_out_lanes(&shape, options->length);
    else
        spread_over_items(&shape, limits, recipe);
    return shape;
}
