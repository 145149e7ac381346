# ONNX Runtime's C interface, on the public API and base/system.h alone. The Python package links these objects too.
if !ON_WASM
noinst_LTLIBRARIES += src/onnxruntime/liblayer.la
endif
src_onnxruntime_liblayer_la_SOURCES = src/onnxruntime/interface.h src/onnxruntime/slots.def \
	src/onnxruntime/layer.h src/onnxruntime/async.c src/onnxruntime/binding.c \
	src/onnxruntime/environment.c src/onnxruntime/memory.c src/onnxruntime/metadata.c \
	src/onnxruntime/options.c src/onnxruntime/pairs.c src/onnxruntime/run.c \
	src/onnxruntime/sequence.c src/onnxruntime/session.c src/onnxruntime/status.c \
	src/onnxruntime/table.c src/onnxruntime/tensor.c src/onnxruntime/types.c
src_onnxruntime_liblayer_la_LIBTOOLFLAGS = $(compile_once)

# It holds the core, so that the one file can be copied over the real one. With no symbol versions,
# it satisfies a program that was linked with any release.
onnxruntimedir = $(pkglibdir)/onnxruntime
if BUILD_SHARED
if ON_WINDOWS
onnxruntime_LTLIBRARIES = onnxruntime.la
else
onnxruntime_LTLIBRARIES = libonnxruntime.la
endif
endif
onnxruntime_la_SOURCES =
onnxruntime_la_LIBADD = $(libonnxruntime_la_LIBADD)
onnxruntime_la_LDFLAGS = -shared -module -avoid-version -no-undefined $(SYSTEM_LDFLAGS)
libonnxruntime_la_SOURCES =
libonnxruntime_la_LIBADD = src/onnxruntime/liblayer.la src/libcore.la $(PROTOBUF_C_LIBS)
libonnxruntime_la_LDFLAGS = -shared -version-number 1:29:0 -no-undefined -export-symbols-regex '^Ort'

# Before 1.19, each release had a soname of its own.
onnxruntime_releases = 1.10.0 1.11.0 1.11.1 1.12.0 1.12.1 1.13.1 1.14.0 1.14.1 1.15.0 1.15.1 \
	1.16.0 1.16.1 1.16.2 1.16.3 1.17.0 1.17.1 1.17.3 1.18.0 1.18.1

install-data-hook:
if BUILD_SHARED
if ON_POSIX
	for release in $(onnxruntime_releases); do \
		ln -sf libonnxruntime.so.1 "$(DESTDIR)$(onnxruntimedir)/libonnxruntime.so.$$release" || exit; \
	done
endif
endif

uninstall-hook:
	rm -f "$(DESTDIR)$(onnxruntimedir)"/libonnxruntime.so.1.*
