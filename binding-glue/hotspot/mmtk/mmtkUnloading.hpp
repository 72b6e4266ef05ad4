// Unloads the classes and the compiled code that a trace of the whole heap has not reached.

#ifndef SHARE_GC_MMTK_MMTKUNLOADING_HPP
#define SHARE_GC_MMTK_MMTKUNLOADING_HPP

#include "gc/mmtk/mmtkCodeCache.hpp"
#include "gc/mmtk/mmtkLibrary.hpp"
#include "memory/allocation.hpp"

// Spans one collection, on the VM thread.
class MMTkUnloading : public StackObj {
  static uint _gc_id;
  static uint _last_collection;
  static MMTkUnloads _if_full;
  static MMTkUnloads _of_trace;

 public:
  // `asked` says that a full collection was asked for, and not just room for an object.
  explicit MMTkUnloading(bool asked);
  ~MMTkUnloading();

  // Whether this collection does, should it be full or a remark.
  bool may_unload_classes() const { return _if_full == MMTkUnloads::ClassesAndCode; }

  // On a worker, before any root of a full collection is scanned.
  static void begin_full_trace();
  // On a worker: before any root of a cycle's first collection is scanned, and before the weak
  // processing of its remark.
  static void begin_concurrent_marking();
  static void begin_remark() { _of_trace = _if_full; }

  // A heap walk is no trace, though one may come while a cycle is marking.
  static MMTkUnloads of_trace();

  // The steps, on MMTk's workers. The first returns the number of shares for the second, which run
  // in parallel. Compiled code still reads the dead objects that it depended on.
  static size_t unload_classes(MMTkForwarder forwarder);
  static void clean(size_t share);
  static void end();
};

#endif  // SHARE_GC_MMTK_MMTKUNLOADING_HPP
