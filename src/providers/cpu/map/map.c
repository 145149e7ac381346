/* PH_MAP. The program runs over one tile at a time, a loop per operation, with its intermediate
 * results in slots of scratch memory that stay in L1. Loops read inputs and write the output where
 * they lie; only an operand whose strides a loop cannot take is moved through a slot. */
#include <string.h>

#include "providers/cpu/cpu.h"
#include "providers/cpu/map/program.h"
#include "providers/cpu/move/move.h"

enum {
    TILE_BYTES = 4096,      /* of a slot */
    LONE_TILE = 1 << 14,    /* elements, where there are no slots */
    TRANSPOSED_LENGTH = 64, /* leaves a tile enough rows to transpose in registers */
    SHORT_ROW = 8,          /* shorter rows are joined in slots */
    SMALL_PLANE = 128       /* smaller planes share a tile */
};

typedef struct stage {
    ph_tile_fn *run;
    union {
        ph_loop loop;
        ph_move move;
    } state;
} stage;

/* Stages address the step's operands, and after them the slots. */
typedef struct map_state {
    int operand_count, slot_count, stage_count;
    uint64_t slot_bytes;
    stage stages[];
} map_state;

static phasor_status *run_stages(const void *state, void *const *at, const int64_t *extents,
                                 const ph_run *run)
{
    const map_state *map = state;
    void *places[PH_NEST_OPERANDS + PH_MAP_REGISTERS];
    for (int i = 0; i < map->operand_count + map->slot_count; i++)
        places[i] = i < map->operand_count
                        ? at[i]
                        : (char *)run->scratch + (size_t)(i - map->operand_count) * map->slot_bytes;
    for (const stage *s = map->stages, *end = s + map->stage_count; s < end; s++)
        PH_TRY(s->run(&s->state, places, extents, run));
    return NULL;
}

/* Where a register's tile is. */
typedef struct home {
    int64_t row_stride;
    uint8_t place;
    bool reachable; /* by loops */
    bool scalar, flat;
} home;

typedef struct compiler {
    ph_isa isa;
    ph_nest nest;
    ph_cut cut;
    int64_t sizes[PH_NEST_OPERANDS];
    ph_program program;
    home homes[PH_MAP_REGISTERS];
    uint64_t busy_slots;
    int slot_count, stage_count;
    int64_t cost;
    stage stages[PH_MAP_REGISTERS + 1];
} compiler;

static int count_adjacent(const compiler *c, int axis)
{
    int count = 0;
    for (int i = 0; i < c->nest.operand_count; i++) {
        int64_t stride = c->nest.axes[axis].strides[i];
        count += stride == c->sizes[i] || stride == 0;
    }
    return count;
}

/* Puts first the axis that most operands can be read along, and second one that lets the others be
 * transposed. Returns whether there is such a second. */
static bool order_axes(compiler *c)
{
    ph_nest *nest = &c->nest;
    int most = count_adjacent(c, 0), best = 0;
    if (most == nest->operand_count)
        return false;
    for (int axis = 1; axis < nest->rank; axis++)
        if (nest->axes[axis].extent >= SHORT_ROW && count_adjacent(c, axis) > most) {
            most = count_adjacent(c, axis);
            best = axis;
        }
    ph_nest_move_in(nest, best, 0);
    for (int i = 0; i < nest->operand_count; i++) {
        int64_t stride = nest->axes[0].strides[i];
        int across = ph_nest_find(nest, 1, i, c->sizes[i]);
        if (stride != 0 && stride != c->sizes[i] && across > 0) {
            ph_nest_move_in(nest, across, 1);
            return true;
        }
    }
    return false;
}

static void cut_tiles(compiler *c, int64_t elements, bool transposes)
{
    int64_t length =
        transposes ? ph_max(TRANSPOSED_LENGTH, elements / c->nest.axes[1].extent & ~15) : elements;
    c->cut = ph_cut_nest(&c->nest, length, elements);
    if (c->cut.regular[0] * c->cut.regular[1] >= SMALL_PLANE && c->cut.regular[0] >= SHORT_ROW)
        ph_cut_planes(&c->cut, &c->nest);
}

static home home_of_operand(const compiler *c, int operand)
{
    const ph_nest_axis *axes = c->nest.axes;
    int64_t step = axes[0].strides[operand], row = axes[1].strides[operand];
    bool one_row = axes[1].extent == 1;
    bool planes_join =
        ph_longest(&c->cut, 2) == 1 || axes[2].strides[operand] == row * axes[1].extent;
    bool flat = c->cut.counts[0] == 1 && (one_row || row == step * axes[0].extent);
    bool reachable = (step == 0 || step == c->sizes[operand]) && planes_join &&
                     (flat || axes[0].extent >= SHORT_ROW);
    return (home){row, (uint8_t)operand, reachable, step == 0, flat};
}

static home take_slot(compiler *c, int64_t size)
{
    int slot = __builtin_ctzll(~c->busy_slots);
    c->busy_slots |= (uint64_t)1 << slot;
    c->slot_count = (int)ph_max(c->slot_count, slot + 1);
    return (home){size * ph_longest(&c->cut, 0), (uint8_t)(c->nest.operand_count + slot), true,
                  false, c->cut.counts[0] == 1};
}

/* Between an operand of the step and a slot. */
static void add_move(compiler *c, int operand, home slot, bool to_slot)
{
    stage *added = &c->stages[c->stage_count++];
    ph_move *move = &added->state.move;
    move->size = (uint8_t)c->sizes[operand];
    move->source = to_slot ? (uint8_t)operand : slot.place;
    move->target = to_slot ? slot.place : (uint8_t)operand;
    int64_t dense = move->size;
    for (int axis = 0; axis < PH_TILE_RANK; axis++) {
        (to_slot ? move->from : move->to)[axis] = c->nest.axes[axis].strides[operand];
        (to_slot ? move->to : move->from)[axis] = dense;
        dense *= ph_longest(&c->cut, axis);
    }
    added->run = ph_choose_move(move, &c->cut, c->isa);
    c->cost++;
}

/* Frees the slots that `operation` is the last to read: those of the result's size, which it may
 * overwrite, or else the others. */
static void release_operands(compiler *c, const ph_operation *operation, bool of_result_size)
{
    size_t result_size = phasor_type_size(operation->type);
    for (int k = 0; k < operation->arity; k++) {
        ph_operation *operand = &c->program.operations[operation->operands[k]];
        int slot = c->homes[operation->operands[k]].place - c->nest.operand_count;
        if (slot >= 0 && (phasor_type_size(operand->type) == result_size) == of_result_size &&
            --operand->uses == 0)
            c->busy_slots &= ~((uint64_t)1 << slot);
    }
}

static ph_tile_fn *choose_loop(const compiler *c, const ph_loop *loop)
{
    const int64_t least[] = {ph_shortest(&c->cut, 0), ph_shortest(&c->cut, 1),
                             ph_shortest(&c->cut, 2)};
    bool wide =
        phasor_type_size(loop->operand_type) == 8 || phasor_type_size(loop->result_type) == 8;
    ph_isa isa = ph_isa_fitting(c->isa, ph_loop_length(loop, least), wide ? 8 : 4);
    ph_tile_fn *found = ph_vector_maps(isa, wide)->find(loop);
    return found ? found : ph_widened_loop;
}

/* The result goes to `output` if loops can reach that, and otherwise to a slot. */
static home add_loop(compiler *c, const ph_operation *operation, home output)
{
    ph_loop loop = {.flat = true, .op = operation->op, .result_type = operation->type};
    for (int k = 0; k < operation->arity; k++) {
        int index = operation->operands[k];
        home *operand = &c->homes[index];
        if (!operand->reachable) {
            *operand = take_slot(c, c->sizes[index]);
            add_move(c, index, *operand, true);
        }
        loop.operands[k] = operand->place;
        loop.operand_rows[k] = operand->row_stride;
        loop.scalars |= (uint8_t)(operand->scalar << k);
        loop.flat &= operand->flat;
        loop.operand_type = c->program.operations[index].type;
    }
    release_operands(c, operation, true);
    home result =
        output.reachable ? output : take_slot(c, (int64_t)phasor_type_size(operation->type));
    release_operands(c, operation, false);
    loop.result = result.place;
    loop.result_row = result.row_stride;
    loop.flat &= result.flat;
    c->stages[c->stage_count++] = (stage){choose_loop(c, &loop), {.loop = loop}};
    c->cost += ph_map_is_dear(loop.op) ? 4 : 1;
    return result;
}

static void compile(compiler *c, const ph_bound_step *step)
{
    int inputs = step->input_count;
    uint32_t scalars = 0;
    for (int i = 0; i < inputs; i++) {
        c->homes[i] = home_of_operand(c, i);
        scalars |= (uint32_t)(c->homes[i].scalar && c->homes[i].reachable) << i;
    }
    ph_read_program(&c->program, step, scalars);
    c->busy_slots = 0;
    c->slot_count = c->stage_count = 0;
    c->cost = 0;
    int last = c->program.count - 1;
    for (int i = inputs; i < last; i++)
        if (c->program.operations[i].arity > 0)
            c->homes[i] = add_loop(c, &c->program.operations[i], (home){0});
    home output = home_of_operand(c, inputs);
    home result = add_loop(c, &c->program.operations[last], output);
    if (!output.reachable)
        add_move(c, inputs, result, false);
}

/* Only the last loop writes the output, when a tile's inputs have all been read. That leaves out
 * an input whose buffer is also read in another order. */
static uint32_t in_place_inputs(const compiler *c, const ph_bound_step *step)
{
    uint32_t inputs = 0;
    for (int i = 0; i < step->input_count; i++) {
        const ph_array *x = step->operands[i];
        bool alone = c->sizes[i] == c->sizes[step->input_count];
        for (int k = 0; k < step->input_count && alone; k++)
            alone = k == i || step->operands[k]->buffer != x->buffer;
        inputs |= (uint32_t)alone << i;
    }
    return inputs;
}

static size_t widest_type(const compiler *c, const ph_bound_step *step)
{
    const ph_instruction *instructions = step->params;
    int64_t widest = 1;
    for (int i = 0; i < step->input_count; i++)
        widest = ph_max(widest, c->sizes[i]);
    for (size_t i = 0; i < step->params_size / sizeof *instructions; i++)
        widest = ph_max(widest, (int64_t)phasor_type_size(instructions[i].type));
    return (size_t)widest;
}

static ph_tile_work staged_work(ph_region *plan, const compiler *c, size_t widest)
{
    size_t stages_size = (size_t)c->stage_count * sizeof(stage);
    map_state *map = ph_region_alloc(plan, sizeof *map + stages_size);
    size_t elements =
        (size_t)(ph_longest(&c->cut, 0) * ph_longest(&c->cut, 1) * ph_longest(&c->cut, 2));
    *map = (map_state){c->nest.operand_count, c->slot_count, c->stage_count,
                       ph_align(elements * widest)};
    memcpy(map->stages, c->stages, stages_size);
    return (ph_tile_work){run_stages, map, c->cost, (size_t)c->slot_count * map->slot_bytes};
}

static ph_kernel prepare_map(ph_planning *planning, const ph_bound_step *step)
{
    compiler c;
    c.isa = planning->processor.isa;
    ph_nest_of_views(&c.nest, step->operands, step->input_count + 1);
    for (int i = 0; i <= step->input_count; i++)
        c.sizes[i] = (int64_t)phasor_type_size(step->operands[i]->type);
    ph_nest_simplify(&c.nest, step->input_count);
    size_t widest = widest_type(&c, step);
    cut_tiles(&c, TILE_BYTES / (widest == 8 ? 8 : 4), order_axes(&c));
    compile(&c, step);

    ph_tile_work work;
    if (c.stage_count == 1) {
        /* Larger tiles suit the same loop, if they do not take in further planes. */
        if (ph_longest(&c.cut, 2) == 1) {
            c.cut = ph_cut_nest(&c.nest, LONE_TILE, LONE_TILE);
            ph_cut_planes(&c.cut, &c.nest);
        }
        const void *loop = ph_region_copy(planning->plan, &c.stages[0].state, sizeof(ph_loop));
        work = (ph_tile_work){c.stages[0].run, loop, c.cost, 0};
    } else {
        work = staged_work(planning->plan, &c, widest);
    }
    ph_kernel kernel = ph_tiled_kernel(planning, "map", &c.nest, &c.cut, work);
    kernel.in_place_inputs = in_place_inputs(&c, step);
    return kernel;
}

const ph_kernel_family ph_cpu_map = {PH_MAP, ph_takes_any_view, prepare_map};
