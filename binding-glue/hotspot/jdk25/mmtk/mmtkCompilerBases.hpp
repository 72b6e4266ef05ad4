// Turns the calls of JDK 25's compilers into the form that every release shares.

#ifndef SHARE_GC_MMTK_MMTKCOMPILERBASES_HPP
#define SHARE_GC_MMTK_MMTKCOMPILERBASES_HPP

#include "asm/macroAssembler.hpp"
#include "gc/shared/c2/modRefBarrierSetC2.hpp"
#include "gc/shared/modRefBarrierSetAssembler.hpp"

class MMTkStoreAssembler : public ModRefBarrierSetAssembler {
  virtual void after_store(MacroAssembler* masm, DecoratorSet decorators, Address dst, Register val,
                           Register tmp1, Register tmp2) = 0;

  void oop_store_at(MacroAssembler* masm, DecoratorSet decorators, BasicType type, Address dst,
                    Register val, Register tmp1, Register tmp2, Register tmp3) override {
    BarrierSetAssembler::store_at(masm, decorators, type, dst, val, noreg, noreg, noreg);
    after_store(masm, decorators, dst, val, tmp1, tmp2);
  }
};

class MMTkAllocationAssembler : public BarrierSetAssembler {
  virtual void allocate(MacroAssembler* masm, Register obj, Register size, int constant_size,
                        Register tmp, Label& slow_case) = 0;

  // `size` may be `t2`.
  void tlab_allocate(MacroAssembler* masm, Register obj, Register size, int constant_size,
                     Register t1, Register t2, Label& slow_case) override {
    allocate(masm, obj, size, constant_size, t1, slow_case);
  }
};

class MMTkStoreC2 : public ModRefBarrierSetC2 {
  virtual void after_store(GraphKit* kit, Node* obj, Node* val) const = 0;

  void post_barrier(GraphKit* kit, Node* obj, Node* adr, Node* val,
                    bool use_precise) const override {
    after_store(kit, obj, val);
  }
};

#endif  // SHARE_GC_MMTK_MMTKCOMPILERBASES_HPP
