AC_PREREQ([2.69])
AC_INIT([Phasor], [0.1.0], [], [phasor])
AC_CONFIG_SRCDIR([src/include/phasor/phasor.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4 tools/m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Wno-portability tar-pax])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
PHASOR_SYSTEM
LT_INIT([win32-dll])
AM_CONDITIONAL([BUILD_SHARED], [test "$enable_shared" = yes])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG

dnl The library
PHASOR_REQUIRE([PROTOBUF_C], [libprotobuf-c >= 1.3], [libprotobuf-c-dev])
dnl Only its header is used.
PHASOR_REQUIRE([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"],
      [AC_MSG_ERROR([protoc-c is missing: install the package protobuf-c-compiler])])
PHASOR_INSTRUCTION_SETS
PHASOR_SUBSET
dnl Only its header is needed now. The library is loaded when a model first has a use for it.
PHASOR_OPTIONAL([OPENBLAS], [openblas], [openblas], [libopenblas-dev], [OpenBLAS for large products])
dnl Likewise. A device address, which is a buffer's number and an offset, takes a 64-bit pointer.
AC_CHECK_SIZEOF([void *])
AS_IF([test "$ac_cv_sizeof_void_p" -lt 8], [with_opencl=no])
PHASOR_OPTIONAL([OPENCL], [opencl], [OpenCL], [ocl-icd-opencl-dev], [the OpenCL provider])

dnl onnx-runner
AC_ARG_ENABLE([runner], [AS_HELP_STRING([--disable-runner], [leave out the onnx-runner program])])
AM_CONDITIONAL([BUILD_RUNNER], [test "$enable_runner" != no])
AS_IF([test "$enable_runner" != no],
  [PHASOR_REQUIRE([JANSSON], [jansson >= 2.11], [libjansson-dev])
   PHASOR_REQUIRE([UTF8PROC], [libutf8proc], [libutf8proc-dev])
   AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([LIBCSV_LIBS], [-lcsv])],
                [AC_MSG_ERROR([libcsv is missing: install the package libcsv-dev])])])
PHASOR_OPTIONAL([SNDFILE], [sndfile], [sndfile >= 1.1], [libsndfile1-dev], [audio files])
PHASOR_OPTIONAL([FFMPEG], [ffmpeg], [libavformat >= 59.27 libavcodec libavutil], [libavformat-dev],
                [compressed sound])
PHASOR_OPTIONAL([MATIO], [matio], [matio >= 1.5], [libmatio-dev], [.mat files])
AM_COND_IF([HAVE_MATIO], [PHASOR_SONAME([MATIO], [matio])])
dnl EDFlib has no file for pkg-config.
AC_CHECK_LIB([edf], [edfopen_file_readonly], [: "${EDFLIB_CFLAGS:= }" "${EDFLIB_LIBS:=-ledf}"])
PHASOR_OPTIONAL([EDFLIB], [edflib], [edflib], [libedf-dev], [EDF and BDF files])
PHASOR_OPTIONAL([SOXR], [soxr], [soxr], [libsoxr-dev], [resampling])
PHASOR_OPTIONAL([LIBZIP], [libzip], [libzip >= 1.0], [libzip-dev], [.npz files])
PHASOR_OPTIONAL([CAIRO], [cairo], [cairo], [libcairo2-dev], [pictures])

dnl The models, which a program of ours writes
AC_ARG_VAR([EMULATOR], [when cross-compiling, the command that runs the host's programs])
AS_IF([test -n "$with_models"], [phasor_models="no (they need other operators)"],
      [test "$cross_compiling" != yes || test -n "$EMULATOR"], [phasor_models=yes],
      [phasor_models="no (a cross build needs EMULATOR to write them)"])
AM_CONDITIONAL([WRITE_MODELS], [test "$phasor_models" = yes])

dnl The examples
PHASOR_OPTIONAL([PORTAUDIO], [portaudio], [portaudio-2.0], [portaudio19-dev], [the live audio example])
PHASOR_OPTIONAL([MICROHTTPD], [microhttpd], [libmicrohttpd >= 0.9.71], [libmicrohttpd-dev],
                [the HTTP example])

dnl The tests
PHASOR_OPTIONAL([CMOCKA], [cmocka], [cmocka >= 1.1], [libcmocka-dev], [the unit tests])

dnl The kernels unroll and vectorise what gains by it. Clang would add a tenth to the library.
AC_CHECK_DECL([__clang__], [AC_SUBST([LOOP_CFLAGS], ["-fno-unroll-loops -fno-vectorize"])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

AC_CONFIG_FILES([Makefile phasor.pc:src/phasor.pc.in])
AC_OUTPUT

AC_MSG_RESULT([
Phasor $PACKAGE_VERSION
  prefix: $prefix
  compiler: $CC $CFLAGS
  ready models: $phasor_models
  instruction sets: $phasor_isas$phasor_summary
])
