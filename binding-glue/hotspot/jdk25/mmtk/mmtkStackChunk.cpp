#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkStackChunk.hpp"
#include "classfile/vmClasses.hpp"
#include "memory/iterator.inline.hpp"
#include "oops/instanceStackChunkKlass.inline.hpp"
#include "oops/stackChunkOop.inline.hpp"
#include "runtime/continuationJavaClasses.inline.hpp"

namespace {

using Fields = jdk_internal_vm_StackChunk;

const uint8_t transforming = 1 << 7;

// Whether the caller can scan the chunk, which is transformed by then.
bool transform(stackChunkOop chunk) {
  // The release below pairs with both acquires: the bitmap is complete.
  const uint8_t flags = Fields::flags_acquire(chunk);
  if ((flags & transforming) != 0) {
    return false;
  }
  if (chunk->is_gc_mode_acquire()) {
    // The transformation sets that mode first, and may have begun since `flags` was read.
    return (Fields::flags_acquire(chunk) & transforming) == 0;
  }
  if (!Fields::try_set_flags(chunk, flags, flags | transforming)) {
    return false;
  }
  chunk->transform();
  Fields::release_set_flags(chunk, Fields::flags(chunk) & ~transforming);
  return true;
}

class Frames final : public OopIterateClosure {
  OopClosure* const _slots;
  NMethodClosure* const _code;

 public:
  Frames(OopClosure* slots, NMethodClosure* code) : _slots(slots), _code(code) {}

  void do_oop(oop* slot) override { _slots->do_oop(slot); }
  void do_oop(narrowOop* slot) override { _slots->do_oop(slot); }

  bool do_metadata() override { return _code != nullptr; }
  // The frame holds the method's mirror. This keeps a method that has been redefined since.
  void do_method(Method* method) override { method->record_gc_epoch(); }
  void do_nmethod(nmethod* method) override { _code->do_nmethod(method); }
  void do_klass(Klass*) override { ShouldNotReachHere(); }
  void do_cld(ClassLoaderData*) override { ShouldNotReachHere(); }
};

}  // namespace

// It does not ask the chunk for its class, since a compact header may have forwarding bits set.
void mmtk_scan_stack_chunk(oopDesc* object, OopClosure* slots, NMethodClosure* code) {
  const stackChunkOop chunk = stackChunkOopDesc::cast(object);
  if (!transform(chunk)) {
    return;
  }
  InstanceStackChunkKlass* klass = InstanceStackChunkKlass::cast(vmClasses::StackChunk_klass());
  const MemRegion stack(reinterpret_cast<HeapWord*>(chunk->start_address()), chunk->stack_size());
  Frames frames(slots, code);
  if (UseCompressedOops) {
    klass->oop_oop_iterate_bounded<narrowOop>(chunk, &frames, stack);
  } else {
    klass->oop_oop_iterate_bounded<oop>(chunk, &frames, stack);
  }
}
