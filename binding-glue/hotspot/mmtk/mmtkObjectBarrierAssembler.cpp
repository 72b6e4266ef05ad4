#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkObjectBarrierAssembler.hpp"
#include "asm/macroAssembler.inline.hpp"
#include "code/codeBlob.hpp"
#include "gc/mmtk/mmtkLogBits.hpp"
#include "gc/mmtk/mmtkObjectBarrierSet.hpp"
#include "memory/resourceArea.hpp"
#include "runtime/java.hpp"

address MMTkObjectBarrierAssembler::_stub = nullptr;

void MMTkObjectBarrierAssembler::after_store(MacroAssembler* masm, DecoratorSet decorators,
                                             Address dst, Register val, Register tmp1,
                                             Register tmp2) {
  const bool stores_null = val == noreg;
  if (stores_null || (decorators & IN_HEAP) == 0) {
    return;
  }
  Label done;
  masm->movptr(rscratch1, dst.base());
  masm->movptr(tmp1, rscratch1);
  masm->shrptr(tmp1, MMTkLogBits::byte_shift);
  masm->mov64(tmp2, p2i(MMTkLogBits::base()));
  masm->cmpb(Address(tmp2, tmp1, Address::times_1), 0);
  masm->jccb(Assembler::equal, done);
  masm->call(RuntimeAddress(_stub));
  masm->bind(done);
}

void MMTkObjectBarrierAssembler::gen_write_ref_array_post_barrier(MacroAssembler* masm,
                                                                  DecoratorSet decorators,
                                                                  Register addr, Register count,
                                                                  Register tmp) {
  masm->pusha();
  // By way of the stack, since either may be in the other's argument register.
  masm->push(addr);
  masm->movl(c_rarg1, count);
  masm->pop(c_rarg0);
  masm->MacroAssembler::call_VM_leaf(CAST_FROM_FN_PTR(address, MMTkObjectBarrierSet::slots_written),
                                     2);
  masm->popa();
}

// Callers have only scalars in vector registers, so a double of each is enough.
static void call_object_written(MacroAssembler* masm) {
  const int vector_registers = UseAVX > 2 ? 32 : 16;
  masm->pusha();
  masm->subptr(rsp, vector_registers * sizeof(jdouble));
  for (int i = 0; i < vector_registers; i++) {
    masm->movdbl(Address(rsp, i * sizeof(jdouble)), as_XMMRegister(i));
  }
  masm->call_VM_leaf(CAST_FROM_FN_PTR(address, MMTkObjectBarrierSet::object_written), rscratch1);
  for (int i = 0; i < vector_registers; i++) {
    masm->movdbl(as_XMMRegister(i), Address(rsp, i * sizeof(jdouble)));
  }
  masm->addptr(rsp, vector_registers * sizeof(jdouble));
  masm->popa();
}

// Sets the zero flag if the log bit of the object in rscratch1 is clear.
static void test_log_bit(MacroAssembler* masm) {
  masm->push(rax);
  masm->push(rcx);
  masm->movptr(rcx, rscratch1);
  masm->shrptr(rcx, MMTkLogBits::byte_shift);
  masm->mov64(rax, p2i(MMTkLogBits::base()));
  masm->movzbl(rax, Address(rax, rcx, Address::times_1));
  masm->movl(rcx, rscratch1);
  masm->shrl(rcx, MMTkLogBits::bit_shift);
  masm->andl(rcx, MMTkLogBits::bit_mask);
  masm->shrl(rax);
  masm->testl(rax, 1);
  masm->pop(rcx);
  masm->pop(rax);
}

void MMTkObjectBarrierAssembler::barrier_stubs_init() {
  ResourceMark resources;
  BufferBlob* blob = BufferBlob::create("MMTk object barrier", 2 * K);
  if (blob == nullptr) {
    vm_exit_during_initialization("The code cache has no room for MMTk's barrier");
  }
  CodeBuffer code(blob);
  MacroAssembler masm(&code);
  _stub = masm.pc();

  Label remember;
  test_log_bit(&masm);
  masm.jccb(Assembler::notZero, remember);
  masm.ret(0);

  masm.bind(remember);
  masm.enter();
  masm.andptr(rsp, -StackAlignmentInBytes);
  call_object_written(&masm);
  masm.leave();
  masm.ret(0);
  masm.flush();
}
