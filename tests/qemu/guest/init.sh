#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: runs the commands that the host appended to the image, and halts.
/bin/busybox --install -s /bin
mkdir -p /proc /sys /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys

probe="/jdk/bin/java -XX:+UseThirdPartyHeap -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xms600m -Xmx600m
  -Djava.library.path=/guest -cp /guest Placement"
export probe
sh -x /commands
poweroff -f
