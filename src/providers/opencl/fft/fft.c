/* PH_FFT: a launch for each pass of the route. */
#include "providers/opencl/fft/problem.h"
#include "providers/opencl/fft/source.h"
#include "providers/opencl/fft/tables.h"

/* Whatever a kernel counts stays below this, so that the sum of two counts is still an int. */
static const int64_t most_elements = 1 << 30;

typedef struct launcher {
    ph_planning *planning;
    const ph_bound_step *step;
    ph_cl_job *job;
    ph_cl_fft_problem problem;
    const ph_cl_table *roots, *bank;
    size_t scratch[2];
} launcher;

/* A pass reads and writes one of the two areas of scratch, or else the step's own operand. */
enum { OPERAND = -1 };

static int pass_count(const ph_cl_fft_route *route)
{
    return route->count > 1 && ph_cl_fft_is_chirped(route) ? 2 * route->count : route->count;
}

static int scratch_areas(const ph_cl_fft_problem *problem)
{
    int passes = pass_count(&problem->route);
    return passes == 1 ? 0 : passes == 2 && !problem->recipe.options.has_bank ? 1 : 2;
}

static size_t area_bytes(const ph_cl_fft_problem *problem)
{
    return (size_t)(problem->transforms * problem->route.total) * 2 *
           phasor_type_size(problem->recipe.type);
}

typedef struct written_pass {
    ph_cl_fft_shape shape;
    ph_cl_source source;
} written_pass;

typedef struct pass_order {
    ph_planning *planning;
    const ph_cl_fft_recipe *recipe;
} pass_order;

static const void *write_pass(ph_region *memory, void *argument)
{
    const pass_order *order = argument;
    written_pass *pass = PH_NEW(memory, written_pass);
    pass->shape = ph_cl_fft_shape_of(ph_cl_limits_of(order->planning), order->recipe);
    ph_cl_source source = {.region = order->planning->work};
    ph_cl_fft_write_pass(&source, order->recipe, &pass->shape);
    pass->source =
        (ph_cl_source){.text = ph_region_string(memory, source.text), .length = source.length};
    return pass;
}

static void pass_side(const launcher *l, int area, int operand)
{
    if (area == OPERAND)
        ph_cl_pass_operand(l->job, operand);
    else
        ph_cl_pass_scratch(l->job, l->scratch[area]);
}

static void launch_pass(const launcher *l, ph_cl_fft_recipe recipe, ph_cl_fft_arguments arguments,
                        int from, int to)
{
    arguments.options = recipe.options;
    if (l->problem.route.is_general)
        recipe.options = (ph_cl_fft_options){0};
    ph_hash key = ph_hash_bytes(ph_hash_string((ph_hash){0}, "opencl fft"), &recipe, sizeof recipe);
    key = ph_hash_pair(key, (uint64_t)ph_cl_limits_of(l->planning)->group_size, 0);
    const written_pass *pass =
        ph_shared(l->planning, key, write_pass, &(pass_order){l->planning, &recipe});
    ph_cl_fft_stages stages = pass->shape.stages;
    if (ph_cl_fft_is_general(&recipe)) {
        stages = ph_cl_fft_factor(arguments.options.length, PH_CL_FFT_GENERAL_RADICES);
        for (int i = 0; i < stages.count; i++)
            *(i < 4 ? &arguments.radices : &arguments.more_radices) |= stages.at[i].radix
                                                                       << i % 4 * 8;
    }
    const ph_cl_table *twiddles =
        ph_cl_fft_twiddles(l->planning, recipe.type, arguments.options.length, &stages);

    ph_cl_launch(l->job, ph_cl_compile(l->planning, &pass->source, "fft"),
                 ph_ceil_div(arguments.lines, pass->shape.lines),
                 ph_cl_fft_group_size(&pass->shape));
    const double element_operations = 100;
    ph_cl_weigh(l->job, element_operations * arguments.options.length * pass->shape.lanes /
                            pass->shape.threads);
    pass_side(l, from, PH_CL_FFT_SIGNAL);
    pass_side(l, to, l->step->input_count);
    if (ph_bound_input(l->step, PH_CL_FFT_WINDOW))
        ph_cl_pass_operand(l->job, PH_CL_FFT_WINDOW);
    else
        ph_cl_pass_nothing(l->job);
    ph_cl_pass_table(l->job, twiddles);
    ph_cl_pass_table(l->job, l->roots);
    if (recipe.options.has_bank)
        ph_cl_pass_table(l->job, l->bank);
    else
        ph_cl_pass_nothing(l->job);
    ph_cl_pass_bytes(l->job, &arguments, sizeof arguments);
    ph_cl_pass_real(l->job, recipe.type, l->problem.scale);
}

/* Keeps only the options that concern this pass, so that more passes share their kernels. */
static ph_cl_fft_recipe recipe_of_pass(const ph_cl_fft_problem *problem, int index)
{
    const ph_cl_fft_route *route = &problem->route;
    ph_cl_fft_recipe recipe = problem->recipe;
    ph_cl_fft_options *o = &recipe.options;
    o->length = route->lengths[index % route->count];
    o->reads_across = true;
    o->writes_across = index % route->count > 0 || problem->arguments.interleaved > 1;
    if (index > 0) {
        o->reads = index == route->count ? PH_READS_FILTERED : PH_READS_SCRATCH;
        o->x_is_complex = o->x_is_dense = o->windows_x = false;
        recipe.x_type = route->is_general ? recipe.x_type : recipe.type;
    }
    if (index + 1 < pass_count(route)) {
        o->writes = PH_WRITES_SCRATCH;
        o->y_is_complex = o->y_is_dense = o->windows_y = o->has_real_ends = o->mirrors = false;
        o->result = PH_FFT_VALUES;
        recipe.y_type = route->is_general ? recipe.y_type : recipe.type;
    }
    return recipe;
}

/* Has the last pass write its measures densely to scratch, for the bank's kernel. */
static void write_measures(ph_cl_fft_problem *problem, int32_t bins)
{
    problem->recipe.options.has_bank = false;
    problem->recipe.options.y_is_dense = true;
    problem->recipe.y_type = problem->recipe.type;
    ph_cl_fft_arguments *arguments = &problem->arguments;
    arguments->y_count = bins;
    for (int axis = 0, stride = bins; axis < PH_CL_FFT_MAX_AXES; axis++) {
        arguments->axes[axis].y_stride = stride;
        stride *= arguments->axes[axis].extent;
    }
}

static void launch_bank(const launcher *l, int32_t bins, int from)
{
    ph_cl_fft_arguments arguments = l->problem.arguments;
    arguments.lines = (int32_t)l->problem.transforms;
    arguments.x_count = bins;
    ph_cl_source source = {.region = l->planning->work};
    ph_cl_fft_write_bank(&source, &l->problem.recipe);
    const ph_cl_function *function = ph_cl_compile(l->planning, &source, "fft_bank");
    int64_t group = ph_min(ph_cl_limits_of(l->planning)->group_size, 64);
    ph_cl_launch(l->job, function, ph_ceil_div(l->problem.transforms * arguments.y_count, group),
                 group);
    pass_side(l, from, PH_CL_FFT_SIGNAL);
    pass_side(l, OPERAND, l->step->input_count);
    ph_cl_pass_table(l->job, l->bank);
    ph_cl_pass_bytes(l->job, &arguments, sizeof arguments);
}

static void launch_several(launcher *l)
{
    for (int area = 0; area < scratch_areas(&l->problem); area++)
        l->scratch[area] = ph_cl_reserve_scratch(l->job, area_bytes(&l->problem));
    ph_cl_fft_problem problem = l->problem;
    int32_t bins = l->bank ? (int32_t)ph_array_dim(ph_bound_input(l->step, PH_CL_FFT_BANK), 0) : 0;
    if (l->bank)
        write_measures(&problem, bins);
    int passes = pass_count(&problem.route);
    for (int i = 0, span = 1; i < passes; i++) {
        ph_cl_fft_recipe recipe = recipe_of_pass(&problem, i);
        ph_cl_fft_arguments arguments = problem.arguments;
        arguments.columns = arguments.total / recipe.options.length;
        arguments.span = span;
        int64_t seats = recipe.options.writes == PH_WRITES_SPLIT ? arguments.columns / 2 * 2 + 2
                                                                 : arguments.columns;
        arguments.lines = (int32_t)(problem.transforms * seats);
        launch_pass(l, recipe, arguments, i == 0 ? OPERAND : (i - 1) % 2,
                    i + 1 == passes && !l->bank ? OPERAND : i % 2);
        span = (i + 1) % problem.route.count ? span * recipe.options.length : 1;
    }
    if (l->bank)
        launch_bank(l, bins, (passes - 1) % 2);
}

static void launch_whole(const launcher *l)
{
    ph_cl_fft_recipe recipe = l->problem.recipe;
    ph_cl_fft_arguments arguments = l->problem.arguments;
    recipe.options.length = arguments.total;
    arguments.lines = (int32_t)l->problem.transforms;
    launch_pass(l, recipe, arguments, OPERAND, OPERAND);
}

/* As "fft: real, Bluestein, 96 x 125". */
static const char *describe(const launcher *l)
{
    const ph_cl_fft_route *route = &l->problem.route;
    ph_cl_source name = {.region = l->planning->work};
    ph_cl_print(&name, "fft: %s%s",
                route->points < l->problem.arguments.signal_length ? "real, " : "",
                ph_cl_fft_is_chirped(route) ? "Bluestein, " : "");
    for (int i = 0; i < route->count; i++)
        ph_cl_print(&name, "%s%d", i ? " x " : "", route->lengths[i]);
    return name.text;
}

static ph_kernel prepare(ph_planning *planning, const ph_bound_step *step)
{
    launcher l = {.planning = planning, .step = step, .job = ph_cl_begin(planning, step)};
    l.problem = ph_cl_fft_problem_of(ph_cl_limits_of(planning), step);
    bool is_whole = l.problem.recipe.options.is_whole;
    l.roots = ph_cl_fft_roots(planning, l.problem.recipe.type, is_whole, &l.problem.arguments);
    if (l.problem.recipe.options.has_bank)
        l.bank = ph_cl_fft_bank(planning, ph_bound_input(step, PH_CL_FFT_BANK));
    if (is_whole)
        launch_whole(&l);
    else
        launch_several(&l);
    return ph_cl_end(l.job, describe(&l));
}

static bool runs(const ph_planning *planning, const ph_bound_step *step)
{
    const ph_fft_params *params = step->params;
    if (params->length > most_elements / 4 || params->logarithm.factor != 0 ||
        ph_array_count(ph_bound_input(step, PH_CL_FFT_SIGNAL)) == 0)
        return false;
    const ph_cl_limits *limits = ph_cl_limits_of(planning);
    ph_cl_fft_problem problem = ph_cl_fft_problem_of(limits, step);
    const int64_t alignment = 256;
    return problem.route.count > 0 && problem.transforms * problem.route.total < most_elements &&
           ph_round_up((int64_t)area_bytes(&problem), alignment) * scratch_areas(&problem) <=
               limits->buffer_bytes;
}

static bool takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    (void)planning;
    (void)view;
    return operand != PH_CL_FFT_WINDOW || step->input_count <= PH_CL_FFT_WINDOW;
}

const ph_cl_family ph_cl_fft = {PH_FFT, runs, takes_view, prepare};
