// The requests for a collection that Java threads send to the VM thread.

#ifndef SHARE_GC_MMTK_MMTKVMOPERATIONS_HPP
#define SHARE_GC_MMTK_MMTKVMOPERATIONS_HPP

#include "gc/mmtk/mmtkLibrary.hpp"
#include "gc/shared/gcVMOperations.hpp"

class VM_MMTkCollect : public VM_GC_Operation {
  bool skip_operation() const override;

 public:
  VM_MMTkCollect(uint collections, uint full_collections, GCCause::Cause cause, bool full)
      : VM_GC_Operation(collections, cause, full_collections, full) {}

  VMOp_Type type() const override { return VMOp_MMTkCollect; }
  void doit() override;
};

// Collects ever harder until the allocation succeeds. The allocation is part of the operation, so
// that no other thread can take the room first, and a null result means that the heap is full.
class VM_MMTkCollectForAllocation : public VM_CollectForAllocation {
  MMTkMutator* const _mutator;
  bool _has_collected;
  bool _overhead_limit_exceeded;

  bool retry(bool after_full);

 public:
  VM_MMTkCollectForAllocation(MMTkMutator* mutator, size_t words, uint collections)
      : VM_CollectForAllocation(words, collections, GCCause::_allocation_failure),
        _mutator(mutator),
        _has_collected(false),
        _overhead_limit_exceeded(false) {}

  VMOp_Type type() const override { return VMOp_MMTkCollect; }
  void doit() override;
  // If not, another thread's collection came first or the GC locker was held.
  bool has_collected() const { return _has_collected; }
  bool overhead_limit_exceeded() const { return _overhead_limit_exceeded; }
};

#endif  // SHARE_GC_MMTK_MMTKVMOPERATIONS_HPP
