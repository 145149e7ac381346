unit_tests += tests/session/api_test tests/session/memory_test
hosted_tests += tests/session/cancel_test tests/session/threads_test
if ON_POSIX
unit_tests += tests/session/real_time_test
endif
support_sources += tests/session/models.c tests/session/models.h

tests_session_real_time_test_LDFLAGS = -Wl,--wrap=malloc,--wrap=free \
	-Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_trylock
