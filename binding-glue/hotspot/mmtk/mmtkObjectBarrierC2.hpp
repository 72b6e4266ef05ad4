// The object barrier in C2. As with cards, it is left out for null and for a new object.

#ifndef SHARE_GC_MMTK_MMTKOBJECTBARRIERC2_HPP
#define SHARE_GC_MMTK_MMTKOBJECTBARRIERC2_HPP

#include "gc/mmtk/mmtkCompilerBases.hpp"

class MMTkObjectBarrierC2 : public MMTkStoreC2 {
  void after_store(GraphKit* kit, Node* obj, Node* val) const override;

 public:
  void eliminate_gc_barrier(PhaseMacroExpand* macro, Node* cast) const override;

  bool array_copy_requires_gc_barriers(bool tightly_coupled_alloc, BasicType type, bool is_clone,
                                       bool is_clone_instance,
                                       ArrayCopyPhase phase) const override {
    return !tightly_coupled_alloc && is_reference_type(type);
  }
};

#endif  // SHARE_GC_MMTK_MMTKOBJECTBARRIERC2_HPP
