/* PH_GATHER. */
#include <inttypes.h>

#include "providers/opencl/kernels/nest.h"

enum { Y, DATA, FIRST_INDEX, MOST_INDICES = 6 };

static phasor_status *explain_index(int64_t index, int64_t extent)
{
    return ph_error(PHASOR_INVALID_ARGUMENT,
                    "index %" PRId64 " is out of range for an axis of length %" PRId64, index,
                    extent);
}

/* An element whose index is bad is not read, and the run fails once the device is asked. */
static void write_gather(ph_cl_source *source, const ph_bound_step *step)
{
    int indices = step->input_count - 1, operands = FIRST_INDEX + indices;
    ph_cl_print(source, "typedef NEST_OF(%d) nest;\nKERNEL gather(BUFFER(y), BUFFER(data), ",
                operands);
    for (int k = 0; k < indices; k++)
        ph_cl_print(source, "BUFFER(index%d), int extent%d, int stride%d, ", k, k, k);
    ph_cl_print(source,
                "nest loops, FAULT)\n{\n"
                "    OPEN(T, y);\n    OPEN(const T, data);\n"
                "    if (get_global_id(0) >= loops.count) return;\n"
                "    WALK(at, loops, %d, get_global_id(0))\n"
                "    long given, position;\n",
                operands);
    for (int k = 0; k < indices; k++)
        ph_cl_print(
            source,
            "    OPEN(const %s, index%d);\n"
            "    given = index%d[at[%d]];\n"
            "    position = given < 0 ? given + extent%d : given;\n"
            "    if ((ulong)position >= (ulong)extent%d) {\n"
            "        REPORT(given, extent%d);\n        y[at[0]] = 0;\n        return;\n    }\n"
            "    at[1] += (int)position * stride%d;\n",
            ph_cl_type_name(step->operands[1 + k]->type), k, k, FIRST_INDEX + k, k, k, k, k);
    ph_cl_append(source, "    y[at[0]] = data[at[1]];\n}\n");
}

static ph_kernel prepare_gather(ph_planning *planning, const ph_bound_step *step)
{
    const ph_array *data = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    int indices = step->input_count - 1;
    ph_array moving = ph_cl_only_axes(data, UINT32_MAX << indices);
    ph_array views[FIRST_INDEX + MOST_INDICES] = {*y, ph_cl_stretched(&moving, &y->shape)};
    for (int k = 0; k < indices; k++)
        views[FIRST_INDEX + k] = *step->operands[1 + k];
    ph_cl_arrange(views, FIRST_INDEX + indices);

    ph_cl_draft draft = ph_cl_draft_of(planning, step, y->shape.rank, PH_CL_USUAL_GROUP);
    ph_cl_typedef(&draft, "T", ph_cl_bits_of(y->type));
    write_gather(&draft.source, step);
    ph_cl_launch_items(&draft, "gather", ph_array_count(y), 0);
    ph_cl_pass_operand(draft.job, step->input_count);
    ph_cl_pass_input(draft.job, 0);
    for (int k = 0; k < indices; k++) {
        ph_cl_pass_input(draft.job, 1 + k);
        ph_cl_pass_int(draft.job, ph_array_dim(data, k));
        ph_cl_pass_int(draft.job, ph_array_stride(data, k));
    }
    ph_cl_pass_nest(&draft, views, FIRST_INDEX + indices);
    ph_cl_pass_fault(draft.job, explain_index);
    return ph_cl_end(draft.job, "gather");
}

static bool arguments_fit(const ph_planning *planning, const ph_bound_step *step)
{
    (void)planning;
    const ph_array *data = ph_bound_input(step, 0);
    bool fit = step->input_count - 1 <= MOST_INDICES;
    for (int axis = 0; axis < data->shape.rank; axis++)
        fit &= ph_array_dim(data, axis) <= INT32_MAX;
    return fit;
}

const ph_cl_family ph_cl_gather = {PH_GATHER, arguments_fit, NULL, prepare_gather};
