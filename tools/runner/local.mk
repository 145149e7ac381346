runner_sources =
runner_sources += tools/runner/cases.c tools/runner/cases.h
runner_sources += tools/runner/compare.c tools/runner/compare.h
runner_sources += tools/runner/model.c tools/runner/model.h
runner_sources += tools/runner/options.c tools/runner/options.h
runner_sources += tools/runner/commands/commands.h
runner_sources += tools/runner/commands/test.c
runner_sources += tools/runner/formats/pb.c tools/runner/formats/pb.h
runner_sources += tools/runner/formats/result.c tools/runner/formats/result.h
runner_sources += tools/runner/support/arena.c tools/runner/support/arena.h
runner_sources += tools/runner/support/report.c tools/runner/support/report.h
runner_sources += tools/runner/support/tensor.c tools/runner/support/tensor.h

runner_cflags = $(AM_CFLAGS) $(PROTOBUF_C_CFLAGS) $(JANSSON_CFLAGS) $(SNDFILE_CFLAGS) \
	$(SOXR_CFLAGS) $(LIBZIP_CFLAGS) $(LIBPNG_CFLAGS) $(CAIRO_CFLAGS)
runner_libs = proto/libschema.la $(PROTOBUF_C_LIBS) $(JANSSON_LIBS) $(SNDFILE_LIBS) \
	$(SOXR_LIBS) $(LIBZIP_LIBS) $(LIBPNG_LIBS) $(CAIRO_LIBS)

if BUILD_RUNNER
EXTRA_PROGRAMS += onnx-runner
endif

# Of the library's headers, only the public ones are in reach.
onnx_runner_SOURCES = tools/runner/main.c $(runner_sources)
onnx_runner_CPPFLAGS = -D_DEFAULT_SOURCE -I$(srcdir)/src/include -I$(srcdir)/tools/runner
onnx_runner_CFLAGS = $(runner_cflags)
onnx_runner_LDADD = libphasor.la $(runner_libs)
