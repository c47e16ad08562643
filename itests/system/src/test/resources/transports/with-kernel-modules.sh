#!/bin/sh
# Runs a command with an empty /proc/modules, which cuFile needs and a kernel without modules lacks.
# Start it in a new mount namespace and an empty folder.
set -eu
mkdir proc
mount --bind /proc proc
mount -t tmpfs tmpfs /proc
ln -s "$PWD"/proc/* /proc
: >/proc/modules
exec "$@"
