core_sources += src/fft/engine.h src/fft/job.c src/fft/lengths.c src/fft/lengths.h src/fft/roots.c
core_sources += src/fft/roots.h src/fft/tables.h
core_sources += src/fft/api/array.c src/fft/api/array.h src/fft/api/execute.c src/fft/api/helpers.c
core_sources += src/fft/api/plan.c src/fft/api/plan.h
core_sources += src/fft/plan/any_length.c src/fft/plan/convolution.c src/fft/plan/cross.c
core_sources += src/fft/plan/factored_line.c src/fft/plan/factors.c src/fft/plan/passes.c
core_sources += src/fft/plan/planner.h src/fft/plan/real.c src/fft/plan/recipe.c

simd_sources += src/fft/butterfly.h src/fft/kernels.h
simd_sources += src/fft/tiles/batch.c src/fft/tiles/passes.c src/fft/tiles/real_passes.c
simd_sources += src/fft/tiles/tile.c src/fft/tiles/transfer.c
simd_sources += src/fft/lines/across.h src/fft/lines/cross.c src/fft/lines/line.c
simd_sources += src/fft/lines/matrix.c src/fft/lines/real_cross.c src/fft/lines/short_cross.c
simd_sources += src/fft/lines/single.c
