core_sources += ops/tensor/operands.c ops/tensor/operands.h ops/tensor/cast.c ops/tensor/extend.c \
	ops/tensor/gather.c ops/tensor/nonzero.c ops/tensor/pattern.c ops/tensor/reshape.c \
	ops/tensor/scatter.c ops/tensor/slice.c ops/tensor/sort.c ops/tensor/tensor_scatter.c
core_sources += ops/tensor/ranking.c ops/tensor/ranking.h
