runner_sources =
runner_sources += tools/runner/cases/cases.c tools/runner/cases/cases.h
runner_sources += tools/runner/cases/compare.c tools/runner/cases/compare.h
runner_sources += tools/runner/commands/bench.c
runner_sources += tools/runner/commands/commands.h
runner_sources += tools/runner/commands/devices.c
runner_sources += tools/runner/commands/info.c
runner_sources += tools/runner/commands/job.c tools/runner/commands/job.h
runner_sources += tools/runner/commands/models.c
runner_sources += tools/runner/commands/run.c
runner_sources += tools/runner/commands/stream.c
runner_sources += tools/runner/commands/test.c
runner_sources += tools/runner/formats/channels.c tools/runner/formats/channels.h
runner_sources += tools/runner/formats/encoding.c tools/runner/formats/encoding.h
runner_sources += tools/runner/formats/formats.c tools/runner/formats/formats.h
runner_sources += tools/runner/formats/frames.c tools/runner/formats/frames.h
runner_sources += tools/runner/formats/instruments/edf.c
runner_sources += tools/runner/formats/instruments/edf_header.c tools/runner/formats/instruments/edf_header.h
runner_sources += tools/runner/formats/instruments/sigmf.c
runner_sources += tools/runner/formats/json.c
runner_sources += tools/runner/formats/legend.c tools/runner/formats/legend.h
runner_sources += tools/runner/formats/mat.c
runner_sources += tools/runner/formats/npy.c tools/runner/formats/npy.h
runner_sources += tools/runner/formats/npz.c
runner_sources += tools/runner/formats/pb.c tools/runner/formats/pb.h
runner_sources += tools/runner/formats/picture/draw.c tools/runner/formats/picture/draw.h
runner_sources += tools/runner/formats/picture/labels.c
runner_sources += tools/runner/formats/picture/plot.c tools/runner/formats/picture/plot.h
runner_sources += tools/runner/formats/picture/png.c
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
runner_sources += tools/runner/formats/table/headings.c
runner_sources += tools/runner/formats/table/layout.c
runner_sources += tools/runner/formats/table/reader.c
runner_sources += tools/runner/formats/table/rows.c
runner_sources += tools/runner/formats/table/table.h
runner_sources += tools/runner/formats/table/timeline.c
runner_sources += tools/runner/formats/table/writer.c
runner_sources += tools/runner/inputs/arrays.c tools/runner/inputs/arrays.h
runner_sources += tools/runner/inputs/files.c tools/runner/inputs/files.h
runner_sources += tools/runner/inputs/fit.c tools/runner/inputs/fit.h
runner_sources += tools/runner/inputs/folders.c tools/runner/inputs/folders.h
runner_sources += tools/runner/inputs/input_set.c tools/runner/inputs/input_set.h
runner_sources += tools/runner/inputs/inputs.c tools/runner/inputs/inputs.h
runner_sources += tools/runner/inputs/rates.c tools/runner/inputs/rates.h
runner_sources += tools/runner/inspect/steps.c tools/runner/inspect/steps.h
runner_sources += tools/runner/inspect/stream_info.c tools/runner/inspect/stream_info.h
runner_sources += tools/runner/inspect/trial_inputs.c tools/runner/inspect/trial_inputs.h
runner_sources += tools/runner/model/catalogue.c tools/runner/model/catalogue.h
runner_sources += tools/runner/model/load.c tools/runner/model/load.h
runner_sources += tools/runner/model/model.c tools/runner/model/model.h
runner_sources += tools/runner/outputs/axes.c tools/runner/outputs/axes.h
runner_sources += tools/runner/outputs/growth.c tools/runner/outputs/growth.h
runner_sources += tools/runner/outputs/sound.c tools/runner/outputs/sound.h
runner_sources += tools/runner/outputs/targets.c tools/runner/outputs/targets.h
runner_sources += tools/runner/outputs/writing.c tools/runner/outputs/writing.h
runner_sources += tools/runner/run/channels.c tools/runner/run/channels.h
runner_sources += tools/runner/run/pieces.c tools/runner/run/pieces.h
runner_sources += tools/runner/run/results.c tools/runner/run/results.h
runner_sources += tools/runner/signal/channels.c tools/runner/signal/channels.h
runner_sources += tools/runner/signal/excerpt.c tools/runner/signal/excerpt.h
runner_sources += tools/runner/signal/join.c tools/runner/signal/join.h
runner_sources += tools/runner/signal/open.c tools/runner/signal/open.h
runner_sources += tools/runner/signal/resample.c tools/runner/signal/resample.h
runner_sources += tools/runner/signal/samples.c tools/runner/signal/samples.h
runner_sources += tools/runner/signal/stage.c tools/runner/signal/stage.h
runner_sources += tools/runner/stream/inputs.c tools/runner/stream/inputs.h
runner_sources += tools/runner/stream/lanes.h
runner_sources += tools/runner/stream/outputs.c tools/runner/stream/outputs.h
runner_sources += tools/runner/stream/settings.c tools/runner/stream/settings.h
runner_sources += tools/runner/support/arena.c tools/runner/support/arena.h
runner_sources += tools/runner/support/json.c tools/runner/support/json.h
runner_sources += tools/runner/support/late_library.c tools/runner/support/late_library.h
runner_sources += tools/runner/support/live.c tools/runner/support/live.h
runner_sources += tools/runner/support/options.c tools/runner/support/options.h
runner_sources += tools/runner/support/paths.c tools/runner/support/paths.h
runner_sources += tools/runner/support/progress.c tools/runner/support/progress.h
runner_sources += tools/runner/support/report.c tools/runner/support/report.h
runner_sources += tools/runner/support/safe_file.c tools/runner/support/safe_file.h
runner_sources += tools/runner/support/tensor.c tools/runner/support/tensor.h
runner_sources += tools/runner/support/words.c tools/runner/support/words.h

runner_cflags = $(AM_CFLAGS) $(PROTOBUF_C_CFLAGS) $(JANSSON_CFLAGS) $(SNDFILE_CFLAGS) \
	$(SOXR_CFLAGS) $(LIBZIP_CFLAGS) $(UTF8PROC_CFLAGS) $(CAIRO_CFLAGS) $(FFMPEG_CFLAGS) $(MATIO_CFLAGS)
# FFmpeg and matio are not linked: they are loaded when a file needs them.
runner_libs = proto/libschema.la $(PROTOBUF_C_LIBS) $(JANSSON_LIBS) $(LIBCSV_LIBS) $(SNDFILE_LIBS) \
	$(SOXR_LIBS) $(LIBZIP_LIBS) $(UTF8PROC_LIBS) $(CAIRO_LIBS) $(EDFLIB_LIBS)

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
onnx_runner_CPPFLAGS = -D_DEFAULT_SOURCE $(SYSTEM_CPPFLAGS) -I$(srcdir)/src/include -I$(srcdir)/tools/runner \
	-I$(srcdir)/models
onnx_runner_CFLAGS = $(runner_cflags)
onnx_runner_LDADD = models/librecipes.la libphasor.la $(runner_libs)
