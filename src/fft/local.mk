core_sources += src/fft/engine.h src/fft/tables.h src/fft/tables.c src/fft/job.c
core_sources += src/fft/lengths.h src/fft/lengths.c src/fft/roots.h src/fft/roots.c
core_sources += src/fft/planner.h src/fft/factors.c src/fft/plan_tile.c src/fft/plan_line.c
core_sources += src/fft/plan_convolution.c src/fft/plan_cross.c src/fft/plan_real.c
core_sources += src/fft/api/array.h src/fft/api/array.c src/fft/api/plan.h src/fft/api/plan.c
core_sources += src/fft/api/execute.c src/fft/api/helpers.c

simd_sources += src/fft/kernels.h src/fft/butterfly.h src/fft/passes.c src/fft/tile.c
simd_sources += src/fft/transfer.c src/fft/batch.c src/fft/cross.c src/fft/matrix.c
simd_sources += src/fft/across.h src/fft/short_cross.c src/fft/real_cross.c src/fft/real_passes.c
simd_sources += src/fft/line.c src/fft/single.c
