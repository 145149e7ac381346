# Built only by tools/bench/corpus, which fetches the peers' headers and sets PEER_CPPFLAGS.
EXTRA_PROGRAMS += tools/bench/time-model
CLEANFILES += tools/bench/time-model
EXTRA_DIST += tools/bench/corpus tools/bench/corpus.py
EXTRA_DIST += tools/bench/streams.py
EXTRA_DIST += tools/bench/embedding tools/bench/embedding.py
EXTRA_DIST += tools/bench/quantised tools/bench/quantised_models.py
EXTRA_DIST += tools/bench/speech tools/bench/speech.py tools/bench/export_whisper.py
EXTRA_DIST += tools/bench/toolkit tools/bench/toolkit.py
EXTRA_DIST += tools/bench/make-cases tools/bench/make_cases.py tools/bench/packaged.py
EXTRA_DIST += tools/bench/exported.py
EXTRA_DIST += tools/bench/sweep/__init__.py
EXTRA_DIST += tools/bench/sweep/graph.py tools/bench/sweep/layers.py tools/bench/sweep/windows.py

tools_bench_time_model_SOURCES = tools/bench/time_model.c \
	tools/bench/engines/engine.c tools/bench/engines/engine.h tools/bench/engines/onnxruntime.c \
	tools/bench/engines/openvino.c tools/bench/engines/phasor.c tools/bench/engines/tract.c \
	tools/bench/engines/phasor_stream.c
# Of the runner, only what reads cases: its other libraries would count as peak memory.
tools_bench_time_model_SOURCES += tools/runner/cases/cases.c tools/runner/cases/compare.c tools/runner/model/model.c \
	tools/runner/formats/pb.c tools/runner/formats/result.c tools/runner/support/arena.c \
	tools/runner/support/report.c tools/runner/support/tensor.c tools/runner/support/words.c \
	tools/runner/support/paths.c tools/runner/formats/legend.c
tools_bench_time_model_CPPFLAGS = $(onnx_runner_CPPFLAGS) $(PEER_CPPFLAGS)
tools_bench_time_model_CFLAGS = $(AM_CFLAGS) $(PROTOBUF_C_CFLAGS) $(JANSSON_CFLAGS) $(UTF8PROC_CFLAGS)
tools_bench_time_model_LDADD = libphasor.la proto/libschema.la $(PROTOBUF_C_LIBS) $(JANSSON_LIBS) \
	$(UTF8PROC_LIBS) -ldl
tools_bench_time_model_LDFLAGS = -no-install
include tools/bench/device_fft/local.mk

# Built only by name. It needs CLBlast, which is Debian's libclblast-dev.
EXTRA_PROGRAMS += tools/bench/time-opencl-gemm
CLEANFILES += tools/bench/time-opencl-gemm
tools_bench_time_opencl_gemm_SOURCES = tools/bench/opencl_gemm.c
tools_bench_time_opencl_gemm_LDADD = libphasor.la -lclblast -lOpenCL -lm
tools_bench_time_opencl_gemm_LDFLAGS = -no-install

# make tools/bench/time-products
if HAVE_OPENBLAS
EXTRA_PROGRAMS += tools/bench/time-products
CLEANFILES += tools/bench/time-products
tools_bench_time_products_SOURCES = tools/bench/products.c
tools_bench_time_products_CFLAGS = $(AM_CFLAGS) $(OPENBLAS_CFLAGS)
tools_bench_time_products_LDADD = libphasor.la $(OPENBLAS_LIBS)
tools_bench_time_products_LDFLAGS = -no-install
endif

# Built only by tools/bench/fft, which fetches the peers and sets PEER_CPPFLAGS and PEER_LIBS.
EXTRA_PROGRAMS += tools/bench/time-fft
CLEANFILES += tools/bench/time-fft
EXTRA_DIST += tools/bench/fft

tools_bench_time_fft_SOURCES = tools/bench/time_fft.c tools/bench/transforms/transform.h \
	tools/bench/transforms/fftw.c tools/bench/transforms/mkl.c tools/bench/transforms/phasor.c
tools_bench_time_fft_CPPFLAGS = $(onnx_runner_CPPFLAGS) $(PEER_CPPFLAGS)
tools_bench_time_fft_LDADD = libphasor.la $(PEER_LIBS) -lm
tools_bench_time_fft_LDFLAGS = -no-install -export-dynamic

# Built only by tools/bench/lengths.
EXTRA_PROGRAMS += tools/bench/time-lengths
CLEANFILES += tools/bench/time-lengths
EXTRA_DIST += tools/bench/lengths
tools_bench_time_lengths_SOURCES = tools/bench/time_lengths.c
tools_bench_time_lengths_LDADD = libphasor.la
tools_bench_time_lengths_LDFLAGS = -no-install

EXTRA_DIST += tools/bench/hold_to_avx2.c
CLEANFILES += tools/bench/hold-to-avx2.so
tools/bench/hold-to-avx2.so: tools/bench/hold_to_avx2.c
	$(AM_V_CC)$(MKDIR_P) tools/bench && \
	    $(COMPILE) -shared -fPIC -o $@ $(srcdir)/tools/bench/hold_to_avx2.c

# Built only by tools/bench/clients.
EXTRA_PROGRAMS += tools/bench/time-layer
CLEANFILES += tools/bench/time-layer
tools_bench_time_layer_SOURCES = tools/bench/time_layer.c
tools_bench_time_layer_LDADD = src/onnxruntime/liblayer.la src/libcore.la $(PROTOBUF_C_LIBS)
EXTRA_DIST += tools/bench/clients tools/bench/clients.py

EXTRA_DIST += tools/bench/web tools/bench/web.py tools/bench/worklet.py tools/bench/time_web.mjs
