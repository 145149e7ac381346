/* The order in which the rules are tried. */
#include <string.h>

#include "base/subset.h"
#include "plan/rewrite/placement.h"
#include "plan/rewrite/rule.h"

const char *ph_rewrite_name(ph_rewrite rewrite)
{
    static const char *const names[PH_REWRITE_COUNT] = {
        [PH_REWRITE_PHASE] = "phase",
        [PH_REWRITE_SKIP_COPY] = "skip-copy",
        [PH_REWRITE_SIMPLIFY] = "simplify",
        [PH_REWRITE_UNROUND] = "unround",
        [PH_REWRITE_BYTE_PRODUCT] = "byte-product",
        [PH_REWRITE_TABULATE] = "tabulate",
        [PH_REWRITE_PACKED_WEIGHTS] = "packed-weights",
        [PH_REWRITE_NORMALIZE] = "normalize",
        [PH_REWRITE_JOIN_UPDATES] = "join-updates",
        [PH_REWRITE_OVERLAP_ADD] = "overlap-add",
        [PH_REWRITE_BAKED_DFT] = "baked-dft",
        [PH_REWRITE_FFT_CONVOLUTION] = "fft-convolution",
        [PH_REWRITE_POLYPHASE] = "polyphase",
        [PH_REWRITE_CROP] = "crop",
        [PH_REWRITE_FOLD_PAD] = "fold-pad",
        [PH_REWRITE_FFT_WINDOW] = "fft-window",
        [PH_REWRITE_FFT_POWER] = "fft-power",
        [PH_REWRITE_FFT_BANK] = "fft-bank",
        [PH_REWRITE_FFT_LOG] = "fft-log",
        [PH_REWRITE_FFT_MASK] = "fft-mask",
        [PH_REWRITE_FFT_HALVES] = "fft-halves",
        [PH_REWRITE_FFT_OVERLAP_ADD] = "fft-overlap-add",
        [PH_REWRITE_PAD_ENDS_ONLY] = "pad-ends-only",
        [PH_REWRITE_EPILOGUE] = "epilogue",
        [PH_REWRITE_PROLOGUE] = "prologue",
        [PH_REWRITE_FUSE_MAPS] = "fuse-maps",
        [PH_REWRITE_SPLIT_ATTENTION] = "split-attention",
        [PH_REWRITE_LAYOUT] = "layout",
        [PH_REWRITE_WRITE_IN_PLACE] = "write-in-place",
        [PH_REWRITE_GROW_IN_PLACE] = "grow-in-place",
    };
    return names[rewrite];
}

phasor_status *ph_rewrites_named(const char *names, uint64_t *rewrites)
{
    *rewrites = 0;
    while (names && *(names += strspn(names, ", "))) {
        const size_t length = strcspn(names, ", ");
        ph_rewrite found = 0;
        while (found < PH_REWRITE_COUNT && (strlen(ph_rewrite_name(found)) != length ||
                                            memcmp(ph_rewrite_name(found), names, length) != 0))
            found++;
        if (found == PH_REWRITE_COUNT) {
            char known[PH_REWRITE_COUNT * 20] = "", *end = known;
            for (ph_rewrite each = 0; each < PH_REWRITE_COUNT; each++)
                end = ph_append_text(ph_append_text(end, each ? ", " : ""), ph_rewrite_name(each));
            return ph_error(PHASOR_INVALID_ARGUMENT, "there is no rewrite '%.*s'; there are: %s",
                            (int)ph_min((int64_t)length, 100), names, known);
        }
        *rewrites |= ph_rewrite_bit(found);
        names += length;
    }
    return NULL;
}

typedef struct named_rule {
    ph_rule *rule;
    ph_rewrite name;
} named_rule;

enum { MOST_RULES = 7 };

#define QUANTISED(rule) PH_IF(PH_HAS_QUANTISATION, rule)
#define LARGE(rule) PH_IF(PH_HAS_LARGE_FORMS, rule)

/* Each step in turn meets the rules of a pass, until one of them replaces it. */
struct pass {
    named_rule rules[MOST_RULES];
    bool is_backward;
};

static const struct pass mending = {
    .rules = {{ph_mend_phase, PH_REWRITE_PHASE}, {QUANTISED(ph_unround), PH_REWRITE_UNROUND}}};

static const struct pass passes[] = {
    {.rules = {{QUANTISED(ph_keep_levels), PH_REWRITE_SIMPLIFY},
               {QUANTISED(ph_multiply_bytes), PH_REWRITE_BYTE_PRODUCT}}},
    {.rules = {{ph_read_past_updates, PH_REWRITE_JOIN_UPDATES},
               {ph_simplify, PH_REWRITE_SIMPLIFY},
               {ph_find_normalization, PH_REWRITE_NORMALIZE},
               {LARGE(ph_find_overlap_add), PH_REWRITE_OVERLAP_ADD},
               {ph_find_baked_dft, PH_REWRITE_BAKED_DFT}}},
    {.rules = {{ph_find_baked_sine, PH_REWRITE_BAKED_DFT},
               {ph_join_updates, PH_REWRITE_JOIN_UPDATES},
               {ph_convolve_by_frames, PH_REWRITE_SIMPLIFY},
               {LARGE(ph_convolve_by_fft), PH_REWRITE_FFT_CONVOLUTION},
               {QUANTISED(ph_multiply_patches), PH_REWRITE_PACKED_WEIGHTS},
               {LARGE(ph_convolve_by_phases), PH_REWRITE_POLYPHASE},
               {ph_fold_pad, PH_REWRITE_FOLD_PAD}}},
    {.rules = {{ph_crop, PH_REWRITE_CROP}}, .is_backward = true},
    {.rules = {{ph_convolve_once, PH_REWRITE_SIMPLIFY},
               {ph_fold_into_fft, PH_REWRITE_FFT_WINDOW},
               {ph_fold_power, PH_REWRITE_FFT_POWER},
               {LARGE(ph_fold_bank), PH_REWRITE_FFT_BANK},
               {LARGE(ph_fold_logarithm), PH_REWRITE_FFT_LOG},
               {ph_fold_epilogue, PH_REWRITE_EPILOGUE},
               {QUANTISED(ph_fold_byte_epilogue), PH_REWRITE_EPILOGUE}}},
    {.rules = {{LARGE(ph_pad_ends_only), PH_REWRITE_PAD_ENDS_ONLY},
               {LARGE(ph_fold_halves), PH_REWRITE_FFT_HALVES},
               {LARGE(ph_fold_synthesis), PH_REWRITE_FFT_OVERLAP_ADD},
               {ph_fold_prologue, PH_REWRITE_PROLOGUE},
               {QUANTISED(ph_fold_byte_prologue), PH_REWRITE_PROLOGUE},
               {QUANTISED(ph_keep_weights_packed), PH_REWRITE_PACKED_WEIGHTS}}},
    {.rules = {{LARGE(ph_fold_mask), PH_REWRITE_FFT_MASK}}},
    {.rules = {{QUANTISED(ph_fold_byte_pad), PH_REWRITE_FOLD_PAD},
               {QUANTISED(ph_tabulate), PH_REWRITE_TABULATE}},
     .is_backward = true},
    {.rules = {{ph_fuse_maps, PH_REWRITE_FUSE_MAPS}}, .is_backward = true},
    {.rules = {{LARGE(ph_split_attention), PH_REWRITE_SPLIT_ATTENTION}}},
    {.rules = {{ph_choose_layout, PH_REWRITE_LAYOUT}}, .is_backward = true},
};

static void skip_copies(ph_draft *draft, ph_step *step)
{
    draft->lowering.algebra.reason = ph_rewrite_name(PH_REWRITE_SKIP_COPY);
    for (int i = 0; i < step->input_count && ph_may_rewrite(draft, PH_REWRITE_SKIP_COPY); i++) {
        const ph_step *copy;
        ph_view source;
        while ((copy = ph_made_by(step->operands[i], PH_COPY)) &&
               ph_look_through(step->operands[i], copy->operands[0], &source)) {
            if (!ph_is_dense(copy->operands[0]))
                step->rewrites |= ph_rewrite_bit(PH_REWRITE_SKIP_COPY);
            ph_draft_set_input(draft, step, i, ph_keep_view(&draft->lowering, &source));
        }
    }
}

/* Tells whether the step has become a copy, which its readers have yet to look through. */
static bool try_rules(ph_draft *draft, const struct pass *pass, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    for (int i = 0; i < MOST_RULES && ph_is_live(step); i++) {
        if (!pass->rules[i].rule || !ph_may_rewrite(draft, pass->rules[i].name))
            continue;
        l->algebra.reason = ph_rewrite_name(pass->rules[i].name);
        l->node = step->node;
        l->rewrites = step->rewrites | ph_rewrite_bit(pass->rules[i].name);
        const ph_view *cheaper = pass->rules[i].rule(draft, step);
        if (cheaper) {
            ph_substitute(draft, step, cheaper);
            return true;
        }
    }
    return false;
}

static void mend(ph_draft *draft)
{
    ph_lowering *l = &draft->lowering;
    const size_t emitted = l->step_count;
    l->emitted = (ph_table){0};
    bool has_substituted = false;
    for (size_t i = 0; i < draft->steps.count; i++)
        has_substituted |= try_rules(draft, &mending, draft->steps.items[i]);
    l->rewrites = 0;
    if (l->step_count != emitted || has_substituted)
        ph_draft_schedule(draft);
}

static void run_passes(ph_draft *draft)
{
    ph_lowering *l = &draft->lowering;
    bool leaves_copies = true;
    for (size_t p = 0; p < PH_COUNT(passes); p++) {
        const struct pass *pass = &passes[p];
        size_t count = draft->steps.count, emitted = l->step_count;
        /* A new step must never be merged with one that reads it. */
        l->emitted = (ph_table){0};
        for (size_t i = 0; pass->is_backward && leaves_copies && i < count; i++)
            if (ph_is_live(draft->steps.items[i]))
                skip_copies(draft, draft->steps.items[i]);
        leaves_copies = !pass->is_backward;
        for (size_t i = 0; i < count; i++) {
            ph_step *step = draft->steps.items[pass->is_backward ? count - 1 - i : i];
            if (!pass->is_backward && ph_is_live(step))
                skip_copies(draft, step);
            leaves_copies |= try_rules(draft, pass, step);
        }
        if (l->step_count != emitted)
            ph_draft_schedule(draft);
        ph_throw_if(l->planning->trap, ph_check_stop(l->planning->stop));
    }
    l->emitted = (ph_table){0};
    l->rewrites = 0;
    ph_draft_schedule(draft);
}

static void copy_views_not_taken(ph_draft *draft)
{
    ph_lowering *l = &draft->lowering;
    l->algebra.reason = "a kernel";
    for (size_t s = 0; s < draft->steps.count; s++) {
        ph_step *step = draft->steps.items[s];
        ph_step_room room;
        ph_bound_step example = {0};
        l->node = step->node;
        for (int i = 0; i < step->input_count; i++) {
            if (!step->operands[i] || ph_is_dense(step->operands[i]))
                continue;
            if (!example.operands)
                example = ph_bind_step(step, NULL, &room, ph_work(l));
            if (ph_placed_takes_view(l->planning, step, &example, i, example.operands[i]))
                continue;
            ph_draft_set_input(draft, step, i, ph_dense(l, step->operands[i]));
            ph_bind_view(step->operands[i], NULL, (ph_array *)example.operands[i]);
        }
    }
}

void ph_ready_draft(ph_draft *draft)
{
    ph_draft_schedule(draft);
    mend(draft);
    ph_find_needs(draft);
}

void ph_rewrite_draft(ph_draft *draft)
{
    const bool has_device = draft->lowering.planning->device;
    ph_ready_draft(draft);
    if (draft->allowed_rewrites & ~ph_rewrite_bit(PH_REWRITE_PHASE)) {
        if (has_device)
            ph_forecast_sides(draft);
        run_passes(draft);
    }
    if (has_device)
        ph_place_steps(draft);
    copy_views_not_taken(draft);
    ph_draft_schedule(draft);
    if (has_device)
        ph_add_transfers(draft);
}
