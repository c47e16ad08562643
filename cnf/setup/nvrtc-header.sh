#!/bin/sh
# Installs nvrtc.h from conda-forge, without its library, in <cache>/nvrtc-header for the header comparison.
set -eu

package=cuda-nvrtc-dev=13.2.51
prefix=${HOTBAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hotbay}/nvrtc-header
[ "$(cat "$prefix/packages" 2>/dev/null)" != "$package" ] || exit 0

rm -rf "$prefix"
micromamba create --quiet --yes --no-deps --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2
mkdir -p "$prefix/include"
cp "$prefix"/targets/*/include/nvrtc.h "$prefix/include"
echo "$package" >"$prefix/packages"
