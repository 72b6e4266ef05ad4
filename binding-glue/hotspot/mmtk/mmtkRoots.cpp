#include "precompiled.hpp"
#include "gc/mmtk/mmtkRoots.hpp"
#include "classfile/classLoaderData.inline.hpp"
#include "classfile/classLoaderDataGraph.hpp"
#include "code/codeCache.hpp"
#include "code/nmethod.hpp"
#include "compiler/oopMap.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/shared/gc_globals.hpp"
#include "gc/shared/oopStorage.inline.hpp"
#include "gc/shared/oopStorageSet.inline.hpp"
#include "gc/shared/scavengableNMethods.hpp"
#include "gc/shared/weakProcessor.inline.hpp"
#include "memory/resourceArea.hpp"
#include "oops/compressedOops.inline.hpp"
#include "runtime/thread.hpp"
#include "utilities/growableArray.hpp"

namespace {

// Hands non-null slots to the sink in batches.
class SlotReporter final : public OopClosure {
  static const size_t capacity = 512;
  const MMTkSlotSink _sink;
  size_t _count;
  uintptr_t _slots[capacity];

  void flush() {
    _sink.take(_sink.context, _slots, _count);
    _count = 0;
  }

  template <typename T>
  void report(T* slot, uintptr_t tag) {
    if (!CompressedOops::is_null(*slot)) {
      _slots[_count++] = reinterpret_cast<uintptr_t>(slot) | tag;
      if (_count == capacity) {
        flush();
      }
    }
  }

 public:
  explicit SlotReporter(MMTkSlotSink sink) : _sink(sink), _count(0) {}
  ~SlotReporter() { flush(); }

  void do_oop(oop* slot) override { report(slot, MMTkSlotSink::wide); }
  void do_oop(narrowOop* slot) override { report(slot, 0); }
};

class MayBeYoung : public BoolObjectClosure {
 public:
  bool do_object_b(oop object) override { return MMTk::calls().may_be_young(object); }
} may_be_young;

// A loader stays marked as modified for as long as it may hold a young object.
class ModifiedLoaders : public CLDClosure, public OopClosure {
  SlotReporter& _reporter;
  bool _holds_young;

 public:
  explicit ModifiedLoaders(SlotReporter& reporter) : _reporter(reporter), _holds_young(false) {}

  void do_cld(ClassLoaderData* loader) override {
    if (loader->has_modified_oops()) {
      _holds_young = false;
      loader->oops_do(this, ClassLoaderData::_claim_none, /*clear_modified_oops=*/true);
      if (_holds_young) {
        loader->record_modified_oops();
      }
    }
  }

  void do_oop(oop* slot) override {
    _holds_young = _holds_young || (*slot != nullptr && may_be_young.do_object_b(*slot));
    _reporter.do_oop(slot);
  }

  void do_oop(narrowOop* slot) override { ShouldNotReachHere(); }
};

// The methods of the last scan. Their code has copies of their oops, to mend once those are final.
GrowableArrayCHeap<nmethod*, mtGC>* scanned_methods = nullptr;

class CompiledMethods : public CodeBlobToOopClosure {
 public:
  explicit CompiledMethods(OopClosure* closure) : CodeBlobToOopClosure(closure, !FixRelocations) {
    scanned_methods->clear();
  }

  void do_code_blob(CodeBlob* blob) override {
    if (blob->is_nmethod()) {
      do_nmethod(blob->as_nmethod());
      if (MMTkHeap::heap()->traits().moves) {
        scanned_methods->append(blob->as_nmethod());
      }
    }
  }
};

// The one pass over the weak handles in each collection. Only the VM thread may begin it.
WeakProcessor::Task* weak_handles = nullptr;
uint weak_shares = 1;

// Fewer handles take less time than it takes to wake a worker.
uint count_weak_shares() {
  const size_t handles_per_share = 4096;
  size_t handles = 0;
  for (OopStorage* storage : OopStorageSet::Range<OopStorageSet::WeakId>()) {
    handles += storage->allocation_count();
  }
  return static_cast<uint>(MIN2<size_t>(1 + handles / handles_per_share, ParallelGCThreads));
}

// The weak processor asks whether a slot's object is alive, and if so has the slot updated.
class WeakHandleUpdater {
  const MMTkForwarder _forwarder;
  oop _forwarded;

 public:
  explicit WeakHandleUpdater(MMTkForwarder forwarder) : _forwarder(forwarder), _forwarded() {}

  bool do_object_b(oop object) {
    _forwarded = _forwarder.forward(_forwarder.context, object);
    return _forwarded != nullptr;
  }

  void do_oop(oop* slot) { *slot = _forwarded; }
};

void scan_class_loaders(MMTkRootScope scope, SlotReporter& reporter) {
  if (scope == MMTkRootScope::Young) {
    ModifiedLoaders modified(reporter);
    ClassLoaderDataGraph::cld_do(&modified);
  } else if (scope == MMTkRootScope::Strong) {
    // The trace, which claims the others as it reaches them, starts only after all roots are known.
    ClassLoaderDataGraph::clear_claimed_marks();
    CLDToOopClosure claiming(&reporter, ClassLoaderData::_claim_strong);
    ClassLoaderDataGraph::always_strong_cld_do(&claiming);
  } else {
    CLDToOopClosure all(&reporter, ClassLoaderData::_claim_none);
    ClassLoaderDataGraph::cld_do(&all);
  }
}

void scan_compiled_code(MMTkRootScope scope, SlotReporter& reporter) {
  CompiledMethods methods(&reporter);
  if (scope == MMTkRootScope::Young) {
    ScavengableNMethods::nmethods_do(&methods);
  } else if (scope == MMTkRootScope::All) {
    CodeCache::blobs_do(&methods);
  }
}

}  // namespace

void MMTkRoots::initialize() {
  scanned_methods = new GrowableArrayCHeap<nmethod*, mtGC>(0);
  ScavengableNMethods::initialize(&may_be_young);
}

void MMTkRoots::before_collection() {
  DerivedPointerTable::clear();
  weak_shares = count_weak_shares();
  weak_handles = ::new (NEW_RESOURCE_OBJ(WeakProcessor::Task)) WeakProcessor::Task(weak_shares);
}

// The table has taken over the slots of derived pointers, and must not see them again.
void MMTkRoots::before_second_scan() { DerivedPointerTable::set_active(false); }

void MMTkRoots::after_collection() {
  weak_handles->report_num_dead();
  weak_handles->~Task();
  DerivedPointerTable::update_pointers();
  for (nmethod* method : *scanned_methods) {
    method->fix_oop_relocations();
  }
  scanned_methods->clear();
  ScavengableNMethods::prune_nmethods();
}

// The methods on the stack are roots with all other compiled code, unless that may be unloaded.
void MMTkRoots::scan_thread(Thread* thread, MMTkRootScope scope, MMTkSlotSink sink) {
  ResourceMark resources;
  SlotReporter reporter(sink);
  MarkingCodeBlobClosure running(&reporter, !CodeBlobToOopClosure::FixRelocations);
  thread->oops_do(&reporter, scope == MMTkRootScope::Strong ? &running : nullptr);
}

void MMTkRoots::scan_loader(ClassLoaderData* loader, MMTkSlotSink sink) {
  SlotReporter reporter(sink);
  loader->oops_do(&reporter, ClassLoaderData::_claim_strong);
}

void MMTkRoots::scan(MMTkRootGroup group, MMTkRootScope scope, MMTkSlotSink sink) {
  ResourceMark resources;
  SlotReporter reporter(sink);
  switch (group) {
    case MMTkRootGroup::ClassLoaders:
      return scan_class_loaders(scope, reporter);
    case MMTkRootGroup::CompiledCode:
      return scan_compiled_code(scope, reporter);
    case MMTkRootGroup::StrongHandles:
      return OopStorageSet::strong_oops_do(&reporter);
    case MMTkRootGroup::WeakHandles:
      return WeakProcessor::oops_do(&reporter);
  }
}

size_t MMTkRoots::weak_handle_shares() { return weak_shares; }

void MMTkRoots::update_weak_handles(size_t share, MMTkForwarder forwarder) {
  WeakHandleUpdater updater(forwarder);
  weak_handles->work(static_cast<uint>(share), &updater, &updater);
}
