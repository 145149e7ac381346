# Built only by tools/bench/opencl-fft, which fetches the peers.
EXTRA_PROGRAMS += tools/bench/time-opencl-fft
CLEANFILES += tools/bench/time-opencl-fft
EXTRA_DIST += tools/bench/opencl-fft

tools_bench_time_opencl_fft_SOURCES = tools/bench/device_fft/main.c \
	tools/bench/device_fft/library.h tools/bench/device_fft/clfft.c tools/bench/device_fft/copy.c \
	tools/bench/device_fft/phasor.c tools/bench/device_fft/vkfft.c
tools_bench_time_opencl_fft_CPPFLAGS = -D_DEFAULT_SOURCE -I$(srcdir)/src/include $(PEER_CPPFLAGS)
tools_bench_time_opencl_fft_LDADD = libphasor.la $(PEER_LIBS) -lOpenCL -lm
tools_bench_time_opencl_fft_LDFLAGS = -no-install
