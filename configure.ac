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
AC_SYS_LARGEFILE
LT_INIT
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG

dnl The library
AC_SEARCH_LIBS([cos], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])
PHASOR_REQUIRE([PROTOBUF_C], [libprotobuf-c >= 1.3], [libprotobuf-c-dev])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"],
      [AC_MSG_ERROR([protoc-c is missing: install the package protobuf-c-compiler])])
PHASOR_INSTRUCTION_SETS

dnl onnx-runner

dnl The tests
PHASOR_OPTIONAL([CMOCKA], [cmocka], [cmocka >= 1.1], [libcmocka-dev], [the unit tests])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

AC_CONFIG_FILES([Makefile phasor.pc:src/phasor.pc.in])
AC_OUTPUT

AC_MSG_RESULT([
Phasor $PACKAGE_VERSION
  prefix: $prefix
  compiler: $CC $CFLAGS
  instruction sets: $phasor_isas$phasor_summary
])
