/* Convolutions, products and activations that ONNX Runtime's optimiser has joined. They are taken
 * apart again, since the rewrites join what suits our kernels. */
#include "ops/fused/operands.h"
#include "ops/math/activation.h"
#include "ops/matrix/matmul.h"
#include "ops/nn/conv.h"

static const ph_view *activated(ph_lowering *l, const ph_view *y)
{
    const ph_attribute *name = ph_attr(l, "activation", PH_ATTRIBUTE_STRING);
    if (!name)
        return y;
    const ph_curve curve = ph_curve_named(l, name->s);
    return ph_variant(l) == PH_CONV
               ? ph_apply_curve(l, curve, y, ph_attr_floats(l, "activation_params"))
               : ph_activate(l, curve, y, "activation_");
}

static void lower_conv(ph_lowering *l)
{
    enum { RESIDUAL = 3 };
    const ph_view *y = ph_conv_of_node(l, PH_CONV);
    if (ph_has_input(l, RESIDUAL)) {
        (void)ph_input_like(l, RESIDUAL, 0);
        y = ph_binary(l, PH_MAP_ADD, y, ph_shaped_input(l, RESIDUAL, y->shape));
    }
    ph_output(l, 0, activated(l, y));
}

static void lower_gemm(ph_lowering *l)
{
    ph_output(l, 0, activated(l, ph_gemm_of_node(l)));
}

static const ph_view *factor(ph_lowering *l, int index, const char *rows_come_first,
                             const char *transposes)
{
    const ph_view *x = ph_input_like(l, index, 0);
    if (ph_attr_int(l, rows_come_first, 0)) {
        PH_REQUIRE(l, x->shape.rank > 2, "'%s' is set, but the shape %s has no batch",
                   rows_come_first, PH_SHAPE_OF(x));
        x = ph_move_axis(l, x, 0, -2);
    }
    return ph_attr_int(l, transposes, 0) && x->shape.rank > 1 ? ph_transposed(l, x) : x;
}

static void lower_matmul(ph_lowering *l)
{
    const ph_factors factors = ph_matmul_factors(l, factor(l, 0, "transBatchA", "transA"),
                                                 factor(l, 1, "transBatchB", "transB"));
    const ph_view *y = ph_matmul(l, factors.a, factors.b, NULL);
    ph_output(l, 0, ph_reshape(l, ph_scaled(l, y, ph_attr_float(l, "alpha", 1)), factors.result));
}

static void lower_gelu(ph_lowering *l)
{
    const ph_view *x = ph_plus_row(l, 1, 0, ph_input(l, 0));
    ph_output(l, 0, ph_activate(l, (ph_curve)ph_variant(l), x, ""));
}

static void lower_bias_gelu(ph_lowering *l)
{
    (void)ph_input(l, 1);
    lower_gelu(l);
}

const ph_operator ph_fused_layer_operators[] = {
    {"FusedConv", 1, 2, 4, 1, PH_FLOATS, PH_FUSED(lower_conv), .variant = PH_CONV},
    {"FusedGemm", 1, 2, 3, 1, PH_FLOATS, PH_FUSED(lower_gemm), .variant = PH_GEMM},
    {"FusedMatMul", 1, 2, 2, 1, PH_FLOATS, PH_FUSED(lower_matmul)},
    {"TransposeMatMul", 1, 2, 2, 1, PH_FLOATS, PH_FUSED(lower_matmul)},
    {"Gelu", 1, 1, 1, 1, PH_FLOATS, PH_FUSED(lower_gelu), .variant = PH_CURVE_GELU},
    {"BiasGelu", 1, 2, 2, 1, PH_FLOATS, PH_FUSED(lower_bias_gelu), .variant = PH_CURVE_GELU},
    {"FastGelu", 1, 1, 2, 1, PH_FLOATS, PH_FUSED(lower_gelu), .variant = PH_CURVE_FAST_GELU},
    {"QuickGelu", 1, 1, 1, 1, PH_FLOATS, PH_FUSED(lower_gelu), .variant = PH_CURVE_QUICK_GELU},
    {0},
};
