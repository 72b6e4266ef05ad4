// The object barrier in C1: the interpreter's test of a byte, and its stub out of line.

#ifndef SHARE_GC_MMTK_MMTKOBJECTBARRIERC1_HPP
#define SHARE_GC_MMTK_MMTKOBJECTBARRIERC1_HPP

#include "gc/shared/c1/modRefBarrierSetC1.hpp"

class MMTkObjectBarrierC1 : public ModRefBarrierSetC1 {
  void post_barrier(LIRAccess& access, LIR_Opr addr, LIR_Opr new_val) override;
};

#endif  // SHARE_GC_MMTK_MMTKOBJECTBARRIERC1_HPP
