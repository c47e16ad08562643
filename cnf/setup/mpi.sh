#!/bin/sh
# Installs Debian's Open MPI and MPICH, and the ip command, for the tests of collectives over MPI.
set -eu

missing=
need() { command -v "$1" >/dev/null || missing="$missing $2"; }
need mpirun.openmpi openmpi-bin
need mpirun.mpich mpich
need ip iproute2
ls /usr/lib/*/openmpi/include/mpi.h >/dev/null 2>&1 || missing="$missing libopenmpi-dev"
ls /usr/include/*/mpich/mpi.h >/dev/null 2>&1 || missing="$missing libmpich-dev"
[ -z "$missing" ] && exit 0

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "hotbay: the MPI tests need more packages: sudo apt-get install$missing" >&2
    [ "${CI:-}" != true ]
    exit
fi

echo "hotbay: installing$missing" >&2
log=$(mktemp)
trap 'rm -f "$log"' EXIT
export DEBIAN_FRONTEND=noninteractive
apt() { apt-get -o DPkg::Lock::Timeout=300 "$@" >>"$log" 2>&1; }
# shellcheck disable=SC2086
apt update && apt install --yes --no-install-recommends $missing && exit 0
cat "$log" >&2
exit 1
