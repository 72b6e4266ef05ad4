#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkCompactHeaders.hpp"
#include "gc/shared/gc_globals.hpp"
#include "logging/log.hpp"
#include "oops/compressedKlass.hpp"
#include "oops/markWord.hpp"
#include "runtime/globals_extension.hpp"
#include "runtime/java.hpp"

static const int forwarding_bits = 2;
static const int klass_bits = markWord::klass_bits - forwarding_bits;
static const int greatest_shift = 10;

// What `object.rs` takes for granted.
STATIC_ASSERT(markWord::klass_shift == 42 && klass_bits == 20);

static bool applies() { return UseThirdPartyHeap && UseCompactObjectHeaders; }

size_t MMTkCompactHeaders::fit_class_space(size_t archive_bytes, size_t alignment) {
  const size_t reach = nth_bit(klass_bits + greatest_shift);
  if (applies() && archive_bytes + CompressedClassSpaceSize > reach) {
    if (archive_bytes + alignment > reach) {
      vm_exit_during_initialization(
          "With compact object headers, an MMTk heap needs a class-data archive of under 1 GB");
    }
    const size_t room = align_down(reach - archive_bytes, alignment);
    if (FLAG_IS_CMDLINE(CompressedClassSpaceSize) && CompressedClassSpaceSize > reach) {
      log_warning(gc)(
          "With compact object headers, an MMTk heap lowers "
          "-XX:CompressedClassSpaceSize to %zu MB",
          room / M);
    }
    FLAG_SET_ERGO(CompressedClassSpaceSize, room);
  }
  return CompressedClassSpaceSize;
}

int MMTkCompactHeaders::widen_shift(int shift) {
  return applies() ? MIN2(shift + forwarding_bits, CompressedKlassPointers::max_shift()) : shift;
}

void MMTkCompactHeaders::check_class_range() {
  const size_t bytes = CompressedKlassPointers::klass_range_end() - CompressedKlassPointers::base();
  guarantee(bytes <= (size_t(1) << (klass_bits + CompressedKlassPointers::shift())),
            "classes would overlap MMTk's forwarding bits");
}
