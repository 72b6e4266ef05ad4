#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkObjectBarrierC1.hpp"
#include "c1/c1_CodeStubs.hpp"
#include "c1/c1_LIRAssembler.hpp"
#include "c1/c1_LIRGenerator.hpp"
#include "c1/c1_MacroAssembler.hpp"
#include "gc/mmtk/mmtkLogBits.hpp"
#include "gc/mmtk/mmtkObjectBarrierAssembler.hpp"

class MMTkObjectWrittenStub : public CodeStub {
  LIR_Opr _holder;

 public:
  explicit MMTkObjectWrittenStub(LIR_Opr holder) : _holder(holder) {}

  void visit(LIR_OpVisitState* visitor) override {
    visitor->do_slow_case();
    visitor->do_input(_holder);
  }

  void emit_code(LIR_Assembler* assembler) override {
    MacroAssembler* masm = assembler->masm();
    masm->bind(*entry());
    masm->movptr(rscratch1, _holder->as_pointer_register());
    masm->call(RuntimeAddress(MMTkObjectBarrierAssembler::stub()));
    masm->jmp(*continuation());
  }

#ifndef PRODUCT
  void print_name(outputStream* out) const override { out->print("MMTkObjectWrittenStub"); }
#endif
};

void MMTkObjectBarrierC1::post_barrier(LIRAccess& access, LIR_Opr addr, LIR_Opr new_val) {
  if ((access.decorators() & IN_HEAP) == 0) {
    return;
  }
  LIRGenerator* gen = access.gen();
  LIR_List* lir = gen->lir();
  LIR_Opr holder = access.base().opr();
  LIR_Opr index = gen->new_pointer_register();
  LIR_Opr table = gen->new_pointer_register();
  LIR_Opr bits = gen->new_register(T_INT);
  CodeStub* stub = new MMTkObjectWrittenStub(holder);

  lir->move(holder, index);
  lir->unsigned_shift_right(index, MMTkLogBits::byte_shift, index);
  lir->move(LIR_OprFact::intptrConst(MMTkLogBits::base()), table);
  lir->move(new LIR_Address(table, index, T_BYTE), bits);
  lir->cmp(lir_cond_notEqual, bits, 0);
  lir->branch(lir_cond_notEqual, stub);
  lir->branch_destination(stub->continuation());
}
