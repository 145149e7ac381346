core_sources += src/simd/variant.h

# $(simd_sources) compiles once per instruction set and precision, and $(simd_float_sources) once
# per instruction set.
simd_sources += src/simd/vector.h src/simd/portable.h
simd_sources += src/simd/columns.h src/simd/math.h src/simd/special.h src/simd/convert.h
simd_sources += src/simd/scalar.h src/simd/sse2.h src/simd/avx2.h src/simd/avx512.h src/simd/neon.h
simd_sources += src/simd/neon32.h src/simd/simd128.h
simd_sources += src/simd/runs.h src/simd/integer.h src/simd/quantize.h
simd_libraries =

simd_libraries += src/simd/libscalar_f32.la src/simd/libscalar_f64.la
src_simd_libscalar_f32_la_SOURCES = $(simd_sources) $(simd_float_sources)
src_simd_libscalar_f32_la_CFLAGS = $(AM_CFLAGS) -DPH_TARGET_SCALAR -DPH_REAL_BITS=32
src_simd_libscalar_f32_la_LIBTOOLFLAGS = $(compile_once)
src_simd_libscalar_f64_la_SOURCES = $(simd_sources)
src_simd_libscalar_f64_la_CFLAGS = $(AM_CFLAGS) -DPH_TARGET_SCALAR -DPH_REAL_BITS=64 -DPH_COMPACT
src_simd_libscalar_f64_la_LIBTOOLFLAGS = $(compile_once)

# With either, no processor falls back on the scalar kernels.
if FOR_THIS_MACHINE
src_simd_libscalar_f32_la_CFLAGS += -DPH_COMPACT
endif
if HAVE_SSE2
src_simd_libscalar_f32_la_CFLAGS += -DPH_COMPACT
simd_libraries += src/simd/libsse2_f32.la
src_simd_libsse2_f32_la_SOURCES = $(simd_sources) $(simd_float_sources)
src_simd_libsse2_f32_la_CFLAGS = $(AM_CFLAGS) $(SSE2_CFLAGS) -DPH_TARGET_SSE2 -DPH_REAL_BITS=32
src_simd_libsse2_f32_la_LIBTOOLFLAGS = $(compile_once)
endif

if HAVE_AVX2
simd_libraries += src/simd/libavx2_f32.la src/simd/libavx2_f64.la
src_simd_libavx2_f32_la_SOURCES = $(simd_sources) $(simd_float_sources)
src_simd_libavx2_f32_la_CFLAGS = $(AM_CFLAGS) $(AVX2_CFLAGS) -DPH_TARGET_AVX2 -DPH_REAL_BITS=32
src_simd_libavx2_f32_la_LIBTOOLFLAGS = $(compile_once)
src_simd_libavx2_f64_la_SOURCES = $(simd_sources)
src_simd_libavx2_f64_la_CFLAGS = $(AM_CFLAGS) $(AVX2_CFLAGS) -DPH_TARGET_AVX2 -DPH_REAL_BITS=64
src_simd_libavx2_f64_la_LIBTOOLFLAGS = $(compile_once)
endif

if HAVE_AVX512
simd_libraries += src/simd/libavx512_f32.la src/simd/libavx512_f64.la
src_simd_libavx512_f32_la_SOURCES = $(simd_sources) $(simd_float_sources)
src_simd_libavx512_f32_la_CFLAGS = $(AM_CFLAGS) $(AVX512_CFLAGS) -DPH_TARGET_AVX512 -DPH_REAL_BITS=32
src_simd_libavx512_f32_la_LIBTOOLFLAGS = $(compile_once)
src_simd_libavx512_f64_la_SOURCES = $(simd_sources)
src_simd_libavx512_f64_la_CFLAGS = $(AM_CFLAGS) $(AVX512_CFLAGS) -DPH_TARGET_AVX512 -DPH_REAL_BITS=64
src_simd_libavx512_f64_la_LIBTOOLFLAGS = $(compile_once)
endif

if HAVE_NEON
simd_libraries += src/simd/libneon_f32.la src/simd/libneon_f64.la
src_simd_libneon_f32_la_SOURCES = $(simd_sources) $(simd_float_sources)
src_simd_libneon_f32_la_CFLAGS = $(AM_CFLAGS) $(NEON_CFLAGS) -DPH_TARGET_NEON -DPH_REAL_BITS=32
src_simd_libneon_f32_la_LIBTOOLFLAGS = $(compile_once)
src_simd_libneon_f64_la_SOURCES = $(simd_sources)
src_simd_libneon_f64_la_CFLAGS = $(AM_CFLAGS) $(NEON_CFLAGS) -DPH_TARGET_NEON -DPH_REAL_BITS=64
src_simd_libneon_f64_la_LIBTOOLFLAGS = $(compile_once)
endif

if HAVE_NEON32
simd_libraries += src/simd/libneon32_f32.la
src_simd_libneon32_f32_la_SOURCES = $(simd_sources) $(simd_float_sources)
src_simd_libneon32_f32_la_CFLAGS = $(AM_CFLAGS) $(NEON32_CFLAGS) -DPH_TARGET_NEON32 -DPH_REAL_BITS=32
src_simd_libneon32_f32_la_LIBTOOLFLAGS = $(compile_once)
endif

if HAVE_SIMD128
src_simd_libscalar_f32_la_CFLAGS += -DPH_COMPACT
simd_libraries += src/simd/libsimd128_f32.la
src_simd_libsimd128_f32_la_SOURCES = $(simd_sources) $(simd_float_sources)
src_simd_libsimd128_f32_la_CFLAGS = $(AM_CFLAGS) -DPH_TARGET_SIMD128 -DPH_REAL_BITS=32
# An engine refuses a whole module for one instruction that it lacks. So these kernels have the same
# names, and take the others' place in a module that links them first.
noinst_LTLIBRARIES += src/simd/librelaxed_f32.la
src_simd_librelaxed_f32_la_SOURCES = $(simd_sources) $(simd_float_sources)
src_simd_librelaxed_f32_la_CFLAGS = $(src_simd_libsimd128_f32_la_CFLAGS) -mrelaxed-simd
endif

noinst_LTLIBRARIES += $(simd_libraries)
