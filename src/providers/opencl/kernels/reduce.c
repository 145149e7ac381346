/* PH_REDUCE. */
#include <stdlib.h>

#include "providers/opencl/kernels/nest.h"

static const char reduce_source[] =
#include "src/providers/opencl/kernels/reduce.inc"
    ;

enum { X, Y, LARGEST_PARTIAL = 16 };

static const char *extreme_of(ph_region *work, phasor_type type, bool greatest)
{
    if (ph_type_in(type, PH_REALS))
        return greatest ? "INFINITY" : "-INFINITY";
    bool is_signed = ph_type_in(type, PH_SIGNED);
    int bits = type == PHASOR_BOOL ? 1 : 8 * (int)phasor_type_size(type) - is_signed;
    return greatest || is_signed
               ? ph_region_format(work, "%s(ULONG_MAX >> %d)", greatest ? "" : "~", 64 - bits)
               : "0";
}

/* Operations that differ only in `mode` share a program. Integer sums wrap in 64 bits. */
static void write_reduce(ph_cl_draft *draft, ph_reduce_op op, phasor_type type, phasor_type result)
{
    bool widens = op <= PH_REDUCE_PRODUCT && !ph_type_in(type, PH_REALS);
    phasor_type wide = widens ? PHASOR_UINT64 : type;
    ph_cl_typedef(draft, "T", type);
    ph_cl_typedef(draft, "RESULT", result);
    ph_cl_typedef(draft, "WIDE", wide);
    ph_cl_typedef(draft, "QUOTIENT", widens && type != PHASOR_UINT64 ? PHASOR_INT64 : wide);
    bool is_extreme = op == PH_REDUCE_MIN || op == PH_REDUCE_MAX;
    if (op > PH_REDUCE_MAX)
        ph_cl_append(&draft->source, "#define SEARCHES\n");
    else
        ph_cl_print(&draft->source, "#define COMBINE %s\n#define IDENTITY (WIDE)%s\n",
                    is_extreme                ? (op == PH_REDUCE_MIN ? "LEAST" : "GREATEST")
                    : op == PH_REDUCE_PRODUCT ? "MULTIPLY"
                                              : "ADD",
                    is_extreme ? extreme_of(draft->planning->work, type, op == PH_REDUCE_MIN)
                    : op == PH_REDUCE_PRODUCT ? "1"
                                              : "0");
    ph_cl_append(&draft->source, reduce_source);
}

/* As reduce.cl reads it. */
static int mode_of(ph_reduce_op op, phasor_type type, int64_t terms)
{
    static const int modes[] = {[PH_REDUCE_SUM_SQUARE] = 1,
                                [PH_REDUCE_MEAN] = 2,
                                [PH_REDUCE_ARG_FIRST_MIN] = 1,
                                [PH_REDUCE_ARG_LAST_MIN] = 3,
                                [PH_REDUCE_ARG_LAST_MAX] = 2};
    return terms || ph_type_in(type, PH_REALS) ? modes[op] : 0;
}

typedef struct reduction {
    ph_cl_draft draft;
    ph_array results[2], terms;
    int mode;
    int64_t total;
    size_t partials;
} reduction;

static void launch(reduction *r, ph_cl_teams teams, int64_t parts, bool reads_partials)
{
    enum { OPERATIONS_PER_TERM = 16 };
    ph_cl_job *job = r->draft.job;
    int64_t results = ph_array_count(&r->results[X]), lanes = parts << teams.lane_bits;
    ph_cl_divisor result_count = ph_cl_divisor_of(results);
    ph_cl_launch_items(&r->draft, "reduce", results * lanes,
                       OPERATIONS_PER_TERM * (double)ph_ceil_div(ph_array_count(&r->terms), lanes));
    ph_cl_pass_operand(job, 1);
    ph_cl_pass_input(job, 0);
    ph_cl_pass_scratch(job, r->partials);
    ph_cl_pass_nest(&r->draft, r->results, 2);
    ph_cl_pass_nest(&r->draft, &r->terms, 1);
    ph_cl_pass_bytes(job, &result_count, sizeof result_count);
    ph_cl_pass_bytes(job, &teams, sizeof teams);
    ph_cl_pass_int(job, parts);
    ph_cl_pass_int(job, reads_partials);
    ph_cl_pass_int(job, r->mode);
    ph_cl_pass_int(job, r->total);
}

/* More parts keep the device busy with few results, and keep each running sum short. */
static int64_t parts_for(const reduction *r, ph_cl_teams teams)
{
    enum { FEWEST_TERMS = 16, MOST_TERMS = 256 };
    int64_t results = ph_array_count(&r->results[X]), per_lane = r->total >> teams.lane_bits;
    int64_t busy = ph_ceil_div(ph_cl_full_load(&r->draft), results << teams.lane_bits);
    int64_t parts = ph_max(ph_min(busy, per_lane / FEWEST_TERMS), per_lane / MOST_TERMS);
    int64_t room = ph_cl_limits_of(r->draft.planning)->buffer_bytes / 2 / LARGEST_PARTIAL / results;
    return ph_max(ph_min(parts, room), 1);
}

static ph_kernel prepare_reduce(ph_planning *planning, const ph_bound_step *step)
{
    ph_reduce_op op = ((const ph_reduce_params *)step->params)->op;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    uint32_t reduced = 0;
    for (int axis = 0; axis < x->shape.rank; axis++)
        reduced |= (uint32_t)(ph_array_dim(x, axis) != ph_array_dim(y, axis)) << axis;
    reduction r = {.draft = ph_cl_draft_of(planning, step, x->shape.rank, PH_CL_USUAL_GROUP),
                   .results = {ph_cl_only_axes(x, ~reduced), ph_cl_only_axes(y, ~reduced)},
                   .terms = ph_cl_only_axes(x, reduced)};
    ph_cl_arrange(r.results, 2);
    ph_cl_arrange(&r.terms, 1);
    r.total = ph_array_count(&r.terms);
    r.mode = mode_of(op, x->type, r.total);
    write_reduce(&r.draft, op, x->type, y->type);

    int64_t results = ph_array_count(y);
    bool terms_adjoin = results == 1 || llabs(ph_array_stride(&r.terms, -1)) <
                                            llabs(ph_array_stride(&r.results[X], -1));
    ph_cl_teams teams = ph_cl_teams_for(&r.draft, results, r.total, terms_adjoin);
    int64_t parts = parts_for(&r, teams);
    if (parts > 1)
        r.partials =
            ph_cl_reserve_scratch(r.draft.job, (size_t)(parts * results) * LARGEST_PARTIAL);
    launch(&r, teams, parts, false);
    if (parts > 1) {
        r.terms.shape = PH_SHAPE(parts);
        launch(&r, ph_cl_teams_for(&r.draft, results, parts, results == 1), 1, true);
    }
    return ph_cl_end(r.draft.job, op > PH_REDUCE_MAX ? "search" : "reduce");
}

const ph_cl_family ph_cl_reduce = {PH_REDUCE, NULL, NULL, prepare_reduce};
