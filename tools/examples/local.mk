# Built to keep them working, and not installed. They see only the public headers.
example_flags = -D_DEFAULT_SOURCE $(SYSTEM_CPPFLAGS) -I$(srcdir)/src/include
EXTRA_DIST += tools/examples/ray_features.py

if !ON_WASM
noinst_PROGRAMS += tools/examples/minimal
endif
tools_examples_minimal_CPPFLAGS = $(example_flags)
tools_examples_minimal_LDADD = libphasor.la
tools_examples_minimal_LDFLAGS = -no-install

if HAVE_PORTAUDIO
noinst_PROGRAMS += tools/examples/audio_callback
endif
tools_examples_audio_callback_CPPFLAGS = $(example_flags) $(PORTAUDIO_CFLAGS)
tools_examples_audio_callback_LDADD = libphasor.la $(PORTAUDIO_LIBS)
tools_examples_audio_callback_LDFLAGS = -no-install

if HAVE_MICROHTTPD
noinst_PROGRAMS += tools/examples/http_service
endif
tools_examples_http_service_CPPFLAGS = $(example_flags) $(MICROHTTPD_CFLAGS)
tools_examples_http_service_LDADD = libphasor.la $(MICROHTTPD_LIBS)
tools_examples_http_service_LDFLAGS = -no-install
