# shellcheck shell=bash disable=SC2154
# The libraries and compilers for other machines. The system's package state is left alone.

# private_apt FOLDER ARGUMENT...: apt-get with lists of its own, which downloads into that folder.
private_apt() {
    mkdir -p "$1/lists/partial" "$1/archives/partial"
    (cd "$1" && apt-get -qq -o Dir::State::lists="$1/lists" -o Dir::Cache="$1" \
        -o Dir::State::status=/dev/null -o APT::Sandbox::User="$(id -un)" "${@:2}")
}

# fetch_sysroot FOLDER ARCHITECTURE: unpacks Debian's libraries for it.
fetch_sysroot() {
    local apt=(private_apt "$1.apt" -o APT::Architecture="$2" -o APT::Architectures="$2") package
    "${apt[@]}" update
    # shellcheck disable=SC2046 # a list of packages
    "${apt[@]}" download $(packages_of sysroot)
    for package in "$1.apt"/*.deb; do
        dpkg-deb -x "$package" "$1"
    done
    rm -r "$1.apt"
}

# fetch_source NAME: unpacks the release that Debian packages into $peers/sources/NAME.
fetch_source() {
    local folder=$peers/sources/$1
    [[ ! -d $folder ]] || return 0
    command -v apt-get >/dev/null || die "there is no apt-get: unpack the source of $1 as $folder"
    local state=$peers/sources/apt
    local apt=(private_apt "$state" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=-)
    mkdir -p "$state" "$folder.draft"
    # shellcheck disable=SC2016 # apt's own variables
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Created-By: Packages' 'Component: main' | grep -E '/(debian|ubuntu)[^ ]* ' |
        sort -u >"$state/sources.list"
    "${apt[@]}" update || true # one broken source fails it, though another may have the package
    "${apt[@]}" source --download-only "$1"
    tar -xf "$state/$1"_*.orig.tar.?z -C "$folder.draft" --strip-components=1
    mv "$folder.draft" "$folder"
}

# cross_library PREFIX NAME FILE HEADER [FLAG...]: compiles a library of one file with $CC and $AR.
cross_library() {
    local archive=$1/lib/lib$2.a source=$peers/sources/$2
    [[ ! -e $archive ]] || return 0
    fetch_source "$2"
    install -D "$source/$4" "$1/include/${4#include/}"
    mkdir -p "$1/lib"
    "$CC" -Os -w -I"$source/include" "${@:5}" -c "$source/$3" -o "${archive%.a}.o"
    "$AR" rcs "$archive" "${archive%.a}.o"
}

# cross_libraries PREFIX [FLAG...]: those that the library and its unit tests need.
cross_libraries() {
    cross_library "$1" protobuf-c protobuf-c/protobuf-c.c protobuf-c/protobuf-c.h -DNDEBUG "${@:2}"
    cross_library "$1" cmocka src/cmocka.c include/cmocka.h -DHAVE_{INTTYPES,MALLOC,SIGNAL,STRINGS}_H \
        -D_UINTPTR_T "${@:2}"
    fetch_source xxhash
    install -C -m 644 "$peers/sources/xxhash/xxhash.h" "$1/include"
}

# cross_options PREFIX: for configure, to find those and nothing of this machine's.
cross_options() {
    printf '%s\n' PKG_CONFIG=pkg-config PKG_CONFIG_LIBDIR=/nonexistent \
        PROTOBUF_C_CFLAGS="-isystem $1/include" CMOCKA_CFLAGS="-isystem $1/include -D_UINTPTR_T" \
        PROTOBUF_C_LIBS="-L$1/lib -lprotobuf-c" CMOCKA_LIBS="-L$1/lib -lcmocka" \
        XXHASH_CFLAGS="-isystem $1/include" XXHASH_LIBS=-lxxhash
}

# Puts Emscripten, Node and the tools for JavaScript from conda-forge on the path, and nothing else of theirs.
use_web_tools() {
    local prefix=$peers/web tool
    if [[ ! -d $prefix/chosen ]]; then
        say "Installing Emscripten and Node into $prefix"
        conda_create "$prefix" emscripten=4.0.9 'nodejs>=22' esbuild=0.28.0 biome=2.4.8 typescript=5.7.3 ||
            die "Emscripten comes from conda-forge: install micromamba, mamba or conda"
        mkdir "$prefix/chosen"
        for tool in emcc emar emranlib node wasm-opt esbuild biome; do
            ln -s "../bin/$tool" "$prefix/chosen"
        done
        ln -s ../lib/node_modules/typescript/bin/tsc "$prefix/chosen"
    fi
    export PATH=$prefix/chosen:$PATH EM_LLVM_ROOT=$prefix/bin EM_BINARYEN_ROOT=$prefix
    export EM_NODE_JS=$prefix/bin/node
}

wasm_libraries=$peers/wasm-libraries

make_wasm_libraries() {
    use_web_tools
    local CC=emcc AR=emar
    cross_libraries "$wasm_libraries" -sSUPPORT_LONGJMP=wasm
    cross_library "$wasm_libraries" speexdsp libspeexdsp/resample.c include/speex/speex_resampler.h \
        -I"$peers/sources/speexdsp/include/speex" -O2 -msimd128 -ffast-math -DEXPORT= \
        -D{OUTSIDE_SPEEX,FLOATING_POINT,RANDOM_PREFIX=speex,RESAMPLE_FULL_SINC_TABLE}
}

# configure_wasm FOLDER [OPTION...]
configure_wasm() {
    local options
    make_wasm_libraries
    mapfile -t options < <(cross_options "$wasm_libraries")
    # Above -O1, a link would call a newer Binaryen than conda-forge has.
    configure_in "$@" --host=wasm32-unknown-emscripten --disable-shared "${options[@]}" \
        CC=emcc AR=emar RANLIB=emranlib CFLAGS=-O2 LDFLAGS=-O1 EMULATOR=node
}

# configure_windows FOLDER [OPTION...]
configure_windows() {
    local host=x86_64-w64-mingw32 libraries=$peers/windows-libraries options
    local CC=$host-gcc-win32 AR=$host-ar
    cross_libraries "$libraries"
    mapfile -t options < <(cross_options "$libraries")
    export WINEPREFIX=$peers/wine WINEDEBUG=-all LC_ALL=C.UTF-8
    configure_in "$@" --host=$host --disable-static "${options[@]}" CC=$CC EMULATOR=wine
}
