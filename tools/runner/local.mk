runner_sources =
runner_sources += tools/runner/cases.c tools/runner/cases.h
runner_sources += tools/runner/compare.c tools/runner/compare.h
runner_sources += tools/runner/conversions.c tools/runner/conversions.h
runner_sources += tools/runner/files.c tools/runner/files.h
runner_sources += tools/runner/fit.c tools/runner/fit.h
runner_sources += tools/runner/inputs.c tools/runner/inputs.h
runner_sources += tools/runner/model.c tools/runner/model.h
runner_sources += tools/runner/options.c tools/runner/options.h
runner_sources += tools/runner/steps.c tools/runner/steps.h
runner_sources += tools/runner/stream_outputs.c tools/runner/stream_outputs.h
runner_sources += tools/runner/stream_settings.c tools/runner/stream_settings.h
runner_sources += tools/runner/targets.c tools/runner/targets.h
runner_sources += tools/runner/trial_inputs.c tools/runner/trial_inputs.h
runner_sources += tools/runner/commands/bench.c
runner_sources += tools/runner/commands/commands.h
runner_sources += tools/runner/commands/devices.c
runner_sources += tools/runner/commands/each.c
runner_sources += tools/runner/commands/info.c
runner_sources += tools/runner/commands/run.c tools/runner/commands/run.h
runner_sources += tools/runner/commands/stream.c
runner_sources += tools/runner/commands/test.c
runner_sources += tools/runner/formats/audio.c
runner_sources += tools/runner/formats/csv.c
runner_sources += tools/runner/formats/csv_columns.c
runner_sources += tools/runner/formats/csv_layout.c tools/runner/formats/csv_layout.h
runner_sources += tools/runner/formats/csv_number.c tools/runner/formats/csv_number.h
runner_sources += tools/runner/formats/csv_records.c tools/runner/formats/csv_records.h
runner_sources += tools/runner/formats/formats.c tools/runner/formats/formats.h
runner_sources += tools/runner/formats/json.c
runner_sources += tools/runner/formats/npy.c tools/runner/formats/npy.h
runner_sources += tools/runner/formats/npz.c
runner_sources += tools/runner/formats/pb.c tools/runner/formats/pb.h
runner_sources += tools/runner/formats/png.c
runner_sources += tools/runner/formats/result.c tools/runner/formats/result.h
runner_sources += tools/runner/formats/wav_header.c tools/runner/formats/wav_header.h
runner_sources += tools/runner/plot/draw.c
runner_sources += tools/runner/plot/labels.c
runner_sources += tools/runner/plot/plot.c tools/runner/plot/plot.h
runner_sources += tools/runner/support/arena.c tools/runner/support/arena.h
runner_sources += tools/runner/support/json.c tools/runner/support/json.h
runner_sources += tools/runner/support/progress.c tools/runner/support/progress.h
runner_sources += tools/runner/support/report.c tools/runner/support/report.h
runner_sources += tools/runner/support/safe_file.c tools/runner/support/safe_file.h
runner_sources += tools/runner/support/tensor.c tools/runner/support/tensor.h

runner_cflags = $(AM_CFLAGS) $(PROTOBUF_C_CFLAGS) $(JANSSON_CFLAGS) $(SNDFILE_CFLAGS) \
	$(SOXR_CFLAGS) $(LIBZIP_CFLAGS) $(LIBPNG_CFLAGS) $(CAIRO_CFLAGS)
runner_libs = proto/libschema.la $(PROTOBUF_C_LIBS) $(JANSSON_LIBS) $(SNDFILE_LIBS) \
	$(SOXR_LIBS) $(LIBZIP_LIBS) $(LIBPNG_LIBS) $(CAIRO_LIBS)

EXTRA_DIST += tools/runner/onnx-runner.1

if BUILD_RUNNER
bin_PROGRAMS += onnx-runner
man1_MANS = tools/runner/onnx-runner.1
endif

# Of the library's headers, only the public ones are in reach.
onnx_runner_SOURCES = tools/runner/main.c $(runner_sources)
onnx_runner_CPPFLAGS = -D_DEFAULT_SOURCE -I$(srcdir)/src/include -I$(srcdir)/tools/runner
onnx_runner_CFLAGS = $(runner_cflags)
onnx_runner_LDADD = libphasor.la $(runner_libs)
