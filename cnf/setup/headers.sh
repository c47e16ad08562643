#!/bin/sh
# Installs the vendor headers that conda-forge has, for the emulators and the header comparison.
# Only the four headers are kept, in <cache>/headers/include.
set -eu

cuda="dlpack=1.3 cuda-cudart-dev_linux-64=13.2.75 libcufile-dev=1.17.0.44"
# nccl.h comes only with its library. This is the smallest recent build, made for another CUDA.
nccl="nccl=2.27.3.1"
packages="$cuda $nccl"
cache=${HOTBAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hotbay}
headers=$cache/headers

installed() { [ "$(cat "$headers/packages" 2>/dev/null)" = "$packages" ]; }
installed && exit 0

if ! command -v micromamba >/dev/null; then
    echo "hotbay: micromamba is not on the path, so the CUDA headers are not installed." >&2
    echo "hotbay: the CUDA emulators and the header comparison need them." >&2
    [ "${CI:-}" != true ]
    exit
fi

mkdir -p "$cache"
exec 9>"$cache/headers.lock"
flock 9
installed && exit 0

work=$(mktemp -d "$cache/headers.XXXXXX")
trap 'rm -rf "$work"' EXIT
echo "hotbay: installing the vendor headers from conda-forge" >&2
unpack() {
    prefix=$work/$1
    shift
    CONDA_PKGS_DIRS=$work/pkgs micromamba create --yes --no-deps --prefix "$prefix" \
        --override-channels --channel conda-forge "$@" >"$work/log" 2>&1 || {
        cat "$work/log" >&2
        exit 1
    }
}
# shellcheck disable=SC2086
unpack cuda $cuda
unpack nccl "$nccl"

mkdir -p "$work/headers/include/dlpack"
cp "$work"/cuda/targets/*/include/cuda.h "$work"/cuda/targets/*/include/cufile.h \
    "$work/nccl/include/nccl.h" "$work/headers/include"
cp "$work/cuda/include/dlpack/dlpack.h" "$work/headers/include/dlpack"
echo "$packages" >"$work/headers/packages"
rm -rf "$headers"
mv "$work/headers" "$headers"
