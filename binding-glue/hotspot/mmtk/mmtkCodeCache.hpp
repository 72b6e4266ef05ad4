// Compiled code, and the frames that keep it alive. The folder of each release implements this.

#ifndef SHARE_GC_MMTK_MMTKCODECACHE_HPP
#define SHARE_GC_MMTK_MMTKCODECACHE_HPP

#include "memory/allStatic.hpp"
#include "memory/iterator.hpp"

// What a trace is followed by.
enum class MMTkUnloads {
  Nothing,
  // All code is a root. That which no frame runs may go, if it is outdated or long unused.
  UnusedCode,
  // Code is a root only where a frame runs it.
  ClassesAndCode,
  // The same, but not before the remark of the cycle that is marking. Code that may refer to a
  // young object is a root of each young collection, so a frame need not report it, and must not
  // twice.
  AtRemark,
};

class MMTkCodeCache : AllStatic {
 public:
  static void all_do(NMethodClosure* closure);
  // The methods that may refer to a young object.
  static void young_do(NMethodClosure* closure);
  static void prune_young();

  // These report the slots of frames, and keep the code of the frames alive. A stack chunk holds
  // the frames of a virtual thread that is not running. Its own fields are not reported.
  static void scan_thread(Thread* thread, OopClosure* slots, MMTkUnloads unloads);
  static void scan_stack_chunk(oopDesc* chunk, OopClosure* slots, MMTkUnloads unloads);

  // On a worker, before a trace that unloads something. It may follow one that was abandoned.
  static void begin_marking();

  // On workers, after a trace that unloads classes. The first says whether any class has gone, and
  // shares of the second run in parallel.
  static bool unload_classes(BoolObjectClosure* is_reached);
  static void unlink(uint share);
  static void end_unlinking();

  // On the VM thread, once the collection is over and the unloaded classes are purged.
  static void end_marking(MMTkUnloads unloads);
};

#endif  // SHARE_GC_MMTK_MMTKCODECACHE_HPP
