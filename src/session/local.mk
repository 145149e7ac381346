core_sources += src/session/binding.c
core_sources += src/session/model.c src/session/model.h
core_sources += src/session/ports.c
core_sources += src/session/session.c src/session/session.h
core_sources += src/session/device.c src/session/device.h
if HAVE_OPENCL
core_sources += src/session/opencl.c
else
core_sources += src/session/no_opencl.c
endif
