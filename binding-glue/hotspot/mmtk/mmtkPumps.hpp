// Allocation in generated code under BIBOP, in place of the TLAB's.
//
// The object's size picks one of the thread's pumps. Below the last cell of its run, the pump is
// bumped. The last cell holds the pump's next state. A pump whose cursor is null is empty.
// The object's own size is added to the thread's count of allocated bytes, as the slow path does.

#ifndef SHARE_GC_MMTK_MMTKPUMPS_HPP
#define SHARE_GC_MMTK_MMTKPUMPS_HPP

#include "gc/mmtk/mmtkCompilerBases.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/shared/c2/barrierSetC2.hpp"

class MMTkPumps : AllStatic {
 public:
  static const int cursor_offset = offsetof(MMTkPump, cursor);
  static const int last_offset = offsetof(MMTkPump, last);

  // In a thread.
  static int allocated_bytes_offset();

  // On the slow path, for an object of `bytes`: tells JVMTI's sampler what was allocated inline.
  static void count_for_sampling(JavaThread* thread, size_t bytes);

  static const MMTkPumpPlace* places() { return MMTkHeap::heap()->traits().pump_places; }

  // This many words, or more, get a pump that is always empty.
  static int large_words() { return MMTkHeap::heap()->traits().pump_place_count - 1; }

  static MMTkPumpPlace place_of(size_t bytes) {
    return places()[MIN2<size_t>(bytes / HeapWordSize, large_words())];
  }
};

// For the interpreter and C1.
class MMTkPumpAssembler : public MMTkAllocationAssembler {
  void allocate(MacroAssembler* masm, Register obj, Register size, int constant_size, Register next,
                Label& slow_case) override;
};

class MMTkPumpC2 : public BarrierSetC2 {
 public:
  Node* obj_allocate(PhaseMacroExpand* macro, Node* mem, Node* ctrl, Node* size, Node*& i_o,
                     Node*& slow_ctrl, Node*& fast_ctrl, Node*& fast_mem,
                     intx prefetch_lines) const override;
};

#endif  // SHARE_GC_MMTK_MMTKPUMPS_HPP
