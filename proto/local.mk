# The schema's C is generated into the build tree. Include it as "proto/phasor_onnx.pb-c.h".
schema_outputs = proto/phasor_onnx.pb-c.c proto/phasor_onnx.pb-c.h
BUILT_SOURCES += $(schema_outputs)
CLEANFILES += $(schema_outputs)
EXTRA_DIST += proto/phasor_onnx.proto

proto/phasor_onnx.pb-c.c: $(srcdir)/proto/phasor_onnx.proto
	$(AM_V_GEN)$(MKDIR_P) proto && $(PROTOC_C) --proto_path=$(srcdir)/proto --c_out=proto \
		$(srcdir)/proto/phasor_onnx.proto && touch proto/phasor_onnx.pb-c.h
proto/phasor_onnx.pb-c.h: proto/phasor_onnx.pb-c.c

# BUILT_SOURCES serves `make` and `make check` only; this serves a target that is named.
$(src_libcore_la_OBJECTS) $(onnx_runner_OBJECTS): | proto/phasor_onnx.pb-c.h

noinst_LTLIBRARIES += proto/libschema.la
nodist_proto_libschema_la_SOURCES = $(schema_outputs)
proto_libschema_la_CFLAGS = $(AM_CFLAGS) $(PROTOBUF_C_CFLAGS)
proto_libschema_la_LIBTOOLFLAGS = $(compile_once)
