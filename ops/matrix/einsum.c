/* Einsum: the operands are multiplied from left to right, and each label is summed over as soon as
 * nothing later needs it. */
#include "lower/lower.h"

/* Labels are the axes under an ellipsis, aligned at its end, and then the letters in ASCII order.
 */
enum { FIRST_LETTER = PH_MAX_RANK, LABELS = FIRST_LETTER + 52 };
typedef uint64_t label_set;

typedef struct term {
    const ph_view *view;
    int count;
    int labels[PH_MAX_RANK];
} term;

typedef struct equation {
    const char *text, *next;
    ph_extent extents[LABELS];
    int uses[LABELS];
    int ellipsis; /* the most axes that one covers */
} equation;

static label_set labels_of(const term *t)
{
    label_set set = 0;
    for (int i = 0; i < t->count; i++)
        set |= (label_set)1 << t->labels[i];
    return set;
}

static int axis_of(const term *t, int label)
{
    for (int i = 0; i < t->count; i++)
        if (t->labels[i] == label)
            return i;
    return -1;
}

static void append_label(ph_lowering *l, term *t, int label)
{
    PH_REQUIRE(l, t->count < PH_MAX_RANK, "the equation needs more than %d axes", PH_MAX_RANK);
    t->labels[t->count++] = label;
}

/* ---- Reading the equation ---- */

static bool take_token(equation *e, const char *token)
{
    const char *p = e->next;
    for (; *token; token++, p++) {
        while (*p == ' ')
            p++;
        if (*p != *token)
            return false;
    }
    e->next = p;
    return true;
}

static void read_letters(ph_lowering *l, equation *e, term *t)
{
    for (;; e->next++) {
        char c = *e->next;
        if (c >= 'A' && c <= 'Z')
            append_label(l, t, FIRST_LETTER + c - 'A');
        else if (c >= 'a' && c <= 'z')
            append_label(l, t, FIRST_LETTER + 26 + c - 'a');
        else if (c != ' ')
            return;
    }
}

/* An ellipsis covers what the letters leave of `view`, or with no view, all that any did. */
static term read_term(ph_lowering *l, equation *e, const ph_view *view)
{
    term t = {.view = view}, after = {0};
    read_letters(l, e, &t);
    if (!take_token(e, "..."))
        return t;
    read_letters(l, e, &after);
    int covered = view ? view->shape.rank - t.count - after.count : e->ellipsis;
    e->ellipsis = (int)ph_max(e->ellipsis, covered);
    for (int label = FIRST_LETTER - covered; label < FIRST_LETTER; label++)
        append_label(l, &t, label);
    for (int i = 0; i < after.count; i++)
        append_label(l, &t, after.labels[i]);
    return t;
}

/* Repeated labels become a diagonal. Axes of extent 1 go, which is all that broadcasting needs. */
static term read_operand(ph_lowering *l, equation *e, int index)
{
    const ph_view *x = ph_input_like(l, index, 0);
    PH_REQUIRE(l, index == 0 || take_token(e, ","), "'%s' has no term for input %d", e->text,
               index);
    term given = read_term(l, e, x), t = {.view = x};
    PH_REQUIRE(l, given.count == x->shape.rank, "'%s' gives input %d %d axes, but its shape is %s",
               e->text, index, given.count, PH_SHAPE_OF(x));
    for (int i = 0; i < given.count; i++) {
        int label = given.labels[i], twin = axis_of(&t, label);
        ph_extent extent = ph_length(x, i), *known = &e->extents[label];
        if (e->uses[label]++ == 0 || ph_equal(*known, 1))
            *known = extent;
        PH_REQUIRE(
            l,
            ph_equal(extent, ph_length(x, axis_of(&given, label))) &&
                (ph_equal(extent, 1) || ph_equal(extent, *known)),
            "in '%s', axis %d of input %d, of shape %s, does not match the others of its label",
            e->text, i, index, PH_SHAPE_OF(x));
        if (ph_equal(extent, 1))
            t.view = ph_pick(l, t.view, t.count, 0);
        else if (twin >= 0)
            t.view = ph_diagonal(l, t.view, twin, t.count);
        else
            append_label(l, &t, label);
    }
    return t;
}

static term read_result(ph_lowering *l, equation *e)
{
    term t = {0};
    if (take_token(e, "->"))
        t = read_term(l, e, NULL);
    else
        for (int label = 0; label < LABELS; label++)
            if (label < FIRST_LETTER ? e->uses[label] > 0 : e->uses[label] == 1)
                append_label(l, &t, label);
    PH_REQUIRE(l, !*e->next, "cannot read '%s' from '%s' on, for %d inputs", e->text, e->next,
               ph_input_count(l));
    for (int i = 0; i < t.count; i++)
        PH_REQUIRE(l, e->uses[t.labels[i]] && axis_of(&t, t.labels[i]) == i,
                   "axis %d of the result of '%s' repeats a label, or has one that no input has", i,
                   e->text);
    return t;
}

/* ---- Computing ---- */

static void append_labels_in(ph_lowering *l, term *to, const term *from, label_set set)
{
    for (int i = 0; i < from->count; i++)
        if (set >> from->labels[i] & 1)
            append_label(l, to, from->labels[i]);
}

/* With the axes of `order`, which include the term's own; the others have extent 1. */
static const ph_view *arranged(ph_lowering *l, const term *t, const term *order)
{
    const ph_view *view = t->view;
    int axes[PH_MAX_RANK] = {0};
    for (int i = 0; i < order->count; i++) {
        axes[i] = axis_of(t, order->labels[i]);
        if (axes[i] < 0) {
            axes[i] = view->shape.rank;
            view = ph_insert_axis(l, view, axes[i]);
        }
    }
    return ph_transpose(l, view, axes);
}

static ph_extents shape_of(const equation *e, const term *t)
{
    ph_extents shape = {.rank = t->count};
    for (int i = 0; i < t->count; i++)
        shape.dims[i] = e->extents[t->labels[i]];
    return shape;
}

static term summed_to(ph_lowering *l, const equation *e, const term *t, label_set kept)
{
    term sum = {0};
    append_labels_in(l, &sum, t, kept);
    uint32_t axes = 0;
    for (int i = 0; i < t->count; i++)
        axes |= (uint32_t)(~kept >> t->labels[i] & 1) << i;
    sum.view = axes ? ph_reshape(l, ph_reduce(l, PH_REDUCE_SUM, t->view, axes), shape_of(e, &sum))
                    : t->view;
    return sum;
}

/* As matrices whose rows are the labels of `rows`, and whose columns are those of `columns`. */
static const ph_view *as_matrices(ph_lowering *l, const term *t, term batch, const term *rows,
                                  const term *columns)
{
    int first = batch.count;
    append_labels_in(l, &batch, rows, ~(label_set)0);
    append_labels_in(l, &batch, columns, ~(label_set)0);
    const ph_view *view = arranged(l, t, &batch);
    ph_extents shape = view->shape;
    shape.rank = first;
    ph_append_dim(l, &shape, ph_extents_product(&view->shape, first, first + rows->count));
    ph_append_dim(l, &shape, ph_extents_product(&view->shape, first + rows->count, batch.count));
    return ph_reshape(l, view, shape);
}

static term multiply(ph_lowering *l, const equation *e, term a, term b, label_set needed)
{
    a = summed_to(l, e, &a, needed | labels_of(&b));
    b = summed_to(l, e, &b, needed | labels_of(&a));
    label_set common = labels_of(&a) & labels_of(&b);
    term batch = {0}, inner = {0}, rows = {0}, columns = {0};
    append_labels_in(l, &batch, &a, common & needed);
    append_labels_in(l, &inner, &a, common & ~needed);
    append_labels_in(l, &rows, &a, ~common);
    append_labels_in(l, &columns, &b, ~common);
    term product = batch;
    append_labels_in(l, &product, &rows, ~common);
    append_labels_in(l, &product, &columns, ~common);
    if (inner.count == 0)
        product.view =
            ph_binary(l, PH_MAP_MUL, arranged(l, &a, &product), arranged(l, &b, &product));
    else
        product.view = ph_reshape(l,
                                  ph_matmul(l, as_matrices(l, &a, batch, &rows, &inner),
                                            as_matrices(l, &b, batch, &inner, &columns), NULL),
                                  shape_of(e, &product));
    return product;
}

static void lower_einsum(ph_lowering *l)
{
    const char *text = ph_required_attr(l, "equation", PH_ATTRIBUTE_STRING)->s;
    equation e = {.text = text, .next = text};
    int count = ph_input_count(l);
    term *terms = PH_NEW_ARRAY(ph_work(l), term, count);
    for (int i = 0; i < count; i++)
        terms[i] = read_operand(l, &e, i);
    term result = read_result(l, &e);

    label_set *needed_after = PH_NEW_ARRAY(ph_work(l), label_set, count);
    needed_after[count - 1] = labels_of(&result);
    for (int i = count - 1; i > 0; i--)
        needed_after[i - 1] = needed_after[i] | labels_of(&terms[i]);
    term total = summed_to(l, &e, &terms[0], needed_after[0]);
    for (int i = 1; i < count; i++)
        total = multiply(l, &e, total, terms[i], needed_after[i]);
    ph_output(l, 0, arranged(l, &total, &result));
}

const ph_operator ph_einsum_operators[] = {
    {"Einsum", 12, 1, PH_MANY, 1, PH_NUMBERS, PH_WIDENS, .lower = lower_einsum}, {0}};
