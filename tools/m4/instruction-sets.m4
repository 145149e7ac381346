dnl PHASOR_ISA(name, NAME, compiler flags, header, statements)
dnl Builds the kernels for an instruction set when the compiler takes its intrinsics.
AC_DEFUN([PHASOR_ISA], [
  AC_MSG_CHECKING([whether to build $1 kernels])
  phasor_found=no
  AS_CASE([",$with_isas,"], [,all,|*,$1,*], [
    phasor_saved_cflags=$CFLAGS
    CFLAGS="$CFLAGS $3"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$4>]], [[$5]])], [phasor_found=yes])
    CFLAGS=$phasor_saved_cflags])
  AC_MSG_RESULT([$phasor_found])
  AS_IF([test $phasor_found = yes], [
    AC_DEFINE([HAVE_$2], [1], [Define to build $1 kernels.])
    phasor_isas="$phasor_isas $1"])
  AC_SUBST([$2_CFLAGS], ["$3"])
  AM_CONDITIONAL([HAVE_$2], [test $phasor_found = yes])
])

dnl Sets with_isas. Other processors than x86 have only one set to build.
AC_DEFUN([PHASOR_NATIVE_ISA], [
  with_isas=all
  for phasor_features in sse2:sse2 avx2:avx2 avx512:avx512vl; do
    AC_RUN_IFELSE([AC_LANG_PROGRAM([], [[return !__builtin_cpu_supports("${phasor_features#*:}");]])],
      [with_isas=${phasor_features%:*}], [], [AC_MSG_ERROR([a cross build has no native instruction set])])
  done
])

AC_DEFUN([PHASOR_INSTRUCTION_SETS], [
  AC_ARG_WITH([isas],
    [AS_HELP_STRING([--with-isas=LIST],
      [beside scalar, build only these of sse2,avx2,avx512,neon,neon32, or with "native" the best
       that this machine runs @<:@all@:>@])],
    [], [with_isas=all])
  AM_CONDITIONAL([FOR_THIS_MACHINE], [test "$with_isas" = native])
  AM_COND_IF([FOR_THIS_MACHINE], [PHASOR_NATIVE_ISA])
  phasor_isas=scalar
  dnl GCC does not align Windows' stack for wide vectors, but spills them as if it had.
  AS_CASE([$host], [*-mingw*], [AC_CHECK_DECL([__clang__], [],
    [phasor_spills=" -Wa,-muse-unaligned-vector-move"])])
  PHASOR_ISA([sse2], [SSE2], [-msse2], [emmintrin.h],
    [volatile __m128d x = _mm_set1_pd(1); x = _mm_sqrt_pd(x);])
  PHASOR_ISA([avx2], [AVX2], [-mavx2 -mfma -mf16c$phasor_spills], [immintrin.h],
    [volatile __m256 x = _mm256_set1_ps(1); x = _mm256_fmadd_ps(x, x, x);])
  PHASOR_ISA([avx512], [AVX512],
    [-mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mf16c$phasor_spills],
    [immintrin.h], [volatile __m512 x = _mm512_set1_ps(1); x = _mm512_xor_ps(x, x);])
  PHASOR_ISA([neon], [NEON], [], [arm_neon.h],
    [volatile float64x2_t x = vdupq_n_f64(1); x = vfmaq_f64(x, x, x);])
  dnl GCC gives vector arithmetic to this NEON, which flushes denormals, only as "unsafe" mathematics.
  dnl The other flags take back the rest of what that allows.
  AC_CHECK_DECL([__clang__], [], [phasor_flushes="-funsafe-math-optimizations -fsigned-zeros \
-fno-associative-math -fno-reciprocal-math -ftrapping-math"])
  PHASOR_ISA([neon32], [NEON32], [-march=armv7-a -mfpu=neon $phasor_flushes], [arm_neon.h],
    [volatile float32x4_t x = vdupq_n_f32(1); x += x;])
  PHASOR_ISA([simd128], [SIMD128], [-msimd128], [wasm_simd128.h],
    [volatile v128_t x = wasm_f32x4_splat(1); x = wasm_f32x4_sqrt(x);])
  AM_COND_IF([HAVE_SIMD128], [phasor_isas=simd128])

  AC_ARG_ENABLE([emulated-avx512],
    [AS_HELP_STRING([--enable-emulated-avx512],
      [for tests: run the 512-bit kernels as portable vector code on an AVX2 processor])])
  AS_IF([test "$enable_emulated_avx512" = yes], [
    AC_DEFINE([PH_EMULATED_AVX512], [1], [Define to run the 512-bit kernels without AVX-512.])
    AVX512_CFLAGS="$AVX2_CFLAGS -Wno-psabi"
    phasor_isas="$phasor_isas (avx512 is emulated)"])
])
