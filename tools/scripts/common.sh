# shellcheck shell=bash disable=SC2034
# What the project's scripts share: installing what is missing, and building out of tree.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${PHASOR_BUILD:-$root/build/default}")
corpus=$(realpath -m "${PHASOR_CORPUS:-$root/../shared}")
peers=${PHASOR_PEERS:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/phasor/peers}
venv=${PHASOR_VENV:-$root/build/venv}
jobs=${PHASOR_JOBS:-$(getconf _NPROCESSORS_ONLN)}

say() {
    printf '\n== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# packages_of GROUP...: their Debian packages, from tools/packages.txt.
packages_of() {
    awk -v wanted=" $* " '!/^#/ && NF && index(wanted, " " $1 " ") { print $2 }' \
        "$root/tools/packages.txt"
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# install_packages [GROUP...]: installs what is missing of theirs, and of the group "core".
install_packages() {
    local package answer missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here, so these are taken to be installed:" \
            "$(packages_of core "$@" | xargs)" >&2
        return
    fi
    for package in $(packages_of core "$@"); do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Missing packages: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    if [[ -t 0 ]]; then
        read -r -p "Install them with ${as_root[*]:+sudo }apt-get? [Y/n] " answer || answer=no
        [[ ${answer:-y} == [Yy]* ]] || die "nothing was installed"
    fi
    # One broken source fails the update, though the others may have all that we need.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
        die "apt-get could not install: ${missing[*]}"
}

make_venv() {
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
}

# conda_create PREFIX [OPTION|PACKAGE...]: from conda-forge. Fails if no conda client is installed.
conda_create() {
    local client
    for client in micromamba mamba conda; do
        if command -v "$client" >/dev/null; then
            "$client" create -y -q -c conda-forge -p "$@" >&2
            return
        fi
    done
    return 1
}

# install_requirements FILE [PIP OPTION...]: into the private Python environment, once per version
# of the file. An environment that PHASOR_VENV names is the caller's to fill.
install_requirements() {
    local stamp=$venv/installed-${1##*/}
    if [[ -n ${PHASOR_VENV:-} ]] || cmp -s "$1" "$stamp"; then
        return
    fi
    say "Installing ${1#"$root"/} into ${venv#"$root"/}"
    make_venv
    "$venv/bin/pip" install -q --disable-pip-version-check -r "$@"
    cp "$1" "$stamp"
}

# Switches to the Python environment that also has PyTorch, torchaudio and librosa.
use_references() {
    venv=$peers/references
    # conda-forge has a build of PyTorch for the CPU alone. PyPI's brings gigabytes of CUDA.
    if [[ ! -d $venv ]] && ! conda_create "$venv" python=3.11 pip pytorch-cpu torchaudio; then
        make_venv
        "$venv/bin/pip" install -q torch torchaudio
    fi
    PHASOR_VENV='' install_requirements "$root/tests/requirements-references.txt"
}

# Switches to the Python environment that has ONNX Runtime's clients, and builds our package.
use_clients() {
    venv=$peers/clients
    PHASOR_VENV='' install_requirements "$root/tests/drop_in/requirements.txt"
    build_python_package
}

# ONNX Runtime's wheel has no header. Its interface only grows, so an older header serves.
fetch_onnxruntime_header() {
    [[ -d $peers/onnxruntime-header ]] ||
        conda_create "$peers/onnxruntime-header" --no-deps 'onnxruntime-cpp=1.24.2=*cpu' ||
        die "ONNX Runtime's header comes from conda-forge: install micromamba, mamba or conda"
}

# hold_peers ARGUMENT...: with --isa avx2 among them, later programs see no wider instructions.
hold_peers() {
    [[ " $* " == *" --isa"[\ =]"avx2 "* ]] || return 0
    make_in "$build" tools/bench/hold-to-avx2.so >&2
    export LD_PRELOAD=$build/tools/bench/hold-to-avx2.so
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 || {
        tail -n 60 "$log" >&2
        die "$1 failed; all of its output is in $log"
    }
}

# configure_in FOLDER [OPTION...]: configures a build there, unless it has these options already.
configure_in() {
    local folder=$1
    shift
    mkdir -p "$folder"
    [[ ! -e $root/config.status ]] ||
        die "the source tree is configured in place; run 'make distclean' there first"
    [[ -x $root/configure && -e $root/Makefile.in ]] ||
        quietly "$folder/autoreconf.log" autoreconf -i "$root"
    if [[ -e $folder/Makefile && -e $folder/options && $(<"$folder/options") == "$*" ]]; then
        return
    fi
    say "Configuring ${folder#"$root"/}"
    # Objects do not depend on the flags that made them.
    [[ ! -e $folder/Makefile ]] || make -s -C "$folder" clean >/dev/null 2>&1 || true
    (cd "$folder" && quietly "$folder/configure.log" "$root/configure" "$@")
    sed -n '/^Phasor /,$p' "$folder/configure.log" >&2
    echo "$*" >"$folder/options"
}

# Leaves $build configured, with whatever options it may have already.
ensure_build() {
    [[ -e $build/Makefile ]] || configure_in "$build"
}

# Builds everything, and installs the Python package into $build/python.
build_python_package() {
    make_in "$build" >&2
    [[ $build/python -nt $build/libonnxruntime.la ]] ||
        PHASOR_PREBUILT=$build "$venv/bin/pip" install -q --disable-pip-version-check --upgrade \
            --no-deps --no-build-isolation --target "$build/python" "$root/tools/python"
}

# make_in FOLDER [TARGET...]
make_in() {
    make -s --no-print-directory -j"$jobs" -C "$@"
}
