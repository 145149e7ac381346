# tools/web/build makes the npm package. These are its two modules, which need no script of Emscripten's.
EXTRA_DIST += tools/web/build tools/web/serve tools/web/demo tools/web/src tools/web/native/exports.txt
EXTRA_DIST += tools/web/package.json tools/web/tsconfig.json biome.json

if ON_WASM
noinst_LTLIBRARIES += tools/web/liblive.la
endif
tools_web_liblive_la_SOURCES = tools/web/native/live.c tools/web/native/live.h
tools_web_liblive_la_CPPFLAGS = $(AM_CPPFLAGS) $(PROTOBUF_C_CFLAGS) $(speex_flags)
speex_flags = -DOUTSIDE_SPEEX -DRANDOM_PREFIX=speex

# The stack lies lowest, so that an overflow traps.
web_ldflags = $(LDFLAGS) $(SYSTEM_CFLAGS) --no-entry -sSTANDALONE_WASM -sERROR_ON_UNDEFINED_SYMBOLS=0 \
	-sWARN_ON_UNDEFINED_SYMBOLS=0 -sMALLOC=emmalloc -sALLOW_MEMORY_GROWTH -sINITIAL_HEAP=1MB -sSTACK_SIZE=1MB \
	-Wl,--stack-first \
	-sEXPORTED_FUNCTIONS=@$(srcdir)/tools/web/native/exports.txt --profiling-funcs
web_libraries = tools/web/liblive.la src/libcore.la
web_archives = $(join $(dir $^),$(patsubst %.la,.libs/%.a,$(notdir $^)))
web_features = --enable-bulk-memory --enable-exception-handling --enable-nontrapping-float-to-int \
	--enable-reference-types --enable-sign-ext --enable-simd --enable-relaxed-simd
WASM_OPT = wasm-opt -Os --traps-never-happen --zero-filled-memory
web_link = $(AM_V_CCLD)$(CC) $(web_ldflags) -o $(@:.wasm=-named.wasm) $(web_archives) \
	$(PROTOBUF_C_LIBS) -lspeexdsp && $(WASM_OPT) $(web_features) -o $@ $(@:.wasm=-named.wasm)

.PHONY: web-modules
web-modules: tools/web/phasor.wasm tools/web/phasor-relaxed.wasm
tools/web/phasor.wasm: $(web_libraries)
	$(web_link)
tools/web/phasor-relaxed.wasm: src/simd/librelaxed_f32.la $(web_libraries)
	$(web_link)
CLEANFILES += tools/web/*.wasm
