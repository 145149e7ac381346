/* Formulas and guards against plain integers. */
#include "extent/sheet.h"
#include "tests/support/support.h"

enum { SYMBOLS = 3, STEPS = 24, VALUES = SYMBOLS + STEPS };

typedef enum action {
    ADD,
    SUB,
    MUL,
    DIV,
    MOD,
    SMALLER,
    LARGER,
    LESS,
    EQUAL,
    SAME,
    SPLITS,
    PIN,
    ACTIONS
} action;

/* On two earlier values, or with `b` negative on one and `number`. */
typedef struct step {
    action action;
    int a, b;
    int64_t number;
} step;

typedef struct rig {
    ph_heap heap;
    ph_trap trap;
    ph_region region;
    ph_algebra algebra;
    ph_sheet sheet;
} rig;

static void open_rig(rig *r)
{
    *r = (rig){.region = {.heap = &r->heap, .trap = &r->trap}, .algebra.region = &r->region};
    ph_heap_init(&r->heap, NULL, 0);
}

static int64_t floor_of(int64_t a, int64_t b)
{
    return (a - ((a % b + b) % b)) / b;
}

static int64_t with_integers(action what, int64_t a, int64_t b)
{
    const int64_t results[ACTIONS] = {
        [ADD] = a + b,
        [SUB] = a - b,
        [MUL] = a * b,
        [DIV] = b > 0 ? floor_of(a, b) : 0,
        [MOD] = b > 0 ? a - b * floor_of(a, b) : 0,
        [SMALLER] = a < b ? a : b,
        [LARGER] = a < b ? b : a,
        [LESS] = a<b, [EQUAL] = a == b, [SAME] = a == b, [SPLITS] = b> 0 && a % b == 0,
        [PIN] = a};
    return results[what];
}

static ph_extent with_extents(action what, ph_extent a, ph_extent b)
{
    if ((what == DIV || what == MOD || what == SPLITS) && !ph_less(0, b))
        return ph_number(0);
    ph_extent (*const arithmetic[])(ph_extent, ph_extent) = {
        ph_extent_add, ph_extent_sub,     ph_extent_mul,   ph_extent_div,
        ph_extent_mod, ph_extent_smaller, ph_extent_larger};
    bool (*const questions[])(ph_extent, ph_extent) = {ph_extent_less, ph_extent_equal,
                                                       ph_extent_same, ph_splits_evenly};
    return what < LESS ? arithmetic[what](a, b)
                       : ph_number(what == PIN ? ph_pin(a) : questions[what - LESS](a, b));
}

static int64_t below(uint64_t *random, int64_t bound)
{
    return (int64_t)(random_bits(random) % (uint64_t)bound);
}

/* Mostly arithmetic by small numbers, as layers do. Products stay far from overflowing. */
static step random_step(uint64_t *random, int known, int *products)
{
    step s = {(action)below(random, below(random, 4)   ? SMALLER
                                    : below(random, 4) ? PIN
                                                       : ACTIONS),
              (int)below(random, known), below(random, 2) ? -1 : (int)below(random, known),
              1 + below(random, 12)};
    if (s.action == MUL && s.b >= 0 && ++*products > 2)
        s.b = -1;
    return s;
}

/* Returns whether the guards admit these symbols. If so, every value has to be right. */
static bool check_at(const rig *r, const step *steps, const ph_extent *traced,
                     const int64_t *symbols)
{
    int64_t values[4096], wanted[VALUES];
    assert_true(r->sheet.formulas.count <= PH_COUNT(values));
    for (int i = 0; i < SYMBOLS; i++) {
        wanted[i] = symbols[i];
        if (traced[i].formula)
            values[traced[i].formula->index] = symbols[i];
        else if (traced[i].example != symbols[i])
            return false;
    }
    if (!ph_sheet_evaluate(&r->sheet, values))
        return false;
    for (int i = SYMBOLS; i < VALUES; i++) {
        const step s = steps[i - SYMBOLS];
        const int64_t got = ph_value_at(traced[i], values);
        wanted[i] = with_integers(s.action, wanted[s.a], s.b < 0 ? s.number : wanted[s.b]);
        if (s.action == SAME || s.action == SPLITS)
            wanted[i] &= got; /* these may always say no */
        assert_int_equal(got, wanted[i]);
    }
    return true;
}

static void what_passes_the_guards_gets_the_same_answers(void **state)
{
    (void)state;
    enum { PROGRAMS = 4000, TRIALS = 60 };
    uint64_t random = 1;
    int admitted = 0;
    for (int program = 0; program < PROGRAMS; program++) {
        rig r;
        open_rig(&r);
        step steps[STEPS];
        ph_extent traced[VALUES];
        int64_t example[SYMBOLS];
        for (int i = 0; i < SYMBOLS; i++)
            traced[i] =
                ph_new_symbol(&r.algebra, example[i] = 2 + i + SYMBOLS * below(&random, 30), NULL);
        for (int i = SYMBOLS, products = 0; i < VALUES; i++) {
            const step s = steps[i - SYMBOLS] = random_step(&random, i, &products);
            traced[i] =
                with_extents(s.action, traced[s.a], s.b < 0 ? ph_number(s.number) : traced[s.b]);
        }
        ph_sheet_open(&r.sheet, &r.region, &r.algebra);
        for (int i = 0; i < VALUES; i++)
            traced[i] = ph_sheet_enter(&r.sheet, &r.region, traced[i]);
        assert_true(check_at(&r, steps, traced, example));
        for (int trial = 0; trial < TRIALS; trial++) {
            int64_t symbols[SYMBOLS];
            for (int i = 0; i < SYMBOLS; i++)
                symbols[i] = below(&random, 3) ? ph_max(example[i] - 6 + below(&random, 13), 0)
                                               : below(&random, 100);
            admitted += check_at(&r, steps, traced, symbols);
        }
        ph_region_release(&r.region);
    }
    assert_true(admitted > PROGRAMS * TRIALS / 8);
}

static void framing_and_striding_leave_one_guard(void **state)
{
    (void)state;
    rig r;
    open_rig(&r);
    const ph_extent samples = ph_new_symbol(&r.algebra, 16000, "samples");
    const ph_extent frames = ph_add(ph_div(ph_sub(samples, 400), 160), 1),
                    halved = ph_div(frames, 2);
    assert_true(ph_less(2, halved));
    assert_true(ph_less(ph_add(ph_mul(ph_sub(frames, 1), 160), 399), samples));
    assert_true(ph_equal(ph_div(ph_mul(ph_mul(frames, samples), 80), ph_mul(frames, 8)),
                         ph_mul(samples, 10)));
    assert_false(ph_same(ph_mul(halved, 2), frames));
    ph_sheet_open(&r.sheet, &r.region, &r.algebra);
    assert_string_equal(ph_extent_text(&r.region, halved), "(samples+80)/320-1");
    assert_string_equal(ph_guards_text(&r.region, &r.sheet), "samples >= 1200\n");
    ph_region_release(&r.region);
}

static void what_would_overflow_is_pinned_or_fails_its_guard(void **state)
{
    (void)state;
    rig r;
    open_rig(&r);
    const ph_extent n = ph_new_symbol(&r.algebra, 1000, NULL),
                    m = ph_new_symbol(&r.algebra, 7, NULL);
    const ph_extent square = ph_mul(n, n), wrapped = ph_add(m, INT64_MAX);
    assert_true(ph_is_number(m) && wrapped.example == INT64_MIN + 6);
    ph_sheet_open(&r.sheet, &r.region, &r.algebra);
    (void)ph_sheet_enter(&r.sheet, &r.region, square);
    assert_true(ph_sheet_evaluate(&r.sheet, (int64_t[2]){(int64_t)1 << 31}));
    assert_false(ph_sheet_evaluate(&r.sheet, (int64_t[2]){(int64_t)1 << 32}));
    ph_region_release(&r.region);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_passes_the_guards_gets_the_same_answers),
        cmocka_unit_test(framing_and_striding_leave_one_guard),
        cmocka_unit_test(what_would_overflow_is_pinned_or_fails_its_guard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
