model_files = models/denoise.onnx models/eeg-band-power.onnx models/fir-filter.onnx
model_files += models/kaldi-fbank.onnx models/log-mel.onnx models/mfcc.onnx
model_files += models/log-mel-stream.onnx models/iq-spectrogram.onnx
model_files += models/spectrogram.onnx models/welch-psd.onnx models/sample.wav

models_cppflags = -D_DEFAULT_SOURCE $(SYSTEM_CPPFLAGS) -I$(srcdir)/src/include
noinst_LTLIBRARIES += models/librecipes.la
models_librecipes_la_SOURCES = models/recipes.c models/recipes.h models/blocks.c models/blocks.h
models_librecipes_la_SOURCES += models/features.c models/filters.c models/spectra.c
models_librecipes_la_CPPFLAGS = $(models_cppflags)
models_librecipes_la_LIBTOOLFLAGS = $(compile_once)

noinst_PROGRAMS += models/write-model
models_write_model_SOURCES = models/write_model.c models/sample.c
models_write_model_CPPFLAGS = $(models_cppflags)
# Not the shared library, whose wrapper script an emulator cannot run.
models_write_model_LDADD = models/librecipes.la src/libcore.la $(PROTOBUF_C_LIBS)

if WRITE_MODELS
modelsdir = $(pkgdatadir)/models
models_DATA = $(model_files)
endif

$(model_files): models/write-model$(EXEEXT)
	$(AM_V_GEN)$(EMULATOR) models/write-model$(EXEEXT) $@

.PHONY: ready-models
ready-models: $(model_files)

CLEANFILES += $(model_files)
