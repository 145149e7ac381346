dnl The operating system: which part of src/base/system to build, and what its compiler needs.
AC_DEFUN([PHASOR_SYSTEM], [
  AC_REQUIRE([AC_CANONICAL_HOST])
  AC_SUBST([SIZE_CFLAGS], [-Os])
  AS_CASE([$host],
    [*-mingw*], [phasor_system=windows
      AC_SUBST([SYSTEM_CPPFLAGS], ["-DPHASOR_BUILDING -D__USE_MINGW_ANSI_STDIO -D_USE_MATH_DEFINES"])
      dnl So that the DLLs need nothing but Windows itself. Libtool would refuse a static protobuf-c.
      lt_cv_deplibs_check_method=pass_all
      AC_SUBST([SYSTEM_LDFLAGS], ["-Wc,-static-libgcc"])
      AC_SUBST([TEST_LIBS], ["-Wl,-Bstatic,-lpthread,-Bdynamic"])],
    [wasm32-*], [phasor_system=wasm with_isas=simd128 SIZE_CFLAGS=-Oz
      AC_SUBST([SYSTEM_CFLAGS], ["-msimd128 -sSUPPORT_LONGJMP=wasm"])
      dnl For the tests and the writer of models, which Node runs with no host of ours.
      AC_SUBST([PROGRAM_LDFLAGS], ["-sNODERAWFS -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB -sEXIT_RUNTIME \
-sERROR_ON_UNDEFINED_SYMBOLS=0 -sWARN_ON_UNDEFINED_SYMBOLS=0"])],
    [phasor_system=posix
      AC_SUBST([SYSTEM_CPPFLAGS], [-D_FILE_OFFSET_BITS=64])
      AC_SUBST([SYSTEM_CFLAGS], [-pthread])
      AC_SEARCH_LIBS([cos], [m])
      AC_SEARCH_LIBS([pthread_create], [pthread])
      AC_SEARCH_LIBS([dlopen], [dl])])
  AM_CONDITIONAL([ON_POSIX], [test $phasor_system = posix])
  AM_CONDITIONAL([ON_WINDOWS], [test $phasor_system = windows])
  AM_CONDITIONAL([ON_WASM], [test $phasor_system = wasm])
  AS_IF([test $phasor_system != posix], [with_openblas=no with_opencl=no enable_runner=no])
])
