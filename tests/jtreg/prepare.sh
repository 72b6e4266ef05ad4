#!/usr/bin/env bash
# Usage: prepare.sh SOURCE JDK WORK
# Fills WORK with what ci/jtreg needs from the OpenJDK in SOURCE, unless it is up to date:
#   test/     hard links to OpenJDK's tests, with our drivers and the insertions below
#   native/   the tests' native libraries
#   library/  vmTestbase's shared classes, which jtreg would compile again for every test
set -euo pipefail
own=$(realpath "$(dirname "$0")")
source=$1 jdk=$2
cd "$3"

digest=$(cat "$own/prepare.sh" "$own"/drivers/*.java | sha1sum)
[[ -e digest && $(<digest) == "$digest" ]] && exit
echo "Preparing the tests" >&2
rm -rf digest test native library classes
mkdir native library
cp -al "$source/test" test
hotspot=test/hotspot/jtreg
cp -r "$own/drivers" "$hotspot/gc/stress/numagc"

# Puts the line $3 after the one line of file $1 that has $2 in it. sed writes a new file, so the
# source keeps its own.
insert() {
  local lines
  mapfile -t lines < <(grep -nF "$2" "$1" | cut -d: -f1)
  if ((${#lines[@]} != 1)); then
    echo "'$2' occurs ${#lines[@]} times in $1, not once" >&2
    exit 1
  fi
  sed -i "${lines[0]}a $3" "$1"
}

# jtreg does not take -XX:+UseThirdPartyHeap for the choice of a collector. Tell it that one was
# chosen and is none that a test can name. Parallel, as the reference, then runs the same tests.
insert test/jtreg-ext/requires/VMProps.java 'vmGC(map);' \
  'map.put("vm.gc", () -> "Unnamed"); for (GC each : GC.values()) map.put("vm.gc." + each, () -> "false");'

# Tests ask which collector runs. The number is that of CollectedHeap::ThirdParty.
insert test/lib/jdk/test/whitebox/gc/GC.java 'public enum GC ' 'ThirdParty(7),'

# A test that goes on to start JVMs under named collectors must take our flag away too.
insert test/jdk/java/lang/management/MemoryMXBean/RunUtil.java 'if (clearGcOpts)' \
  'opts.remove("-XX:+UseThirdPartyHeap");'

# --stress-time. The limit is read early, because a test may start its clock in a full heap.
stresser=$hotspot/vmTestbase/nsk/share/test/Stresser.java
insert "$stresser" 'public class Stresser ' \
  'private static final long LIMIT = Long.getLong("numagc.stress.millis", 0) * 1_000_000;'
insert "$stresser" 'stressTime = options.getTime()' \
  'if (LIMIT > 0 && (stressTime == 0 || stressTime > LIMIT)) stressTime = LIMIT;'

share=$hotspot/vmTestbase/nsk/share
find "$share/gc" "$share/runner" "$share/test" -name '*.java' -print0 |
  xargs -0 "$jdk/bin/javac" -J-XX:TieredStopAtLevel=1 -nowarn -g -encoding UTF-8 -d library \
    -sourcepath "$hotspot/vmTestbase:test/lib" 2>library.log || { cat library.log >&2 && exit 1; }

# The last three have libraries only in some releases.
native=("$hotspot/gc" "$hotspot/vmTestbase/gc" "$share/gc" test/jdk/java/lang/{management,Thread})
for folder in "$hotspot/runtime/vthread" test/jdk/jdk/internal/vm test/lib/jdk/test/lib/thread; do
  [[ ! -d $folder ]] || native+=("$folder")
done
for compiler in gcc:c g++:cpp; do
  find "${native[@]}" \( -name g1 -o -name shenandoah \) -prune \
    -o -name "lib*.${compiler#*:}" -printf '%p\0-o\0native/%f\0' |
    sed -zE 's/^(native\/.*)\.c(pp)?$/\1.so/' |
    xargs -0 -n3 -P"$(nproc)" "${compiler%:*}" -shared -fPIC -w -I"$jdk/include" -I"$jdk/include/linux" \
      -I"$share/native" -I"$share/jni" -Itest/lib/native -Itest/lib/jdk/test/lib/jvmti
done
echo "$digest" >digest
