// The object barrier in x86-64 code, for the interpreter and the array-copy stubs.
//
// A store tests the byte that holds the object's log bit, which is zero for a young object. Only
// otherwise does it call a stub, which tests the bit itself.

#ifndef SHARE_GC_MMTK_MMTKOBJECTBARRIERASSEMBLER_HPP
#define SHARE_GC_MMTK_MMTKOBJECTBARRIERASSEMBLER_HPP

#include "gc/mmtk/mmtkCompilerBases.hpp"

class MMTkObjectBarrierAssembler : public MMTkStoreAssembler {
  static address _stub;

  void after_store(MacroAssembler* masm, DecoratorSet decorators, Address dst, Register val,
                   Register tmp1, Register tmp2) override;
  void gen_write_ref_array_post_barrier(MacroAssembler* masm, DecoratorSet decorators,
                                        Register addr, Register count, Register tmp) override;

 public:
  // Takes the object in rscratch1, and keeps every register.
  static address stub() { return _stub; }

  void barrier_stubs_init() override;
};

#endif  // SHARE_GC_MMTK_MMTKOBJECTBARRIERASSEMBLER_HPP
