// HotSpot's roots, reported to MMTk as slots. No slot is reported twice in one scan, because a
// compacting plan would forward it twice.

#ifndef SHARE_GC_MMTK_MMTKROOTS_HPP
#define SHARE_GC_MMTK_MMTKROOTS_HPP

#include "gc/mmtk/mmtkLibrary.hpp"

class MMTkRoots : AllStatic {
 public:
  static void initialize();

  // On the VM thread.
  static void before_collection();
  static void after_collection();

  // On a worker, before the roots of the first collection that a cycle marks from.
  static void begin_marking();
  // On a worker, once the roots of a young collection are final and before anything is unloaded.
  static void begin_remark();
  // On a worker, before a cycle's first mixed collection: has young collections scan the loaders
  // and the code that refer to what it may evacuate.
  static void list_movable();

  // On the VM thread, for a heap walk: all but the threads' own, weak ones too.
  static void scan_all(MMTkSlotSink sink);

  // On MMTk's workers, in parallel. The first two also serve a heap walk.
  static void scan_thread(Thread* thread, MMTkSlotSink sink);
  static void scan_stack_chunk(oopDesc* chunk, bool traces, MMTkSlotSink sink);
  static size_t list(MMTkRootGroup group, MMTkRootScope scope);
  static void scan(MMTkRootGroup group, MMTkRootScope scope, size_t share, MMTkSlotSink sink);
  static size_t code_shares();
  static bool mend_code();
  static void scan_loader(ClassLoaderData* loader, MMTkSlotSink sink);
  static void before_second_scan();
  static size_t weak_handle_shares();
  static void update_weak_handles(size_t share, MMTkForwarder forwarder);
};

#endif  // SHARE_GC_MMTK_MMTKROOTS_HPP
