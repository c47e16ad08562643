#!/bin/sh
# Makes the Python environment of cnf/environment.yml in Hotbay's cache. Does nothing when it is up to date.
set -eu

spec="$(cd "$(dirname "$0")/.." && pwd)/environment.yml"
prefix="${HOTBAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hotbay}/python"
stamp="$prefix/environment.yml"

cmp -s "$spec" "$stamp" && exit 0

mkdir -p "$(dirname "$prefix")"
exec 9>"$prefix.lock"
flock 9
cmp -s "$spec" "$stamp" && exit 0

if command -v micromamba >/dev/null; then
    create="micromamba create --yes --quiet"
elif command -v conda >/dev/null; then
    create="conda env create --quiet"
else
    echo "hotbay: the tests against NumPy and PyTorch need micromamba or conda on the path." >&2
    [ "${CI:-}" != true ]
    exit
fi

echo "hotbay: installing Python, NumPy and PyTorch in $prefix" >&2
rm -rf "$prefix"
if $create --prefix "$prefix" --file "$spec" >&2; then
    cp "$spec" "$stamp"
else
    echo "hotbay: the Python environment could not be made; the tests that need it will skip." >&2
    [ "${CI:-}" != true ]
fi
