#include "providers/cpu/gemm/product.h"

#include <string.h>

/* In cycles. Work below the first is not worth waking a thread for. */
static const double smallest_split = 400e3, smallest_task = 100e3, largest_task = 4e6;
/* With a block of depth, this many rows of a stay in the second-level cache. */
enum { MAX_TASK_ROWS = 240 };

static ph_strides matrix_strides(const ph_array *view)
{
    return (ph_strides){ph_array_dim(view, -2) == 1 ? 0 : ph_array_stride(view, -2),
                        ph_array_dim(view, -1) == 1 ? 0 : ph_array_stride(view, -1)};
}

static bool moves_with_rows(int role)
{
    return role != PH_B && role != PH_B_ZERO;
}

/* Joins a batch axis to the rows, as their outer or their inner part. */
static bool fold_into_rows(ph_product *product, const ph_batch_axis *axis)
{
    bool outer = true, inner = true;
    for (int role = 0; role < PH_ROLES; role++) {
        int64_t row = product->strides[role].row, step = axis->strides[role];
        if (!moves_with_rows(role)) {
            if (step != 0)
                return false;
        } else if (product->m > 1) {
            outer = outer && step == row * product->m;
            inner = inner && row == step * axis->extent;
        }
    }
    if (!outer && !inner)
        return false;
    for (int role = 0; inner && role < PH_ROLES; role++)
        if (moves_with_rows(role))
            product->strides[role].row = axis->strides[role];
    product->m *= axis->extent;
    return true;
}

static void fold_batch_into_rows(ph_product *product)
{
    int kept = 0;
    product->matrices = 1;
    for (int i = 0; i < product->rank; i++) {
        if (fold_into_rows(product, &product->axes[i]))
            continue;
        product->matrices *= product->axes[i].extent;
        product->axes[kept++] = product->axes[i];
    }
    product->rank = kept;
}

ph_product ph_unfolded_product_of(const ph_bound_step *step)
{
    const ph_array *y = ph_bound_output(step, 0);
    ph_product product = {.m = ph_array_dim(y, -2),
                          .n = ph_array_dim(y, -1),
                          .k = ph_array_dim(ph_bound_input(step, 0), -1),
                          .matrices = 1};
    const ph_array *views[PH_ROLES];
    for (int role = 0; role < PH_ROLES; role++) {
        views[role] = role == PH_Y ? y : ph_bound_input(step, role);
        product.operands[role] = (int16_t)(role == PH_Y  ? step->input_count
                                           : views[role] ? role
                                                         : -1);
        if (views[role] && product.k == 0 && role <= PH_B) {
            /* An empty operand may have no address, so it borrows one that it never reads. */
            product.operands[role] = (int16_t)step->input_count;
            views[role] = NULL;
        }
        if (views[role])
            product.strides[role] = matrix_strides(views[role]);
    }
    for (int axis = y->shape.rank - 3; axis >= 0; axis--) {
        if (ph_array_dim(y, axis) == 1)
            continue;
        ph_batch_axis *added = &product.axes[product.rank++];
        added->extent = ph_array_dim(y, axis);
        product.matrices *= added->extent;
        for (int role = 0; role < PH_ROLES; role++)
            added->strides[role] = views[role] ? ph_array_stride(views[role], axis) : 0;
    }
    return product;
}

ph_product ph_product_of(const ph_bound_step *step)
{
    ph_product product = ph_unfolded_product_of(step);
    for (int side = product.rank ? 0 : 2; side < 2; side++) {
        fold_batch_into_rows(&product);
        ph_swap_product(&product);
    }
    return product;
}

static void exchange(int64_t *a, int64_t *b)
{
    const int64_t held = *a;
    *a = *b;
    *b = held;
}

static void exchange_roles(ph_product *product, ph_role a, ph_role b)
{
    const int16_t operand = product->operands[a];
    product->operands[a] = product->operands[b];
    product->operands[b] = operand;
    exchange(&product->strides[a].row, &product->strides[b].row);
    exchange(&product->strides[a].column, &product->strides[b].column);
    for (int i = 0; i < product->rank; i++)
        exchange(&product->axes[i].strides[a], &product->axes[i].strides[b]);
}

void ph_swap_product(ph_product *product)
{
    exchange(&product->m, &product->n);
    exchange_roles(product, PH_A, PH_B);
    exchange_roles(product, PH_A_ZERO, PH_B_ZERO);
    for (int role = 0; role < PH_ROLES; role++)
        exchange(&product->strides[role].row, &product->strides[role].column);
}

/* The length of even pieces of `extent` that are whole tiles, and no longer than about `limit`. */
static int64_t even_piece(int64_t extent, double limit, int64_t tile)
{
    if (limit >= (double)extent)
        return extent;
    int64_t pieces = ph_ceil_div(extent, ph_max((int64_t)limit, tile));
    return ph_min(ph_round_up(ph_ceil_div(extent, pieces), tile), extent);
}

void ph_product_split(ph_product *product, int64_t tile_rows, int64_t tile_columns, double speed)
{
    /* Loading b and storing y cost about as much as a few more rows and a little more depth. */
    double depth = ((double)product->k + 8) / speed, height = (double)product->m + 3;
    double matrix = height * (double)product->n * depth, total = matrix * (double)product->matrices;
    double budget = total < smallest_split      ? total
                    : total / 8 < smallest_task ? smallest_task
                    : total / 8 > largest_task  ? largest_task
                                                : total / 8;
    double rows = budget / depth / (double)ph_min(product->n, tile_columns);
    product->task_rows =
        even_piece(product->m, rows < MAX_TASK_ROWS ? rows : MAX_TASK_ROWS, tile_rows);
    double columns = budget / depth / ((double)product->task_rows + 3) + 1;
    product->task_columns = even_piece(product->n, columns, tile_columns);
    product->task_matrices = even_piece(product->matrices, budget / matrix + 1, 1);
    if (total < smallest_split)
        product->task_rows = product->m;
    product->tasks = ph_ceil_div(product->matrices, product->task_matrices) *
                     ph_ceil_div(product->m, product->task_rows) *
                     ph_ceil_div(product->n, product->task_columns);
}

/* Takes the lowest digit of `index`, counting pieces of `extent`. */
static ph_span take_piece(int64_t *index, int64_t extent, int64_t piece)
{
    if (piece >= extent)
        return (ph_span){0, extent};
    int64_t pieces = ph_ceil_div(extent, piece), first = *index % pieces * piece;
    *index /= pieces;
    return (ph_span){first, ph_min(first + piece, extent)};
}

ph_product_task ph_product_task_at(const ph_product *product, size_t task)
{
    int64_t index = (int64_t)task;
    ph_product_task part;
    part.columns = take_piece(&index, product->n, product->task_columns);
    part.rows = take_piece(&index, product->m, product->task_rows);
    part.matrices = take_piece(&index, product->matrices, product->task_matrices);
    return part;
}

void ph_product_offsets(const ph_product *product, int64_t matrix, int64_t offsets[PH_ROLES])
{
    memset(offsets, 0, PH_ROLES * sizeof *offsets);
    for (const ph_batch_axis *axis = product->axes; matrix > 0; axis++) {
        int64_t position = matrix < axis->extent ? matrix : matrix % axis->extent;
        matrix = matrix < axis->extent ? 0 : matrix / axis->extent;
        for (int role = 0; role < PH_ROLES; role++)
            offsets[role] += position * axis->strides[role];
    }
}

const ph_array *ph_product_view(const ph_product *product, const ph_bound_step *step, ph_role role)
{
    return product->operands[role] < 0 ? NULL : step->operands[product->operands[role]];
}

ph_product ph_product_distinct(const ph_product *product, ph_role role)
{
    ph_product distinct = *product;
    distinct.rank = 0;
    distinct.matrices = 1;
    for (int i = 0; i < product->rank; i++) {
        if (product->axes[i].strides[role] == 0)
            continue;
        distinct.axes[distinct.rank++] = product->axes[i];
        distinct.matrices *= product->axes[i].extent;
    }
    return distinct;
}

ph_hash ph_product_hash(ph_hash seed, const ph_product *product, const ph_bound_step *step,
                        ph_role role)
{
    const ph_product distinct = ph_product_distinct(product, role);
    const ph_array *view = ph_product_view(product, step, role);
    ph_hash key = ph_hash_pair(seed, role, (uint64_t)distinct.rank);
    key =
        ph_hash_pair(key, (uint64_t)product->k, (uint64_t)(role == PH_A ? product->m : product->n));
    key = ph_hash_pair(key, view->buffer->id.low, view->buffer->id.high);
    key = ph_hash_pair(key, view->type, (uint64_t)view->offset);
    key = ph_hash_bytes(key, &product->strides[role], sizeof(ph_strides));
    for (int i = 0; i < distinct.rank; i++)
        key = ph_hash_pair(key, (uint64_t)distinct.axes[i].extent,
                           (uint64_t)distinct.axes[i].strides[role]);
    return key;
}

void ph_product_relocate(ph_product *product, ph_role role, int64_t size)
{
    for (int i = 0; i < product->rank; i++) {
        if (product->axes[i].strides[role] == 0)
            continue;
        product->axes[i].strides[role] = size;
        size *= product->axes[i].extent;
    }
}
