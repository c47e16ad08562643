#!/bin/sh
# Runs a command on the first of two hosts, which have one link between them, named wire.
# Start it in new network, mount and UTS namespaces, with which everything made here vanishes.
set -eu
hostname first
mount -t tmpfs tmpfs /run
ip netns add second
ip link add wire type veth peer name wire netns second
ip address add 10.9.0.1/24 dev wire
ip -n second address add 10.9.0.2/24 dev wire
for link in lo wire; do
    ip link set $link up
    ip -n second link set $link up
done
# MPI reads the network devices from /sys, which shows those of the namespace that mounted it.
mount -t sysfs sysfs /sys
# Names resolve here, so nothing asks a name server.
printf '127.0.0.1 localhost\n10.9.0.1 first\n10.9.0.2 second\n' >/run/hosts
mount --bind /run/hosts /etc/hosts

exec "$@"
