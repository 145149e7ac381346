EXTRA_DIST += tests/cross/check_cases.py tests/cross/check_sizes.py
EXTRA_DIST += tests/support/remote.py tests/support/stored_cases.py

# On the shared library where there is one, so that its exports are tested too.
EXTRA_PROGRAMS += tests/cross/serve
CLEANFILES += tests/cross/serve$(EXEEXT)
tests_cross_serve_LDADD = libphasor.la
