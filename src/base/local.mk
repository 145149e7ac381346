core_sources += src/base/angles.h
core_sources += src/base/cpu.c src/base/cpu.h
core_sources += src/base/half.c src/base/half.h
core_sources += src/base/hash.c src/base/hash.h
core_sources += src/base/heap.c src/base/heap.h
core_sources += src/base/lock.c src/base/lock.h
core_sources += src/base/pool.c src/base/pool.h
core_sources += src/base/region.c src/base/region.h
core_sources += src/base/status.c src/base/status.h
core_sources += src/base/subset.h
core_sources += src/base/table.c src/base/table.h
core_sources += src/base/trap.c src/base/trap.h
core_sources += src/base/util.h

core_sources += src/base/system.h src/base/system/io_error.c
if ON_POSIX
core_sources += src/base/system/posix.c src/base/system/posix_file.c
core_sources += src/base/system/posix_library.c
core_sources += src/base/system/posix_limits.c src/base/system/cgroup.h
endif
if ON_WINDOWS
core_sources += src/base/system/windows.c src/base/system/windows_file.c
endif
if ON_WASM
core_sources += src/base/system/wasm.c
endif
