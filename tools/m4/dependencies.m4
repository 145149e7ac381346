dnl PHASOR_REQUIRE(VARIABLE, pkg-config module, Debian package)
AC_DEFUN([PHASOR_REQUIRE],
  [PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 is missing: install the package $3])])])

dnl PHASOR_OPTIONAL(VARIABLE, option, pkg-config module, Debian package, purpose)
dnl Adds --without-option, HAVE_VARIABLE for C and for Automake, and a line of the summary.
AC_DEFUN([PHASOR_OPTIONAL], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $5])], [], [AS_TR_SH([with_$2])=check])
  phasor_found="no (turned off)"
  AS_IF([test "$AS_TR_SH([with_$2])" != no],
    [PKG_CHECK_MODULES([$1], [$3],
      [phasor_found=yes
       AC_DEFINE([HAVE_$1], [1], [Define to build $5.])],
      [AS_IF([test "$AS_TR_SH([with_$2])" = yes],
             [AC_MSG_ERROR([$3 is missing: install the package $4])])
       phasor_found="no (install the package $4)"])])
  AM_CONDITIONAL([HAVE_$1], [test "$phasor_found" = yes])
  phasor_summary="$phasor_summary
  $5: $phasor_found"
])

dnl PHASOR_SONAME(VARIABLE, pkg-config module)
dnl Defines VARIABLE_LIBRARY as the name by which to load a library whose headers do not give it.
AC_DEFUN([PHASOR_SONAME], [
  phasor_soname=`$OBJDUMP -p "\`$PKG_CONFIG --variable=libdir $2\`/lib$2.so" | sed -n 's/^ *SONAME *//p'`
  AC_DEFINE_UNQUOTED([$1_LIBRARY], ["${phasor_soname:-lib$2.so}"], [The file to load for $2.])
])
