#!/bin/sh
# Builds the vendor emulators into target/lib with the system's C compiler, unless they are up to date.
# Beside them, <vendor>.properties holds the settings that point Hotbay at one vendor's stack.
#
#   build.sh                             every vendor; CUDA only where its headers can be installed
#   build.sh without LIBRARY SYMBOL...   also a copy of LIBRARY that lacks the symbols, and prints its path
set -eu

here=$(cd "$(dirname "$0")" && pwd -P)
sources=$here/src/main/c
objects=$here/target/objects
lib=$here/target/lib
headers=${HOTBAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hotbay}/headers
cc=${CC:-cc}

# Each row: vendor, library, source, shared code, bundle. A compiler needs no setting, as it lies beside its driver.
libraries='cuda libcuda.so.1 cuda - driver.cuda
cuda libnvrtc.so.13 rtc - -
cuda libnccl.so.2 nccl collective collective.nccl
cuda libcufile.so.0 cufile storage storage.cufile
rocm libamdhip64.so hip - driver.rocm
rocm libhiprtc.so rtc - -
rocm librccl.so.1 nccl collective collective.rccl
rocm libhipfile.so.0 hipfile storage storage.hipfile
ascend libascendcl.so acl - driver.ascend
ascend libhccl.so hccl collective collective.hccl'

compile() {
    "$cc" -std=gnu11 -D_GNU_SOURCE -ffile-prefix-map="$sources"=. -O1 -fPIC -fno-strict-aliasing -pthread -Wall \
        -I"$sources/include" -I"$sources/include/shims" -isystem "$headers/include" "$@"
}

# One source file from a whole folder compiles several times faster than its parts do.
compile_folder() {
    (cd "$sources/$1" && for file in *.c; do [ "$file" = traits.c ] || echo "#include \"$1/$file\""; done) |
        compile -I"$sources" -c -x c -o "$objects/$1.o" -
}

# A loaded library must never be overwritten, so each is linked aside and moved into place.
link() {
    output=$1
    shift
    "$cc" -shared -pthread -Wl,-Bsymbolic-functions,-z,defs,-z,nodelete -o "$output.$$" "$@"
    mv "$output.$$" "$output"
}

# It gets no soname, so that a search for the real library by name never finds an emulator that is already loaded.
link_library() {
    output=$1 owner=$2 source=$3 shared=$4
    shift 4
    [ "$shared" = - ] || set -- "$@" "$objects/$shared.o" -lm
    # shellcheck disable=SC2016
    link "$output" "$objects/$owner-$source.o" "$@" "$lib/libemu-$owner.so" -Wl,-rpath,'$ORIGIN'
}

build() {
    cp -R "$sources/compiler" "$lib/"
    for folder in core collective storage; do compile_folder "$folder"; done
    for vendor in $vendors; do
        compile -DVENDOR_"$vendor" -c -o "$objects/$vendor-traits.o" "$sources/core/traits.c"
        # The version keeps one vendor's libraries from ever binding to another's core.
        echo "EMU_$vendor { global: emu_*; local: *; };" >"$objects/$vendor.map"
        link "$lib/libemu-$vendor.so" "$objects/core.o" "$objects/$vendor-traits.o" \
            -Wl,-soname,"libemu-$vendor.so" -Wl,--version-script,"$objects/$vendor.map"
        echo "$libraries" | grep "^$vendor " | while read -r _ name source shared bundle; do
            compile -DVENDOR_"$vendor" -c -o "$objects/$vendor-$source.o" "$sources/vendors/$source.c"
            link_library "$lib/$name" "$vendor" "$source" "$shared"
            [ "$bundle" = - ] || echo "$bundle.library=$lib/$name"
            [ "$source" != cufile ] || echo "$bundle.check_kernel_modules=false"
        done >"$lib/$vendor.properties"
    done
}

"$here/../../cnf/setup/headers.sh"
vendors="rocm ascend"
[ ! -f "$headers/packages" ] || vendors="cuda $vendors"
stamp="$here $vendors $(find "$sources" "$here/build.sh" "$here/../../cnf/setup/headers.sh" -type f -exec cksum {} + |
    cut -d' ' -f1 | sort | cksum)"

mkdir -p "$objects" "$lib"
exec 9>"$objects/lock"
flock 9
if [ "$(cat "$lib/stamp" 2>/dev/null)" != "$stamp" ]; then
    command -v "$cc" >/dev/null || {
        echo "hotbay: the emulators need a C compiler, and '$cc' is not on the path." >&2
        exit 1
    }
    rm -f "$lib"/stamp "$lib"/without-*
    build
    echo "$stamp" >"$lib/stamp"
fi

if [ "${1:-}" = without ]; then
    wanted=$2
    shift 2
    variant=$lib/without-$(echo "$@" | cksum | cut -d' ' -f1)-$wanted
    echo "{ local: $(printf '%s; ' "$@")};" >"$objects/without.map"
    echo "$libraries" | while read -r vendor name source shared _; do
        [ "$name" != "$wanted" ] || [ -f "$variant" ] ||
            link_library "$variant" "$vendor" "$source" "$shared" -Wl,--version-script,"$objects/without.map"
    done
    ls "$variant"
fi
