#!/bin/sh
# Stands in for rsh: runs a command line on the second host of two-hosts.sh, which has its own name and shared memory.
set -eu
[ "$1" = 10.9.0.2 ]
shift
exec ip netns exec second unshare --uts --ipc sh -c "hostname second && mount -t tmpfs tmpfs /dev/shm && $*"
