runner_sources =
runner_sources += tools/runner/arrays.c tools/runner/arrays.h
runner_sources += tools/runner/cases.c tools/runner/cases.h
runner_sources += tools/runner/catalogue.c tools/runner/catalogue.h
runner_sources += tools/runner/compare.c tools/runner/compare.h
runner_sources += tools/runner/conversions.c tools/runner/conversions.h
runner_sources += tools/runner/files.c tools/runner/files.h
runner_sources += tools/runner/fit.c tools/runner/fit.h
runner_sources += tools/runner/inputs.c tools/runner/inputs.h
runner_sources += tools/runner/model.c tools/runner/model.h
runner_sources += tools/runner/options.c tools/runner/options.h
runner_sources += tools/runner/rates.c tools/runner/rates.h
runner_sources += tools/runner/signals.c tools/runner/signals.h
runner_sources += tools/runner/steps.c tools/runner/steps.h
runner_sources += tools/runner/stream_info.c tools/runner/stream_info.h
runner_sources += tools/runner/stream_inputs.c tools/runner/stream_inputs.h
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
runner_sources += tools/runner/formats/formats.c tools/runner/formats/formats.h
runner_sources += tools/runner/formats/json.c
runner_sources += tools/runner/formats/mat.c
runner_sources += tools/runner/formats/npy.c tools/runner/formats/npy.h
runner_sources += tools/runner/formats/npz.c
runner_sources += tools/runner/formats/pb.c tools/runner/formats/pb.h
runner_sources += tools/runner/formats/png.c
runner_sources += tools/runner/formats/result.c tools/runner/formats/result.h
runner_sources += tools/runner/formats/sound/decoder.c
runner_sources += tools/runner/formats/sound/parts.c tools/runner/formats/sound/parts.h
runner_sources += tools/runner/formats/sound/plain.c
runner_sources += tools/runner/formats/sound/readers.h
runner_sources += tools/runner/formats/sound/recording.c
runner_sources += tools/runner/formats/sound/sndfile_io.c tools/runner/formats/sound/sndfile_io.h
runner_sources += tools/runner/formats/sound/wav_header.c tools/runner/formats/sound/wav_header.h
runner_sources += tools/runner/formats/sound/wav_samples.c tools/runner/formats/sound/wav_samples.h
runner_sources += tools/runner/formats/sound/writer.c tools/runner/formats/sound/writer.h
runner_sources += tools/runner/formats/table/cells.c
runner_sources += tools/runner/formats/table/columns.c
runner_sources += tools/runner/formats/table/layout.c
runner_sources += tools/runner/formats/table/reader.c
runner_sources += tools/runner/formats/table/rows.c
runner_sources += tools/runner/formats/table/table.h
runner_sources += tools/runner/formats/table/timeline.c
runner_sources += tools/runner/formats/table/writer.c
runner_sources += tools/runner/plot/draw.c
runner_sources += tools/runner/plot/labels.c
runner_sources += tools/runner/plot/plot.c tools/runner/plot/plot.h
runner_sources += tools/runner/support/arena.c tools/runner/support/arena.h
runner_sources += tools/runner/support/json.c tools/runner/support/json.h
runner_sources += tools/runner/support/late_library.c tools/runner/support/late_library.h
runner_sources += tools/runner/support/live.c tools/runner/support/live.h
runner_sources += tools/runner/support/progress.c tools/runner/support/progress.h
runner_sources += tools/runner/support/report.c tools/runner/support/report.h
runner_sources += tools/runner/support/safe_file.c tools/runner/support/safe_file.h
runner_sources += tools/runner/support/tensor.c tools/runner/support/tensor.h

runner_cflags = $(AM_CFLAGS) $(PROTOBUF_C_CFLAGS) $(JANSSON_CFLAGS) $(SNDFILE_CFLAGS) \
	$(SOXR_CFLAGS) $(LIBZIP_CFLAGS) $(LIBPNG_CFLAGS) $(CAIRO_CFLAGS) $(FFMPEG_CFLAGS) $(MATIO_CFLAGS)
# FFmpeg and matio are not linked: they are loaded when a file needs them.
runner_libs = proto/libschema.la $(PROTOBUF_C_LIBS) $(JANSSON_LIBS) $(LIBCSV_LIBS) $(SNDFILE_LIBS) \
	$(SOXR_LIBS) $(LIBZIP_LIBS) $(LIBPNG_LIBS) $(CAIRO_LIBS)

EXTRA_DIST += tools/runner/onnx-runner.1 tools/runner/catalogue.json

# The catalogue becomes a string literal, so the program finds it wherever it is installed.
BUILT_SOURCES += tools/runner/catalogue.inc
CLEANFILES += tools/runner/catalogue.inc
$(onnx_runner_OBJECTS): | tools/runner/catalogue.inc
tools/runner/catalogue.inc: tools/runner/catalogue.json
	$(AM_V_GEN)$(MKDIR_P) tools/runner && \
	$(SED) 's/[\\"?]/\\&/g; s/.*/"&"/' $(srcdir)/tools/runner/catalogue.json >$@

if BUILD_RUNNER
bin_PROGRAMS += onnx-runner
man1_MANS = tools/runner/onnx-runner.1
endif

# Of the library's headers, only the public ones are in reach.
onnx_runner_SOURCES = tools/runner/main.c $(runner_sources)
onnx_runner_CPPFLAGS = -D_DEFAULT_SOURCE $(SYSTEM_CPPFLAGS) -I$(srcdir)/src/include -I$(srcdir)/tools/runner
onnx_runner_CFLAGS = $(runner_cflags)
onnx_runner_LDADD = libphasor.la $(runner_libs)
