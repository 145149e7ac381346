# shellcheck shell=bash disable=SC2034,SC2154
# The stages of tools/check. Each runs in a subshell of its own, and builds in $build.

# A prefix for programs that were built for another processor.
emulator=()

record() {
    echo "  $*" >>"$summary"
}

# build_as NAME [CONFIGURE OPTION...]
build_as() {
    [[ $1 == default ]] || build=$root/build/$1
    shift
    # shellcheck disable=SC2086 # a list of options
    configure_in "$build" ${PHASOR_CONFIGURE:-} "$@"
    say "Building ${build#"$root"/}"
    make_in "$build"
    export PHASOR_BUILD=$build PHASOR_CORPUS=$corpus
}

# logged NAME COMMAND...: runs tests, and keeps their output in $build/NAME.log.
logged() {
    local log=$build/$1.log
    shift
    "$@" 2>&1 | tee "$log" || all_passed=false
}

# unit_tests [MAKE ARGUMENT...]
unit_tests() {
    say "Unit tests"
    logged unit-tests make_in "$build" check LOG_COMPILER="${emulator[*]}" "$@"
    local programs tests
    programs=$(sed -n 's/^# \(TOTAL\|PASS\|SKIP\|FAIL\|ERROR\): */\1 /p' "$build/unit-tests.log" | xargs)
    tests=$(sed -n "s|\\.exe$||; s|^[A-Z]*: \(.*\)|$build/\1.log|p" "$build/unit-tests.log" | xargs -r cat |
        awk '/^\[  PASSED  \] [0-9]+ test/ { passed += $4 } /^\[  FAILED  \].* [0-9]+ test.s., listed/ { failed += $(NF - 3) }
             END { printf "%d passed, %d failed", passed, failed }')
    record "unit test programs: ${programs:-did not build}"
    record "CMocka tests: $tests"
}

# python_tests PYTEST_ARGUMENT...
python_tests() {
    say "Python tests"
    logged python-tests "${python[@]}" -B -m pytest -q "$@"
    record "pytest: $(tail -n 1 "$build/python-tests.log")"
}
python=("$venv/bin/python")

runnable_isas() {
    "${emulator[@]}" "$build/onnx-runner" --version | sed -n 's/^instruction sets: //p' | xargs -n 1
}

# corpus_tests [RUNNER OPTION...]: under each instruction set in $isas, or else all that run here.
corpus_tests() {
    if [[ ! -d $corpus/corpus ]]; then
        record "corpus: not run, since there is none in $corpus (PHASOR_CORPUS names its folder)"
        return
    fi
    local isa runner=("${emulator[@]}" "$build/onnx-runner")
    for isa in ${isas:-$(runnable_isas)}; do
        say "Corpus, $isa"
        logged corpus "${runner[@]}" test --isa "$isa" "$@" "$corpus"/corpus/*/ "$corpus"/{faults,offline,quantised}
        record "corpus, $isa${*:+ $*}: $(tail -n 1 "$build/corpus.log")"
    done
}

stage_default() {
    build_as default
    unit_tests
    python_tests -n "$jobs" "$root/tests"
    corpus_tests
    isas=$(runnable_isas | tail -n 1) corpus_tests --no-optimize
}

# One vector instruction set stands for all, which share their source. OpenCL drivers leak and
# race by the sanitizers' lights, so the opencl and threads stages have that provider.
stage_sanitize() {
    build_as sanitize --with-isas=avx2,neon --without-opencl \
        CFLAGS="-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
    export UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=allocator_may_return_null=1
    unit_tests
    isas=$(runnable_isas | tail -n 1) corpus_tests
    # Python loads the library late, so the sanitizer must come first; and Python itself leaks.
    python=(env "LD_PRELOAD=$(gcc -print-file-name=libasan.so) libstdc++.so.6"
        "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0" PHASOR_SANITIZED=1 "${python[@]}")
    # The corpus has just run, and with the search for leaks.
    python_tests -n "$jobs" --capture=sys "$root/tests" -k 'not test_the_corpus_passes or several_threads'
}

stage_clang() {
    build_as clang --enable-werror CC=clang
    unit_tests
    python_tests -n "$jobs" "$root/tests"
    corpus_tests
}

stage_avx512() {
    build_as avx512 --with-isas=avx2,avx512 --enable-emulated-avx512
    unit_tests
    isas=avx512 corpus_tests
}

# on_qemu NAME DEBIAN_ARCHITECTURE HOST
on_qemu() {
    local sysroot=$root/build/$1-sysroot
    local libraries=$sysroot/usr/lib/$3
    [[ -d $sysroot ]] || fetch_sysroot "$sysroot" "$2"
    export PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$libraries/pkgconfig
    emulator=("qemu-$1" -L "/usr/$3" -E "LD_LIBRARY_PATH=$libraries")
    build_as "$1" --host="$3" --disable-shared --enable-werror \
        PKG_CONFIG=pkg-config CPPFLAGS="-isystem $sysroot/usr/include" LDFLAGS="-L$libraries" \
        EMULATOR="${emulator[*]}"
    unit_tests
    isas=$(runnable_isas | tail -n 1) corpus_tests
}

stage_aarch64() {
    on_qemu aarch64 arm64 aarch64-linux-gnu
}

stage_arm() {
    on_qemu arm armhf arm-linux-gnueabihf
    make_in "$build" tests/cross/serve
    served_tests "${emulator[*]} $build/tests/cross/serve" "$root"/tests/cross/check_*.py \
        -k 'not corpus_passes'
}

# served_tests COMMAND PYTEST_ARGUMENT...: on the build that COMMAND serves. Its tests take their
# cases from the default build's folder.
served_tests() {
    mkdir -p "$root/build/default"
    PHASOR_SERVER=$1 PHASOR_BUILD=$root/build/default PHASOR_CORPUS=$corpus \
        python_tests -n "$jobs" "${@:2}"
}

stage_windows() {
    build=$root/build/windows
    configure_windows "$build" --enable-werror
    say "Building ${build#"$root"/}"
    make_in "$build"
    make_in "$build" tests/cross/serve.exe
    emulator=(wine)
    PHASOR_CORPUS=$corpus unit_tests
    fetch_onnxruntime_header
    export PHASOR_ORT_HEADERS=$peers/onnxruntime-header/include/onnxruntime/core/session
    export PHASOR_WINDOWS=$build WINEPATH=$build/.libs
    local serve="wine $build/tests/cross/.libs/serve.exe"
    served_tests "$serve" "$root"/tests/{cross/check_cases,drop_in/on_windows}.py
    served_tests "$serve sse2 3" "$root/tests/cross/check_cases.py"
}

# build_package FOLDER [MODEL...]: sets $serve too.
build_package() {
    build=$root/build/wasm
    export PHASOR_PACKAGE=$root/build/$1
    "$root/tools/web/build" "$PHASOR_PACKAGE" "${@:2}"
    use_web_tools
    serve="node $root/tests/web/serve.js $PHASOR_PACKAGE"
}

stage_web() {
    build_package web
    served_tests "$serve" "$root"/tests/cross/check_*.py \
        "$root"/tests/web/check_{package,streams,browser}.py
}

stage_wasm() {
    build_package web
    served_tests "$serve fixed" "$root"/tests/{cross/check_cases,web/check_streams}.py
    emulator=(node)
    local kernels
    for kernels in '' src/simd/librelaxed_f32.la; do
        find "$build/tests" -name '*_test' -delete
        unit_tests FIRST_KERNELS="$kernels"
    done
    [[ -d $corpus/corpus ]] || return 0
    build_package web-subset "$corpus"/corpus/published/{silero-vad,gtcrn}/model.onnx
    served_tests "$serve" "$root"/tests/web/check_{subset,streams}.py -k 'subset or silero or gtcrn'
}

stage_threads() {
    build_as threads --with-isas=sse2,neon --without-openblas --with-opencl \
        CFLAGS="-O1 -g1 -fsanitize=thread"
    export TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:allocator_may_return_null=1
    local threaded=(tests/base/base_test tests/fft/plan_test tests/kernels/stop_test
        tests/session/{cancel,threads}_test tests/drop_in/layer_test)
    unit_tests TESTS="${threaded[*]}"
    isas=$(runnable_isas | tail -n 1) corpus_tests --threads 3
    # The sanitizer cannot see how the driver's own threads keep in step.
    TSAN_OPTIONS+=:ignore_noninstrumented_modules=1
    make_in "$build" tests/opencl/session_test
    device_test session
}

# device_test NAME [COMMAND PREFIX...]: tests/opencl/NAME_test. Oclgrind reports in its log alone.
device_test() {
    local name=$1 log=$build/oclgrind.log result=passed
    shift
    : >"$log"
    if ! OCLGRIND_LOG=$log "$@" "$build/tests/opencl/${name}_test" || [[ -s $log ]]; then
        head -n 40 "$log"
        result=FAILED all_passed=false
    fi
    record "$name${*:+ ($*)}: $result"
}

stage_opencl() {
    local default_build=$build
    build_as opencl --with-opencl --with-isas=none \
        CFLAGS="-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
    # The driver leaks, and sets a signal stack of its own. The tests count what we take.
    export ASAN_OPTIONS=allocator_may_return_null=1:detect_leaks=0:use_sigaltstack=0
    export PHASOR_CACHE_DIR=''
    make_in "$build" device-tests tests/opencl/{fft,programs,buffers,session}_test
    local name kernels=(conv gemm index map move normalize pool recurrent reduce)
    for name in programs buffers session "${kernels[@]}"; do
        device_test "$name"
    done
    device_test fft env PHASOR_TEST_WIDELY=1
    PHASOR_OPENCL_LIMITS=local=32768,group=256 isas=scalar corpus_tests --provider opencl

    build=$default_build
    build_as default
    make_in "$build" device-tests tests/opencl/fft_test
    for name in fft "${kernels[@]}"; do
        device_test "$name" env PHASOR_TEST_SMALL=1 oclgrind --data-races --check-api
    done
    PHASOR_TEST_WIDELY=1 PHASOR_OPENCL_LIMITS=local=32768,group=256 \
        python_tests "$root/tests/opencl/test_opencl_fft.py"
}

# The corpus stays in the build folder, so each run goes on from the last.
stage_fuzz() {
    build=$root/build/fuzz
    configure_in "$build" CC=clang --disable-shared --with-isas=avx2,neon --without-opencl \
        CFLAGS="-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
    say "Building ${build#"$root"/}"
    make_in "$build" built-sources
    make_in "$build" tests/fuzz/fuzzer
    [[ -d $build/corpus ]] || (cd "$root/tests" && "${python[@]}" -B -m fuzz.seeds "$build/corpus")
    export UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=allocator_may_return_null=1
    mkdir -p "$build/finds"
    local target
    for target in ${PHASOR_FUZZ:-$(ls "$root/tests/fuzz/cases")}; do
        say "Fuzzing $target"
        PHASOR_FUZZ=$target quietly "$build/$target.log" "$build/tests/fuzz/fuzzer" \
            -max_total_time="${PHASOR_FUZZ_SECONDS:-60}" -max_len=8192 -timeout=30 -close_fd_mask=2 \
            -artifact_prefix="$build/finds/$target-" "$build/corpus/$target"
        record "$target: $(tail -n 1 "$build/$target.log")"
    done
}

stage_minimal() {
    ensure_build
    # shellcheck disable=SC2046 # a list of options
    build_as minimal --enable-werror --with-isas=none \
        $("$root/configure" --help | grep -oE '^  --without-[a-z0-9-]+' | grep -v cmocka)
    unit_tests
    corpus_tests
}

# Builds and runs tests/install/consumer.c with COMPILER FLAG... on an installed model.
consume() {
    "$1" -Wall -Wextra -Werror -o "$build/consumer" "${@:2}" &&
        LD_LIBRARY_PATH=$prefix/lib "$build/consumer" "$prefix/share/phasor/models/log-mel.onnx"
}

stage_dist() {
    # Scalar kernels suffice to show that the tarball is whole, since it lists sources, not variants.
    build_as dist --with-isas=none --prefix="$root/build/dist/prefix"
    local prefix=$build/prefix source=$root/tests/install/consumer.c shared static
    say "make distcheck"
    quietly "$build/distcheck.log" make_in "$build" distcheck DISTCHECK_CONFIGURE_FLAGS=--with-isas=none
    record "make distcheck: passed"

    quietly "$build/install.log" make_in "$build" install
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    read -r -a shared <<<"$(pkg-config --cflags --libs phasor)"
    read -r -a static <<<"$(pkg-config --cflags --libs --static phasor | sed 's/-lphasor/-l:libphasor.a/')"
    consume gcc -std=c11 -pedantic "$source" "${shared[@]}"
    consume g++ -x c++ "$source" "${shared[@]}"
    consume gcc "$source" "${static[@]}"
    consume g++ -x c++ "$source" "${static[@]}"
    "$prefix/bin/onnx-runner" run "$prefix"/share/phasor/models/{log-mel.onnx,sample.wav}
    [[ -e $prefix/lib/phasor/onnxruntime/libonnxruntime.so.1.17.1 ]]
    record "installed: onnx-runner runs a model; C and C++ programs link shared and static"
}

stage_python() {
    build_as default
    venv=$root/build/python/venv
    PHASOR_VENV='' install_requirements "$root/tests/requirements-ray.txt"
    say "Building a wheel from the last commit"
    rm -f "$venv"/*.whl
    quietly "$venv/wheel.log" "$venv/bin/pip" wheel --no-deps --wheel-dir "$venv" \
        "git+file://$root@$(git -C "$root" rev-parse HEAD)#subdirectory=tools/python"
    quietly "$venv/install.log" "$venv/bin/pip" install --no-deps --force-reinstall "$venv"/*.whl
    record "wheel: $(cd "$venv" && du -h ./*.whl | xargs)"
    python=("$venv/bin/python")
    python_tests "$root/tests/examples/on_ray.py"
}

stage_wheel() {
    build_as default
    local folder=$root/build/wheel versions prefix result
    rm -f "$folder"/*.whl
    "$root/tools/wheel" "$folder"
    record "wheel: $(cd "$folder" && du -h ./*.whl | xargs)"
    for versions in 3.10:1.23.0 3.12:1.26.4 3.14:2.4.6; do
        prefix=$peers/python-${versions%:*}
        [[ -d $prefix ]] || conda_create "$prefix" "python=${versions%:*}" pip
        "$prefix/bin/python" -m pip install -q --force-reinstall "numpy==${versions#*:}" "$folder"/*.whl
        result=$("$prefix/bin/python" -m phasor_onnx "$root/tests/python/on_wheel.py" \
            "$build/models/fir-filter.onnx")
        record "$result"
    done
}

stage_clients() {
    build_as default
    use_clients
    fetch_onnxruntime_header
    export PHASOR_ORT_HEADERS=$peers/onnxruntime-header/include/onnxruntime/core/session
    python=(env "PYTHONPATH=$build/python" "$venv/bin/python")
    python_tests "$root"/tests/drop_in/check_*.py
}

stage_references() {
    build_as default
    use_references
    build_python_package
    python=("$venv/bin/python")
    python_tests "$root"/tests/*/against_*.py
}

stage_quantised() {
    build_as default
    use_references
    PHASOR_VENV='' install_requirements "$root/tests/quantised/requirements.txt"
    python=("$venv/bin/python")
    python_tests "$root/tests/quantised/check_distances.py"
}

stage_synthesis() {
    build_as default
    install_requirements "$root/tests/synthesis/requirements.txt"
    python_tests "$root/tests/synthesis/check_voices.py"
}
