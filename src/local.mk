include src/base/local.mk
include src/builder/local.mk
include src/extent/local.mk
include src/fft/local.mk
include src/graph/local.mk
include src/kernel/local.mk
include src/link/local.mk
include src/lower/local.mk
include src/onnx/local.mk
include src/providers/cpu/local.mk
include src/providers/opencl/local.mk
include src/plan/local.mk
include src/session/local.mk
include src/simd/local.mk
core_sources += src/providers/bands.h src/providers/bands.c
include src/stream/local.mk

pkginclude_HEADERS = src/include/phasor/phasor.h
pkginclude_HEADERS += src/include/phasor/builder.h
pkginclude_HEADERS += src/include/phasor/inspect.h
pkginclude_HEADERS += src/include/phasor/fft.h
pkginclude_HEADERS += src/include/phasor/opencl.h
pkginclude_HEADERS += src/include/phasor/stream.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = phasor.pc

# Position-independent objects serve the static library too, so each source compiles once.
compile_once = --tag=disable-static

# Everything, with its internal symbols in reach of the tests.
noinst_LTLIBRARIES += src/libcore.la
src_libcore_la_SOURCES = $(core_sources)
src_libcore_la_CFLAGS = $(AM_CFLAGS) $(PROTOBUF_C_CFLAGS) $(XXHASH_CFLAGS) $(OPENBLAS_CFLAGS) \
	$(OPENCL_CFLAGS)
src_libcore_la_LIBADD = proto/libschema.la $(simd_libraries)
src_libcore_la_LIBTOOLFLAGS = $(compile_once)

lib_LTLIBRARIES = libphasor.la
libphasor_la_SOURCES =
libphasor_la_LIBADD = src/libcore.la $(PROTOBUF_C_LIBS)
libphasor_la_LDFLAGS = -version-info 0:0:0 -no-undefined $(SYSTEM_LDFLAGS)

include src/onnxruntime/local.mk

# This code only waits for a driver, or runs once, so it is compiled for size, unless the user's flags
# ask for no optimisation.
for_size := $(if $(filter -O2 -O3,$(CFLAGS)),$(SIZE_CFLAGS))
src/providers/opencl/%.lo: CFLAGS += $(for_size)
src/plan/pipeline/%.lo: CFLAGS += $(if $(filter %-run.lo %-schedule.lo,$@),,$(for_size))
src/stream/%.lo: CFLAGS += $(if $(filter %create.lo %-links.lo %-saved.lo %-trial.lo,$@),$(for_size))

# A download counts for more than the time to plan, so there only kernels are compiled for speed.
if ON_WASM
$(src_libcore_la_OBJECTS) $(proto_libschema_la_OBJECTS): CFLAGS += $(for_size)
$(src_simd_libscalar_f32_la_OBJECTS) $(src_simd_libscalar_f64_la_OBJECTS): CFLAGS += -Os
endif

# Every model takes a frame at a time and has no transform of its own, so the FFT and reductions
# do little.
if FOR_SMALL_FRAMES
src/fft/%.lo: CFLAGS += -DPH_COMPACT $(for_size)
src/providers/cpu/reduce/%.lo: CFLAGS += -DPH_COMPACT
endif
DISTCLEANFILES = subset-of-models.h
