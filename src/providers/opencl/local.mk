# Sources that are compiled only with OpenCL.
opencl_sources = src/providers/opencl/launch.h src/providers/opencl/families.def
opencl_sources += src/providers/opencl/cache.c src/providers/opencl/cache.h
opencl_sources += src/providers/opencl/discovery.c src/providers/opencl/discovery.h
opencl_sources += src/providers/opencl/device.c src/providers/opencl/device.h
opencl_sources += src/providers/opencl/driver.c src/providers/opencl/driver.h
opencl_sources += src/providers/opencl/job.c src/providers/opencl/source.c
opencl_sources += src/providers/opencl/lending.c src/providers/opencl/lending.h
opencl_sources += src/providers/opencl/memory.c src/providers/opencl/memory.h
opencl_sources += src/providers/opencl/program.c src/providers/opencl/program.h
opencl_sources += src/providers/opencl/queue.c src/providers/opencl/queue.h
# Each NAME.cl becomes a string literal in the build tree: #include "src/.../NAME.inc".
opencl_programs = src/providers/opencl/prelude.cl
include src/providers/opencl/kernels/local.mk
include src/providers/opencl/fft/local.mk

if HAVE_OPENCL
core_sources += $(opencl_sources)
endif

opencl_literals = $(opencl_programs:.cl=.inc)
EXTRA_DIST += $(opencl_programs)
BUILT_SOURCES += $(opencl_literals)
CLEANFILES += $(opencl_literals)
$(src_libcore_la_OBJECTS): | $(opencl_literals)

.cl.inc:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' $< >$@
