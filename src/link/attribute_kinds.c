/* An attribute's name tells its type, so a wrong one is found at load, on any branch. */
#include <stdio.h>
#include <string.h>

#include "link/linker.h"

/* ONNX's names and then ai.phasor's, each between spaces. */
static const char *const names_of_kind[] = {
    [PH_ATTRIBUTE_FLOAT] = " alpha beta bias clip cubic_coeff_a epsilon extrapolation_value gamma "
                           "high lambd low max mean min momentum ratio scale seed softcap "
                           "value_float ",
    [PH_ATTRIBUTE_INT] =
        " allowzero antialias axis batch_axis batch_dims block_size blocksize ceil_mode "
        "count_include_pad detect_negative detect_positive dtype end exclude_outside exclusive "
        "fmod group hidden_size input_forget interleaved inverse is_causal k keepdims kv_num_heads "
        "largest layout linear_before_reset new_axis noop_with_empty_axes num_groups num_heads "
        "num_outputs num_scan_inputs onesided output_datatype output_dtype p periodic precision "
        "q_num_heads qk_matmul_output_mode reverse rotary_embedding_dim saturate select_last_index "
        "size softmax_precision sorted spatial start stash_type storage_order time_axis to "
        "training_mode transA transB upper value_int "
        "center complex hop_length htk n n_fft nfft normalized noverlap nperseg "
        "pad_to_power_of_two return_complex return_onesided win_length ",
    [PH_ATTRIBUTE_STRING] = " approximate auto_pad coordinate_transformation_mode direction "
                            "equation keep_aspect_ratio_policy mode nearest_mode reduction "
                            "round_mode "
                            "average detrend method norm output pad_mode scaling window ",
    [PH_ATTRIBUTE_TENSOR] = " value ",
    [PH_ATTRIBUTE_GRAPH] = " body else_branch then_branch ",
    [PH_ATTRIBUTE_FLOATS] = " activation_alpha activation_beta scales value_floats ",
    [PH_ATTRIBUTE_INTS] = " axes consumed_inputs dilations directions ends kernel_shape "
                          "output_padding output_shape pads perm scan_input_axes "
                          "scan_input_directions scan_output_axes scan_output_directions shape "
                          "split starts strides value_ints ",
    [PH_ATTRIBUTE_STRINGS] = " activations ",
};

/* The attribute's own kind, if its name is not known. */
static ph_attribute_kind proper_kind(const ph_node *node, const ph_attribute *attribute)
{
    if (strcmp(attribute->name, "value") == 0 && strcmp(node->op_type, "Pad") == 0)
        return PH_ATTRIBUTE_FLOAT;
    if (strcmp(attribute->name, "seed") == 0 && strcmp(node->op_type, "Dropout") == 0)
        return PH_ATTRIBUTE_INT;
    char word[48];
    (void)snprintf(word, sizeof word, " %.40s ", attribute->name);
    if (!strstr(names_of_kind[attribute->kind], word))
        for (size_t kind = PH_ATTRIBUTE_FLOAT; kind < PH_COUNT(names_of_kind); kind++)
            if (strstr(names_of_kind[kind], word))
                return (ph_attribute_kind)kind;
    return attribute->kind;
}

void ph_check_attribute_kinds(ph_linker *linker, const ph_node *node)
{
    for (int i = 0; i < node->attribute_count; i++) {
        const ph_attribute *attribute = &node->attributes[i];
        ph_attribute_kind kind = proper_kind(node, attribute);
        if (kind != attribute->kind)
            ph_reject_node(linker->trap, node, "attribute '%s' is %s, but must be %s",
                           attribute->name, ph_attribute_kind_name(attribute->kind),
                           ph_attribute_kind_name(kind));
    }
}
