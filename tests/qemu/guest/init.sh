#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: runs the commands that the host appended to the image, and halts.
/bin/busybox --install -s /bin
mkdir -p /dev /proc /sys /tmp
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sysfs /sys

java="/jdk/bin/java -XX:+UseThirdPartyHeap -XX:TieredStopAtLevel=1 -XX:-UsePerfData
  -Djava.library.path=/guest -cp /guest"
# A probe allocates until there is a collection, and one node must be able to hold all of that. So
# the young generation is bounded, or the whole heap for BIBOP, which has no generations.
probe="$java -Xms600m -Xmx600m -Xmn160m Placement"
bibop_probe="env MMTK_PLAN=BIBOP $java -Xms160m -Xmx160m Placement"
export java probe bibop_probe NUMAGC_CACHE=/cache
sh -x /commands
poweroff -f
