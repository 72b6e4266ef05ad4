#!/bin/sh
# Stands in for a JDK's java. It notes each run in JAVA_HOME/calls, and then reads JAVA_HOME/behaviour,
# a script that sees $collector, $heap, $threads, $scratch and $call, and may exit or set $checksum and $pause.
# shellcheck disable=SC2034 # The behaviour reads $heap, $threads and $scratch.
home=${0%/bin/java}
for argument; do
    case $argument in
    -XX:+UseThirdPartyHeap) collector=$MMTK_PLAN ;;
    -XX:+Use*GC) collector=${argument#-XX:+Use} collector=${collector%GC} ;;
    -Xmx*g) heap=${argument#-Xmx} heap=$((${heap%g} * 1024)) ;;
    -Xmx*) heap=${argument#-Xmx} heap=${heap%m} ;;
    -XX:ParallelGCThreads=*) threads=${argument#*=} ;;
    -Djava.io.tmpdir=*) scratch=${argument#*=} ;;
    -XX:?UseTransparentHugePages) [ "$argument" = -XX:+UseTransparentHugePages ] && huge=true || huge=false ;;
    -XX:-UseCompressedOops) compressed=false ;;
    -XX:+PrintFlagsFinal) lists_flags=true ;;
    -Xlog:gc*:file=*) log=${argument#*=} log=${log%::*} log=${log#\"} log=${log%\"} ;;
    esac
done

case $MMTK_PLAN in
'') ;;
NAPS | naps) echo '{"plan":"NAPS"}' >"$MMTK_STATS_FILE" ;;
*) echo "unknown plan $MMTK_PLAN; the plans are NAPS" >&2 && exit 1 ;;
esac
if [ "$lists_flags" ]; then
    [ "$MMTK_PLAN" ] && wide_from=16384 || wide_from=32768
    [ "$heap" -lt "$wide_from" ] || compressed=false
    echo "bool UseCompressedOops = ${compressed:-true} {product}"
    echo "bool UseLargePages = $huge {product}"
    echo "bool UseTransparentHugePages = $huge {product}"
fi
if [ "$argument" = -version ]; then
    echo "openjdk version \"${STAND_IN_VERSION:-17}-stand-in\"" >&2
    exit
fi

echo "$collector $* $(env | grep -E '^MMTK_|JAVA.*OPTIONS' | sort | tr '\n' ' ')" >>"$home/calls"
call=$(wc -l <"$home/calls")
checksum=abc
pause=2
# shellcheck source=/dev/null
. "$home/behaviour"
echo "[0.1s][info][gc] GC(0) Pause Young (Allocation Failure) 9M->1M(64M) $pause.000ms" >"$log"
echo "numagc-result {\"time_ms\":1.0,\"gc_ms\":$pause,\"gc_count\":1,\"checksum\":\"$checksum\"}"
