#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: runs the commands that the host appended to the image, and halts.
/bin/busybox --install -s /bin
mkdir -p /proc /sys /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys

java="/jdk/bin/java -XX:+UseThirdPartyHeap -XX:TieredStopAtLevel=1 -XX:-UsePerfData
  -Djava.library.path=/guest -cp /guest"
probe="$java -Xms600m -Xmx600m Placement"
export java probe
sh -x /commands
poweroff -f
