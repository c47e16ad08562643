#!/bin/sh
# Installs the vendor headers that conda-forge has, for the emulators and the header comparison.
# Only the four headers are kept, in <cache>/headers/include.
set -eu

# nccl.h comes only with its library, so this is the smallest package of a recent NCCL.
packages="dlpack=1.3 cuda-cudart-dev_linux-64=13.2.75 libcufile-dev=1.17.0.44 nccl=2.27.3.1"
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
# shellcheck disable=SC2086
if ! CONDA_PKGS_DIRS=$work/pkgs micromamba create --yes --no-deps --prefix "$work/env" \
    --override-channels --channel conda-forge $packages >"$work/log" 2>&1; then
    cat "$work/log" >&2
    exit 1
fi

mkdir -p "$work/headers/include/dlpack"
cp "$work"/env/targets/*/include/cuda.h "$work"/env/targets/*/include/cufile.h \
    "$work/env/include/nccl.h" "$work/headers/include"
cp "$work/env/include/dlpack/dlpack.h" "$work/headers/include/dlpack"
echo "$packages" >"$work/headers/packages"
rm -rf "$headers"
mv "$work/headers" "$headers"
