/* PH_RECURRENT. It spares a pipeline two transfers; one sequence cannot fill a GPU. */
#include "kernel/recurrent.h"

#include <inttypes.h>
#include <math.h>

#include "providers/opencl/kernels/nest.h"

static const char recurrent_source[] =
#include "src/providers/opencl/kernels/recurrent.inc"
    ;

/* As in recurrent.cl. */
typedef struct layer {
    int32_t steps, batch, directions, hidden;
    int32_t backward, batch_major, input_forget, has;
    int32_t r_direction, r_row, r_column;
} layer;

static int64_t local_bytes(const ph_bound_step *step)
{
    const ph_array *r = step->operands[PH_RECURRENT_R];
    return (2 * ph_array_dim(r, 2) + ph_array_dim(r, 1)) * (int64_t)phasor_type_size(r->type);
}

static const void *fill_functions(ph_region *memory, void *argument, size_t *bytes)
{
    enum { FUNCTIONS = 2 * 3, FIELDS = 4 };
    const ph_bound_step *step = argument;
    const ph_recurrent_params *params = step->params;
    phasor_type type = step->operands[PH_RECURRENT_R]->type;
    *bytes = FUNCTIONS * FIELDS * phasor_type_size(type);
    void *table = ph_region_alloc(memory, *bytes);
    for (int i = 0; i < FUNCTIONS; i++) {
        ph_gate_function f = params->functions[i / 3][i % 3];
        const double fields[FIELDS] = {(double)f.kind, f.alpha, f.beta,
                                       i % 3 < 2 ? params->clip : INFINITY};
        for (int k = 0; k < FIELDS; k++)
            ph_store_double(type, table, i * FIELDS + k, fields[k]);
    }
    return table;
}

typedef struct weights {
    ph_planning *planning;
    ph_array view;
} weights;

static const void *fill_weights(ph_region *memory, void *argument, size_t *bytes)
{
    (void)memory;
    const weights *it = argument;
    *bytes = ph_array_bytes(&it->view);
    return ph_constant_elements(it->planning, &it->view);
}

/* Neighbouring items take neighbouring rows, so constant weights are stored by columns. */
static const ph_cl_table *transposed_weights(ph_planning *planning, const ph_array *r, layer *l)
{
    weights it = {planning, *r};
    for (int axis = 1; axis <= 2; axis++) {
        it.view.shape.dims[axis] = ph_array_dim(r, 3 - axis);
        it.view.strides[axis] = ph_array_stride(r, 3 - axis);
    }
    l->r_row = 1;
    l->r_column = (int32_t)ph_array_dim(r, 1);
    return ph_cl_shared_table(planning,
                              ph_hash_array(ph_hash_string((ph_hash){0}, "dense"), &it.view),
                              fill_weights, &it);
}

static phasor_status *explain_length(int64_t sequence_and_steps, int64_t length)
{
    return ph_error(PHASOR_INVALID_ARGUMENT,
                    "sequence %" PRId64 " has length %" PRId64 ", outside [0, %" PRId64 "]",
                    sequence_and_steps >> 32, length, sequence_and_steps & INT32_MAX);
}

static layer layer_of(const ph_bound_step *step, bool has_y)
{
    const ph_recurrent_params *params = step->params;
    const ph_array *x = step->operands[PH_RECURRENT_X], *r = step->operands[PH_RECURRENT_R];
    int32_t has = has_y << (PH_RECURRENT_INPUTS - PH_RECURRENT_BIAS);
    for (int i = PH_RECURRENT_BIAS; i < PH_RECURRENT_INPUTS; i++)
        has |= (ph_bound_input(step, i) != NULL) << (i - PH_RECURRENT_BIAS);
    return (layer){.steps = (int32_t)ph_array_dim(x, params->batch_major != 0),
                   .batch = (int32_t)ph_array_dim(x, params->batch_major == 0),
                   .directions = (int32_t)ph_array_dim(r, 0),
                   .hidden = (int32_t)ph_array_dim(r, 2),
                   .backward = (int32_t)params->backward,
                   .batch_major = params->batch_major != 0,
                   .input_forget = params->input_forget != 0,
                   .has = has,
                   .r_direction = (int32_t)(ph_array_dim(r, 1) * ph_array_dim(r, 2)),
                   .r_row = (int32_t)ph_array_dim(r, 2),
                   .r_column = 1};
}

static ph_kernel prepare_recurrent(ph_planning *planning, const ph_bound_step *step)
{
    enum { PRODUCTS_PER_LAUNCH = 1 << 26, OPERATIONS_PER_PRODUCT = 4 };
    const ph_recurrent_params *params = step->params;
    const ph_array *r = step->operands[PH_RECURRENT_R];
    int has_c = params->cell == PH_CELL_LSTM, has_y = step->output_count > 1 + has_c;
    layer l = layer_of(step, has_y);
    const ph_cl_table *columns =
        ph_array_is_constant(r) ? transposed_weights(planning, r, &l) : NULL;
    const ph_cl_table *functions = ph_cl_shared_table(
        planning, ph_hash_bytes(ph_hash_pair((ph_hash){0}, r->type, 0), params, sizeof *params),
        fill_functions, (void *)step);

    ph_cl_draft draft = ph_cl_draft_of(planning, step, 0, PH_CL_USUAL_GROUP);
    ph_cl_typedef(&draft, "T", r->type);
    ph_cl_print(&draft.source, "#define CELL %d\n#define GATES %d\n#define CELL_RESETS_FIRST %d\n",
                (int)params->cell, ph_cell_gates(params->cell), params->cell == PH_CELL_GRU);
    ph_cl_append(&draft.source, recurrent_source);
    int64_t products = ph_max(l.r_direction, 1 << 12),
            span = ph_ceil_div(PRODUCTS_PER_LAUNCH, products);
    for (int64_t first = 0; first == 0 || first < l.steps; first += span) {
        int64_t end = ph_min(first + span, l.steps);
        ph_cl_launch_items(&draft, "recur", (int64_t)l.batch * l.directions * draft.group_size,
                           OPERATIONS_PER_PRODUCT * (double)((end - first) * products) /
                               (double)draft.group_size);
        for (int i = 0; i < PH_RECURRENT_INPUTS; i++)
            if (i == PH_RECURRENT_R && columns)
                ph_cl_pass_table(draft.job, columns);
            else
                ph_cl_pass_input(draft.job, i);
        const bool has_output[] = {true, has_c, has_y};
        for (int i = 0, operand = step->input_count; i < 3; i++)
            if (has_output[i])
                ph_cl_pass_operand(draft.job, operand++);
            else
                ph_cl_pass_nothing(draft.job);
        ph_cl_pass_table(draft.job, functions);
        ph_cl_pass_bytes(draft.job, &l, sizeof l);
        ph_cl_pass_int(draft.job, first);
        ph_cl_pass_int(draft.job, end);
        ph_cl_pass_local(draft.job, (size_t)local_bytes(step));
        ph_cl_pass_fault(draft.job, explain_length);
    }
    return ph_cl_end(draft.job, "recurrent");
}

static bool state_fits(const ph_planning *planning, const ph_bound_step *step)
{
    enum { DRIVER_BYTES = 1024 };
    return local_bytes(step) + DRIVER_BYTES <= ph_cl_limits_of(planning)->local_bytes;
}

static bool takes_no_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                          const ph_array *view)
{
    (void)planning;
    (void)step;
    (void)operand;
    (void)view;
    return false;
}

const ph_cl_family ph_cl_recurrent = {PH_RECURRENT, state_fits, takes_no_view, prepare_recurrent};
