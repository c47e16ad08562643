#!/bin/sh
# With HOTBAY_TEST_FULL=1, installs the real CUDA, NVRTC, NCCL, cuFile and HIP libraries from conda-forge: 1.4 GB on disk.
set -eu

[ "${HOTBAY_TEST_FULL:-}" = 1 ] || exit 0
root=${HOTBAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hotbay}/vendor-libraries

# Each has a prefix of its own, as they are built for different versions of CUDA.
install() {
    prefix=$root/$1
    shift
    [ "$(cat "$prefix/packages" 2>/dev/null)" != "$*" ] || return 0
    echo "hotbay: installing $* from conda-forge" >&2
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$prefix/packages"
}

install cuda cuda-compat-impl=595.45.04
install cuda-stub cuda-driver-dev_linux-64
install cufile libcufile=1.17.0.44
install nccl nccl=2.32.3.1
install nvrtc cuda-nvrtc=13.4
install hip hip-runtime-amd=6.3.3
