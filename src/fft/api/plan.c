/* From a caller's spec to a list of jobs. */
#include "fft/api/plan.h"

#include <math.h>
#include <string.h>

/* A transform along one axis, or with an axis of -1 a copy. */
typedef struct transform {
    int axis;
    int64_t length;
    bool inverse, is_real, conjugates;
    ph_array result; /* as a buffer would hold it */
} transform;

typedef struct builder {
    phasor_fft_spec spec;
    phasor_fft_plan *plan;
    ph_region work;
    ph_processor processor;
    bool inverse, real_input, real_output;
    PH_LIST(transform) transforms;
    double length_product;
} builder;

#define REFUSE(b, ...) ph_throwf((b)->work.trap, PHASOR_INVALID_ARGUMENT, __VA_ARGS__)

static void read_kind(builder *b)
{
    const phasor_fft_spec *spec = &b->spec;
    if ((unsigned)spec->kind > PHASOR_IHFFT)
        REFUSE(b, "%d is not a kind of transform", (int)spec->kind);
    if ((unsigned)spec->scaling > PHASOR_FFT_DIVIDE_BY_N)
        REFUSE(b, "%d is not a scaling", (int)spec->scaling);
    if (spec->input_type != PHASOR_FLOAT32 && spec->input_type != PHASOR_FLOAT64)
        REFUSE(b, "the input type is %s, but must be float32 or float64",
               phasor_type_name(spec->input_type));
    if (spec->output_type != PHASOR_UNDEFINED && spec->output_type != spec->input_type)
        REFUSE(b, "the output type is %s, but the input type is %s",
               phasor_type_name(spec->output_type), phasor_type_name(spec->input_type));
    b->real_input = spec->kind == PHASOR_RFFT || spec->kind == PHASOR_IHFFT;
    b->real_output = spec->kind == PHASOR_IRFFT || spec->kind == PHASOR_HFFT;
    b->inverse =
        spec->kind == PHASOR_IFFT || spec->kind == PHASOR_IRFFT || spec->kind == PHASOR_IHFFT;
    if ((b->real_input || b->real_output) && !spec->axis_count)
        REFUSE(b, "a real transform needs at least one axis");
}

static phasor_fft_layout read_layout(builder *b, const char *name, phasor_fft_layout layout,
                                     bool must_be_real, bool may_be_real)
{
    if ((unsigned)layout > PHASOR_FFT_SPLIT)
        REFUSE(b, "the %s layout is %d, which is none", name, (int)layout);
    if (layout == PHASOR_FFT_DEFAULT_LAYOUT)
        return must_be_real ? PHASOR_FFT_REAL : PHASOR_FFT_INTERLEAVED;
    if (layout == PHASOR_FFT_REAL ? !may_be_real : must_be_real)
        REFUSE(b, "the %s of this kind of transform must be %s", name,
               must_be_real ? "real" : "complex");
    return layout;
}

static const ph_array *latest_array(const builder *b)
{
    size_t count = b->transforms.count;
    return count ? &b->transforms.items[count - 1].result : &b->plan->input;
}

static void add_transform(builder *b, transform t)
{
    ph_array before = *latest_array(b);
    if (t.axis >= 0)
        before.shape[t.axis] = t.is_real && !t.inverse ? t.length / 2 + 1 : t.length;
    ph_throw_if(b->work.trap, ph_array_init(&t.result, "result", PHASOR_FFT_INTERLEAVED,
                                            (size_t)before.rank, before.shape, NULL));
    PH_APPEND(&b->work, b->transforms, t);
}

static void add_axis(builder *b, size_t index)
{
    const phasor_fft_spec *spec = &b->spec;
    transform t = {.is_real = index + 1 == spec->axis_count && (b->real_input || b->real_output)};
    ph_throw_if(b->work.trap,
                ph_array_axis(&b->plan->input, spec->axes, spec->axis_count, index, &t.axis));
    int64_t extent = b->plan->input.shape[t.axis];
    if (spec->lengths)
        t.length = spec->lengths[index] == -1 ? extent : spec->lengths[index];
    else
        t.length = t.is_real && b->real_output ? 2 * (extent - 1) : extent;
    if (t.length < 1)
        REFUSE(b, "the length on axis %d, of extent %lld, is %lld, but must be at least 1", t.axis,
               (long long)extent, (long long)t.length);
    b->length_product *= (double)t.length;

    /* The Hermitian kinds are the real ones with their complex side conjugated. */
    t.inverse = t.is_real ? b->real_output : b->inverse;
    t.conjugates = t.is_real && spec->kind == PHASOR_IHFFT;
    if (t.is_real && spec->kind == PHASOR_HFFT) {
        if (!b->transforms.count)
            add_transform(b, (transform){.axis = -1, .length = 1});
        b->transforms.items[b->transforms.count - 1].conjugates = true;
    }
    add_transform(b, t);
}

/* In NumPy's order, which shows when an axis repeats with another length. */
static void list_transforms(builder *b)
{
    size_t count = b->spec.axis_count;
    b->length_product = 1;
    for (size_t i = 0; i < count; i++)
        add_axis(b, b->real_output ? i : count - 1 - i);
    if (!count)
        add_transform(b, (transform){.axis = -1, .length = 1});
}

static void read_output(builder *b)
{
    const phasor_fft_spec *spec = &b->spec;
    const int64_t *shape = latest_array(b)->shape;
    ph_array *output = &b->plan->output;
    for (size_t axis = 0; spec->output_shape && axis < spec->rank; axis++)
        if (spec->output_shape[axis] != shape[axis])
            REFUSE(b, "the output shape has %lld on axis %zu, but the transform gives %lld",
                   (long long)spec->output_shape[axis], axis, (long long)shape[axis]);
    phasor_fft_layout layout =
        read_layout(b, "output", spec->output_layout, b->real_output, b->real_output);
    ph_throw_if(b->work.trap,
                ph_array_init(output, "output", layout, spec->rank, shape, spec->output_strides));
    if (ph_overlaps_itself(output))
        REFUSE(b, "the output strides make elements overlap");
    b->plan->may_run_in_place =
        !b->real_input && !b->real_output && ph_same_geometry(&b->plan->input, output);
}

static double scale_of(const builder *b)
{
    phasor_fft_scaling scaling = b->spec.scaling;
    if (scaling == PHASOR_FFT_NORM_ORTHO || scaling == PHASOR_FFT_DIVIDE_BY_SQRT_N)
        return (double)(1 / sqrtl(b->length_product));
    bool divides = scaling == PHASOR_FFT_DIVIDE_BY_N ||
                   scaling == (b->inverse ? PHASOR_FFT_NORM_BACKWARD : PHASOR_FFT_NORM_FORWARD);
    return divides ? 1 / b->length_product : 1;
}

static ph_fft_side side_of(const ph_array *array, int axis)
{
    bool interleaved = array->layout == PHASOR_FFT_INTERLEAVED;
    ph_fft_side side = {.is_complex = array->layout != PHASOR_FFT_REAL,
                        .count = axis < 0 ? 1 : array->shape[axis],
                        .part = interleaved};
    side.stride = side.count > 1 ? array->strides[axis] : interleaved ? 2 : 1;
    memcpy(side.batch_strides, array->strides, sizeof side.batch_strides);
    return side;
}

static const ph_fft_job *plan_job(builder *b, const transform *t, const ph_array *from,
                                  const ph_array *to, double scale)
{
    phasor_fft_plan *plan = b->plan;
    ph_fft_problem problem = {.processor = b->processor,
                              .is_double = b->spec.input_type == PHASOR_FLOAT64,
                              .inverse = t->inverse,
                              .is_real = t->is_real,
                              .length = t->length,
                              .scale = scale,
                              .in = side_of(from, t->axis),
                              .out = side_of(to, t->axis),
                              .batch_rank = to->rank};
    for (int axis = 0; axis < to->rank; axis++)
        problem.batch[axis] = axis == t->axis ? 1 : to->shape[axis];
    ph_fft_recipe recipe = ph_fft_choose(&problem);
    const ph_fft_tables *tables = ph_fft_tables_create(&plan->region, &recipe);
    const ph_fft_job *job = ph_fft_job_create(&plan->region, &problem, tables);

    uint64_t scratch = job->shared_bytes + (size_t)ph_pool_threads(plan->pool) * job->thread_bytes;
    plan->scratch_bytes = scratch > plan->scratch_bytes ? scratch : plan->scratch_bytes;
    if (t->axis >= 0)
        plan->description =
            ph_region_format(&b->work, "%s; axis %d, length %lld: %s", plan->description, t->axis,
                             (long long)t->length, ph_fft_describe(&b->work, tables));
    return job;
}

/* The first transform from which on the work can be done in the output. */
static size_t first_in_output(const builder *b)
{
    size_t first = b->transforms.count - 1;
    while (first && !b->real_output &&
           ph_same_shape(&b->transforms.items[first - 1].result, &b->plan->output))
        first--;
    return first;
}

static void plan_steps(builder *b)
{
    phasor_fft_plan *plan = b->plan;
    const ph_array *from = &plan->input;
    ph_fft_step step = {.to = PH_AT_INPUT};
    for (size_t i = 0, direct = first_in_output(b); i < b->transforms.count; i++) {
        const transform *t = &b->transforms.items[i];
        const ph_array *to = i < direct ? &t->result : &plan->output;
        step = (ph_fft_step){.from = step.to, .to = step.to, .conjugates = t->conjugates};
        if (i >= direct) {
            step.to = PH_AT_OUTPUT;
        } else if (step.from == PH_AT_INPUT || !ph_same_shape(from, to)) {
            step.to = step.from == PH_AT_BUFFER ? PH_AT_OTHER_BUFFER : PH_AT_BUFFER;
            uint64_t *bytes = &plan->buffer_bytes[step.to - PH_AT_BUFFER];
            uint64_t needed = ph_align(2 * to->count * plan->real_size);
            *bytes = needed > *bytes ? needed : *bytes;
        }
        if (to->count) {
            step.job = plan_job(b, t, from, to, i + 1 == b->transforms.count ? scale_of(b) : 1);
            PH_APPEND(&plan->region, plan->steps, step);
        }
        from = to;
    }
}

static void build(void *argument)
{
    builder *b = argument;
    const phasor_fft_spec *spec = &b->spec;
    phasor_fft_plan *plan = b->plan;
    read_kind(b);
    ph_throw_if(&plan->trap, ph_processor_choose(spec->isa, &b->processor));
    b->processor.isa = ph_isa_serving(b->processor.isa, spec->input_type == PHASOR_FLOAT64);
    phasor_fft_layout layout = read_layout(b, "input", spec->input_layout, b->real_input, true);
    ph_throw_if(&plan->trap, ph_array_init(&plan->input, "input", layout, spec->rank,
                                           spec->input_shape, spec->input_strides));
    list_transforms(b);
    read_output(b);
    ph_throw_if(&plan->trap, ph_pool_create(&plan->heap, spec->threads, &plan->pool));
    plan->real_size = phasor_type_size(spec->input_type);
    plan->description = ph_region_format(&b->work, "%s, %s", phasor_type_name(spec->input_type),
                                         ph_isa_name(b->processor.isa));
    plan_steps(b);
    plan->description = ph_region_string(&plan->region, plan->description);
}

/* A larger struct is from a later version, and is fine while it uses nothing new. */
static phasor_status *check_spec(const phasor_fft_spec *spec)
{
    if (spec->size < sizeof *spec)
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "the spec's size is %zu: start from PHASOR_FFT_SPEC_INIT", spec->size);
    for (size_t i = sizeof *spec; i < spec->size; i++)
        if (((const char *)spec)[i])
            return ph_error(PHASOR_UNSUPPORTED, "the spec sets fields of a later version");
    if (spec->allocator && (!spec->allocator->allocate || !spec->allocator->release))
        return ph_error(PHASOR_INVALID_ARGUMENT, "the allocator lacks a function");
    return NULL;
}

phasor_status *phasor_fft_plan_create(const phasor_fft_spec *spec, phasor_fft_plan **plan)
{
    if (plan)
        *plan = NULL;
    if (!spec || !plan)
        return ph_error(PHASOR_INVALID_ARGUMENT, "%s is NULL", spec ? "plan" : "spec");
    PH_TRY(check_spec(spec));
    ph_heap heap;
    ph_heap_init(&heap, spec->allocator, 0);
    phasor_fft_plan *made = ph_alloc_zeroed(&heap, sizeof *made);
    if (!made)
        return ph_out_of_memory(&heap, sizeof *made);
    memcpy(&made->heap, &heap, sizeof heap);
    made->region = (ph_region){.heap = &made->heap, .trap = &made->trap};

    builder b = {.spec = *spec, .plan = made, .work = made->region};
    phasor_status *status = ph_catch(&made->trap, build, &b);
    ph_region_release(&b.work);
    if (status)
        phasor_fft_plan_free(made);
    else
        *plan = made;
    return status;
}

void phasor_fft_plan_free(phasor_fft_plan *plan)
{
    if (!plan)
        return;
    ph_pool_free(plan->pool);
    ph_region_release(&plan->region);
    ph_free(&plan->heap, plan);
}

const int64_t *phasor_fft_output_shape(const phasor_fft_plan *plan)
{
    return plan ? plan->output.shape : NULL;
}

const char *phasor_fft_describe(const phasor_fft_plan *plan)
{
    return plan ? plan->description : "";
}
