#!/bin/sh
# Installs PoCL, the OpenCL loader and the OpenCL headers from conda-forge, in <cache>/opencl.
set -eu

# The metapackage "pocl" would bring the back ends for GPUs too.
packages="pocl-cpu=7.1 ocl-icd opencl-headers"
prefix=${HOTBAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hotbay}/opencl

installed() { [ "$(cat "$prefix/packages" 2>/dev/null)" = "$packages" ]; }
installed && exit 0

if ! command -v micromamba >/dev/null; then
    echo "hotbay: micromamba is not on the path, so PoCL is not installed, and the OpenCL tests will skip." >&2
    [ "${CI:-}" != true ]
    exit
fi

mkdir -p "${prefix%/*}"
exec 9>"$prefix.lock"
flock 9
installed && exit 0

echo "hotbay: installing PoCL in $prefix" >&2
rm -rf "$prefix"
# shellcheck disable=SC2086
micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge $packages >&2
echo "$packages" >"$prefix/packages"
