dnl --with-models: writes subset-of-models.h, which src/base/subset.h includes.
AC_DEFUN([PHASOR_SUBSET], [
  AC_ARG_WITH([models],
    [AS_HELP_STRING([--with-models=A.onnx,B.onnx], [build only the operators and types that these need])])
  AS_IF([test -n "$with_models" && test "$with_models" != no], [
    AC_DEFINE([PH_FOR_MODELS], [1], [Define to build only what certain models need.])
    (IFS=,; PROTOC_C=$PROTOC_C "$srcdir/tools/scripts/subset" $with_models) >conftest.subset ||
      AC_MSG_ERROR([cannot read the models $with_models])
    cmp -s conftest.subset subset-of-models.h || mv conftest.subset subset-of-models.h
    grep 'LARGE_FORMS 0' subset-of-models.h >/dev/null && phasor_small_frames=yes
    SYSTEM_CFLAGS="$SYSTEM_CFLAGS -ffunction-sections -fdata-sections"
    SYSTEM_LDFLAGS="$SYSTEM_LDFLAGS -Wl,--gc-sections"
    phasor_summary="$phasor_summary
  operators: those of $with_models"], [with_models=])
  AM_CONDITIONAL([FOR_SMALL_FRAMES], [test "$phasor_small_frames" = yes])
])
