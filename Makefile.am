ACLOCAL_AMFLAGS = -I build-aux/m4 -I tools/m4

AM_CPPFLAGS = -D_DEFAULT_SOURCE $(SYSTEM_CPPFLAGS) -I$(srcdir)/src/include -I$(srcdir)/src -I$(srcdir)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla $(WERROR_CFLAGS) \
	-fvisibility=hidden -fno-math-errno -ffp-contract=off $(SYSTEM_CFLAGS) $(LOOP_CFLAGS)
AM_LDFLAGS = $(PROGRAM_LDFLAGS)

# Each folder's fragment adds to these.
core_sources =
simd_sources =
simd_float_sources =
bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md CONTRIBUTING.md LICENSE README.md docs

include models/local.mk
include ops/local.mk
include proto/local.mk
include src/local.mk
include tests/local.mk
include tools/docs/local.mk
include tools/scripts/local.mk
include tools/runner/local.mk
include tools/bench/local.mk
include tools/examples/local.mk
include tools/python/local.mk
include tools/web/local.mk
