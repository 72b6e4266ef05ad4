// In JDK 17 the sweeper finds unused code and frees all code, so a collection only unlinks that
// which refers to a dead object. There are no virtual threads.

#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkCodeCache.hpp"
#include "classfile/systemDictionary.hpp"
#include "code/codeCache.hpp"
#include "gc/shared/gc_globals.hpp"
#include "gc/shared/parallelCleaning.hpp"
#include "gc/shared/scavengableNMethods.hpp"
#include "gc/shared/scavengableNMethodsData.hpp"
#include "runtime/thread.hpp"

namespace {

class OnlyNMethods : public CodeBlobToOopClosure {
  NMethodClosure* const _closure;

 public:
  explicit OnlyNMethods(NMethodClosure* closure)
      : CodeBlobToOopClosure(nullptr, !FixRelocations), _closure(closure) {}

  void do_code_blob(CodeBlob* blob) override {
    if (blob->is_nmethod()) {
      _closure->do_nmethod(blob->as_nmethod());
    }
  }
};

class RunningOldCode : public CodeBlobClosure {
  OopClosure* const _slots;

 public:
  explicit RunningOldCode(OopClosure* slots) : _slots(slots) {}

  void do_code_blob(CodeBlob* blob) override {
    nmethod* method = blob->as_nmethod_or_null();
    if (method != nullptr && !ScavengableNMethodsData(method).on_list() &&
        method->oops_do_try_claim()) {
      method->oops_do(_slots);
    }
  }
};

struct Unlinking : CHeapObj<mtGC> {
  CodeCacheUnloadingTask task;

  Unlinking(BoolObjectClosure* is_reached, bool any_class)
      : task(ParallelGCThreads, is_reached, any_class) {}
};

Unlinking* unlinking = nullptr;

}  // namespace

void MMTkCodeCache::all_do(NMethodClosure* closure) {
  OnlyNMethods each(closure);
  CodeCache::blobs_do(&each);
}

void MMTkCodeCache::young_do(NMethodClosure* closure) {
  OnlyNMethods each(closure);
  ScavengableNMethods::nmethods_do(&each);
}

void MMTkCodeCache::prune_young() { ScavengableNMethods::prune_nmethods(); }

void MMTkCodeCache::scan_thread(Thread* thread, OopClosure* slots, MMTkUnloads unloads) {
  if (unloads == MMTkUnloads::AtRemark) {
    RunningOldCode running(slots);
    return thread->oops_do(slots, &running);
  }
  MarkingCodeBlobClosure running(slots, !CodeBlobToOopClosure::FixRelocations);
  thread->oops_do(slots, unloads == MMTkUnloads::ClassesAndCode ? &running : nullptr);
}

void MMTkCodeCache::scan_stack_chunk(oopDesc*, OopClosure*, MMTkUnloads) { ShouldNotReachHere(); }

void MMTkCodeCache::begin_marking() {}

bool MMTkCodeCache::unload_classes(BoolObjectClosure* is_reached) {
  const bool any_class = SystemDictionary::do_unloading(nullptr);
  unlinking = new Unlinking(is_reached, any_class);
  return any_class;
}

void MMTkCodeCache::unlink(uint share) { unlinking->task.work(share); }

void MMTkCodeCache::end_unlinking() { delete unlinking; }

void MMTkCodeCache::end_marking(MMTkUnloads) {}
