core_sources += ops/ops.c ops/ops.h ops/tables.def
include ops/control/local.mk
include ops/sequence/local.mk
include ops/signal/local.mk
include ops/phasor/local.mk
include ops/math/local.mk
include ops/random/local.mk
include ops/tensor/local.mk
include ops/matrix/local.mk
include ops/recurrent/local.mk
include ops/nn/local.mk
include ops/quantize/local.mk
include ops/fused/local.mk
include ops/ml/local.mk
