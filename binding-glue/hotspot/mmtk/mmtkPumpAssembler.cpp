#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "asm/macroAssembler.inline.hpp"
#include "gc/mmtk/mmtkPumps.hpp"
#include "runtime/thread.hpp"

// The caller needs `size` afterwards.
void MMTkPumpAssembler::allocate(MacroAssembler* masm, Register obj, Register size,
                                 int constant_size, Register next, Label& slow_case) {
  const Register pump = rscratch1;
  if (size == noreg) {
    const MMTkPumpPlace place = MMTkPumps::place_of(constant_size);
    masm->movl(pump, place.offset);
    masm->movl(next, place.cell_bytes);
  } else {
    masm->movptr(next, size);
    masm->shrptr(next, LogHeapWordSize);
    masm->cmpptr(next, MMTkPumps::large_words());
    masm->jcc(Assembler::aboveEqual, slow_case);
    masm->mov64(pump, p2i(MMTkPumps::places()));
    masm->movl(next, Address(pump, next, Address::times(sizeof(MMTkPumpPlace))));
    masm->movzwl(pump, next);
    masm->shrl(next, BitsPerShort);
  }
  masm->addptr(pump, Address(r15_thread, Thread::gc_data_offset()));

  Label done;
  masm->movptr(obj, Address(pump, MMTkPumps::cursor_offset));
  masm->addptr(next, obj);
  masm->cmpptr(obj, Address(pump, MMTkPumps::last_offset));
  masm->jccb(Assembler::below, done);

  masm->testptr(obj, obj);
  masm->jcc(Assembler::zero, slow_case);
  masm->movptr(next, Address(obj, MMTkPumps::last_offset));
  masm->movptr(Address(pump, MMTkPumps::last_offset), next);
  masm->movptr(next, Address(obj, MMTkPumps::cursor_offset));

  masm->bind(done);
  masm->movptr(Address(pump, MMTkPumps::cursor_offset), next);

  const Address allocated_bytes(r15_thread, MMTkPumps::allocated_bytes_offset());
  if (size == noreg) {
    masm->addq(allocated_bytes, constant_size);
  } else {
    masm->addq(allocated_bytes, size);
  }
}
