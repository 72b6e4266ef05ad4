// What differs between JDK releases, apart from compiled code (`mmtkCodeCache.hpp`) and the
// compilers' interfaces (`mmtkCompilerBases.hpp`). The folder of each release implements this, and
// has the types and macros in `mmtkReleaseTypes.hpp`. No other file knows its release.

#ifndef SHARE_GC_MMTK_MMTKRELEASE_HPP
#define SHARE_GC_MMTK_MMTKRELEASE_HPP

#include "gc/mmtk/mmtkLibrary.hpp"
#include "gc/mmtk/mmtkReleaseTypes.hpp"
#include "gc/shared/gcCause.hpp"
#include "memory/memRegion.hpp"

class AgeTable;
class CardTable;
class CollectedHeap;
class ThreadLocalAllocStats;

class MMTkRelease : AllStatic {
 public:
  // At start-up, in this order.
  static void fit_flags(const MMTkSettings& settings);
  static CollectedHeap* create_heap(const MMTkSettings& settings, size_t compressed_reservation);
  static ReservedHeapSpace reserve_heap(size_t bytes, size_t alignment);
  static CardTable* create_card_table(MemRegion heap, void* base);
  static void describe_objects(MMTkObjectLayout& layout);

  // Under MMTk's own plans a JNI critical section holds the GC locker. In some releases a
  // collection that finds it held is put off, and the last thread to leave asks for it again.
  //
  // On the VM thread: whether this collection is put off.
  static bool puts_off_collection();
  // On a Java thread: waits for a collection that was put off, and says whether there was one.
  static bool await_put_off_collection();
  static bool is_repeated_request(GCCause::Cause cause);
  // Whether the request has become needless.
  static bool is_stale_request(GCCause::Cause cause);

  // Whether it is the code cache that asks for a collection, to have unused code freed.
  static bool is_for_code_cache(GCCause::Cause cause);

  // For checks and crash reports. It bears any address.
  static bool is_object(void* address);

  // Has JVMTI's allocation sampler count so many bytes that it did not see.
  static void advance_sampler(Thread* thread, size_t bytes);
  static void print_age_table(AgeTable& table, uint tenuring_threshold);
  static void retire_tlab(Thread* thread, ThreadLocalAllocStats* stats);
  static void log_heap_before_gc();
  static void log_heap_after_gc();
};

#endif  // SHARE_GC_MMTK_MMTKRELEASE_HPP
