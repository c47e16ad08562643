#!/bin/sh
# The emulated NVRTC and hipRTC: compiles FOLDER/source into the host's shared object FOLDER/module.
#
#   compile.sh FOLDER [-DMACRO...]
set -eu

here=$(dirname "$0")
cd "$1"
shift
cxx="${CXX:-c++} -std=c++17 -x c++"

$cxx -E -include "$here/prelude.hpp" "$@" source >expanded
space='[[:space:]]+'
sed -E -e "s/extern${space}__shared__${space}([^;[]+)${space}(\w+)\[\]/\1 *\2 = (\1 *)emu_self->shared/g" \
    -e 's/\b__shared__\b/thread_local/g' -e 's/\b__global__\b//g' expanded >host
tr '\n' ' ' <expanded | grep -oE "__global__${space}void${space}\w+" |
    sed -E 's/.*[[:space:]](\w+)$/extern "C" const emu_kernel emu_kernel_\1 = emu_describe<\1>(\1);/' >>host
$cxx -O1 -fPIC -shared -nostdlib -fno-exceptions -ffp-contract=off -o module host
