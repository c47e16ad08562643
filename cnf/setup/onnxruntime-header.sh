#!/bin/sh
# Installs ONNX Runtime's C header from conda-forge, without its library, in <cache>/onnxruntime-header for the header
# comparison. It is the oldest release whose API the engine asks for.
set -eu

package=onnxruntime-cpp=1.24.2=*cpu
prefix=${HOTBAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hotbay}/onnxruntime-header
[ "$(cat "$prefix/packages" 2>/dev/null)" != "$package" ] || exit 0

rm -rf "$prefix"
micromamba create --quiet --yes --no-deps --prefix "$prefix/package" --override-channels --channel conda-forge "$package" >&2
mkdir "$prefix/include"
cp "$prefix"/package/include/onnxruntime/core/session/*_c_api.h "$prefix/include"
rm -rf "$prefix/package"
echo "$package" >"$prefix/packages"
