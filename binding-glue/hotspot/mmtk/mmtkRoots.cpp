#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkRoots.hpp"
#include "classfile/classLoaderData.inline.hpp"
#include "classfile/classLoaderDataGraph.hpp"
#include "code/nmethod.hpp"
#include "compiler/oopMap.hpp"
#include "gc/mmtk/mmtkCodeCache.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkUnloading.hpp"
#include "gc/shared/gc_globals.hpp"
#include "gc/shared/oopStorage.inline.hpp"
#include "gc/shared/oopStorageSet.inline.hpp"
#include "gc/shared/oopStorageSetParState.inline.hpp"
#include "gc/shared/scavengableNMethods.hpp"
#include "gc/shared/weakProcessor.inline.hpp"
#include "memory/resourceArea.hpp"
#include "oops/compressedOops.inline.hpp"
#include "runtime/atomic.hpp"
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

class MayMove : public BoolObjectClosure {
 public:
  bool do_object_b(oop object) override { return MMTk::calls().may_move(object); }
} may_move;

// Whether the collection under way is the first of a cycle's marking.
bool marking_begins = false;

// A loader stays marked as modified for as long as a young collection may move one of its objects.
class ModifiedLoader : public OopClosure {
  SlotReporter& _reporter;
  bool _reports_all;
  bool _holds_movable;

 public:
  explicit ModifiedLoader(SlotReporter& reporter)
      : _reporter(reporter), _reports_all(false), _holds_movable(false) {}

  // A loader that was modified before concurrent marking began may be dead, and marking claims it
  // if it is not. A later one may not have existed when its holder was scanned, so it counts as
  // live.
  void scan(ClassLoaderData* loader) {
    _reports_all = !marking_begins || loader->claimed();
    loader->oops_do(this, ClassLoaderData::_claim_none, /*clear_modified_oops=*/true);
    if (_holds_movable) {
      loader->record_modified_oops();
    }
  }

  void do_oop(oop* slot) override {
    const bool is_movable = *slot != nullptr && may_move.do_object_b(*slot);
    _holds_movable = _holds_movable || is_movable;
    if (is_movable || _reports_all) {
      _reporter.do_oop(slot);
    }
  }

  void do_oop(narrowOop* slot) override { ShouldNotReachHere(); }
};

// What one worker has listed, for all workers to scan in shares.
template <typename T>
class SharedList : public CHeapObj<mtGC> {
  static const int share_length = 64;

 public:
  GrowableArrayCHeap<T, mtGC> items{0};

  size_t shares() const { return (items.length() + share_length - 1) / share_length; }

  template <typename Visitor>
  void share_do(size_t share, Visitor visit) const {
    const int first = static_cast<int>(share) * share_length;
    for (int index = first; index < MIN2(first + share_length, items.length()); index++) {
      visit(items.at(index));
    }
  }
};

SharedList<ClassLoaderData*>* loaders = nullptr;
// The code of these has copies of their oops, to mend once those are final.
SharedList<nmethod*>* methods = nullptr;
volatile size_t mended_shares = 0;

// Workers claim the blocks of each storage, so a share is not a fixed part of them.
template <typename Id>
class Handles : public CHeapObj<mtGC>, OopStorageSetParState<Id, false, false> {
 public:
  // Fewer handles take less time than it takes to wake a worker.
  static uint shares() {
    const size_t handles_per_share = 4096;
    size_t handles = 0;
    for (OopStorage* storage : OopStorageSet::Range<Id>()) {
      handles += storage->allocation_count();
    }
    return static_cast<uint>(MIN2<size_t>(1 + handles / handles_per_share, ParallelGCThreads));
  }

  static size_t begin_pass(Handles*& pass) {
    delete pass;
    pass = new Handles();
    return shares();
  }

  void scan(SlotReporter& reporter) {
    for (Id id : EnumRange<Id>()) {
      this->par_state(id)->oops_do(&reporter);
    }
  }
};

using StrongHandles = Handles<OopStorageSet::StrongId>;
using WeakHandles = Handles<OopStorageSet::WeakId>;
StrongHandles* strong_pass = nullptr;
WeakHandles* weak_pass = nullptr;

// The pass that clears weak handles in each collection, and the one that waits in case there is a
// remark. Only the VM thread may begin a pass.
WeakProcessor::Task* weak_handles = nullptr;
WeakProcessor::Task* other_weak_handles = nullptr;
uint weak_shares = 1;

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

size_t list_class_loaders(MMTkRootScope scope) {
  struct Lister : CLDClosure {
    bool (*is_wanted)(ClassLoaderData* loader);
    void do_cld(ClassLoaderData* loader) override {
      if (is_wanted(loader)) {
        loaders->items.append(loader);
      }
    }
  } lister;
  loaders->items.clear();
  lister.is_wanted = [](ClassLoaderData*) { return true; };
  if (scope == MMTkRootScope::All) {
    ClassLoaderDataGraph::cld_do(&lister);
  } else if (scope == MMTkRootScope::Strong) {
    ClassLoaderDataGraph::always_strong_cld_do(&lister);
  } else {
    lister.is_wanted = [](ClassLoaderData* loader) { return loader->has_modified_oops(); };
    ClassLoaderDataGraph::cld_do(&lister);
  }
  if (scope == MMTkRootScope::YoungAndStrong) {
    lister.is_wanted = [](ClassLoaderData* loader) {
      if (loader->has_modified_oops()) {
        // It is listed already, and is now reported whole.
        loader->try_claim(ClassLoaderData::_claim_strong);
      }
      return !loader->has_modified_oops();
    };
    ClassLoaderDataGraph::always_strong_cld_do(&lister);
  }
  return loaders->shares();
}

void scan_class_loader(ClassLoaderData* loader, MMTkRootScope scope, SlotReporter& reporter) {
  if (scope == MMTkRootScope::All) {
    loader->oops_do(&reporter, ClassLoaderData::_claim_none);
  } else if (scope != MMTkRootScope::Strong && loader->has_modified_oops()) {
    ModifiedLoader(reporter).scan(loader);
  } else {
    // The trace claims loaders as it reaches them, and may have come first.
    loader->oops_do(&reporter, ClassLoaderData::_claim_strong);
  }
}

size_t list_compiled_code(MMTkRootScope scope) {
  struct Lister : NMethodClosure {
    void do_nmethod(nmethod* method) override { methods->items.append(method); }
  } lister;
  methods->items.clear();
  if (scope == MMTkRootScope::All) {
    MMTkCodeCache::all_do(&lister);
  } else if (scope != MMTkRootScope::Strong) {
    MMTkCodeCache::young_do(&lister);
  }
  return methods->shares();
}

}  // namespace

void MMTkRoots::initialize() {
  loaders = new SharedList<ClassLoaderData*>();
  methods = new SharedList<nmethod*>();
  ScavengableNMethods::initialize(&may_move);
}

void MMTkRoots::before_collection() {
  DerivedPointerTable::clear();
  weak_shares = WeakHandles::shares();
  auto begin_pass = [] {
    return ::new (NEW_RESOURCE_OBJ(WeakProcessor::Task)) WeakProcessor::Task(weak_shares);
  };
  weak_handles = begin_pass();
  const bool may_remark = MMTkHeap::heap()->has_pause_goal() && MMTk::calls().is_marking();
  other_weak_handles = may_remark ? begin_pass() : nullptr;
}

void MMTkRoots::begin_marking() { marking_begins = true; }

void MMTkRoots::begin_remark() {
  swap(weak_handles, other_weak_handles);
  while (mend_code()) {
  }
}

void MMTkRoots::list_movable() {
  struct : CLDClosure {
    void do_cld(ClassLoaderData* loader) override { loader->record_modified_oops(); }
  } each_loader;
  ClassLoaderDataGraph::cld_do(&each_loader);
  struct : NMethodClosure {
    void do_nmethod(nmethod* method) override { ScavengableNMethods::register_nmethod(method); }
  } each_method;
  MMTkCodeCache::all_do(&each_method);
}

// The table has taken over the slots of derived pointers, and must not see them again.
void MMTkRoots::before_second_scan() { DerivedPointerTable::set_active(false); }

void MMTkRoots::after_collection() {
  weak_handles->report_num_dead();
  weak_handles->~Task();
  if (other_weak_handles != nullptr) {
    other_weak_handles->~Task();
  }
  DerivedPointerTable::update_pointers();
  while (mend_code()) {
  }
  methods->items.clear();
  mended_shares = 0;
  marking_begins = false;
  delete strong_pass;
  delete weak_pass;
  strong_pass = nullptr;
  weak_pass = nullptr;
  MMTkCodeCache::prune_young();
}

void MMTkRoots::scan_thread(Thread* thread, MMTkSlotSink sink) {
  ResourceMark resources;
  SlotReporter reporter(sink);
  MMTkCodeCache::scan_thread(thread, &reporter, MMTkUnloading::of_trace());
}

void MMTkRoots::scan_stack_chunk(oopDesc* chunk, bool traces, MMTkSlotSink sink) {
  ResourceMark resources;
  SlotReporter reporter(sink);
  const MMTkUnloads unloads = traces ? MMTkUnloading::of_trace() : MMTkUnloads::Nothing;
  MMTkCodeCache::scan_stack_chunk(chunk, &reporter, unloads);
}

void MMTkRoots::scan_loader(ClassLoaderData* loader, MMTkSlotSink sink) {
  SlotReporter reporter(sink);
  loader->oops_do(&reporter, ClassLoaderData::_claim_strong);
}

void MMTkRoots::scan_all(MMTkSlotSink sink) {
  ResourceMark resources;
  SlotReporter reporter(sink);
  CLDToOopClosure each_loader(&reporter, ClassLoaderData::_claim_none);
  ClassLoaderDataGraph::cld_do(&each_loader);
  struct EachMethod : NMethodClosure {
    OopClosure* slots;
    void do_nmethod(nmethod* method) override { method->oops_do(slots); }
  } each_method;
  each_method.slots = &reporter;
  MMTkCodeCache::all_do(&each_method);
  OopStorageSet::strong_oops_do(&reporter);
  WeakProcessor::oops_do(&reporter);
}

size_t MMTkRoots::list(MMTkRootGroup group, MMTkRootScope scope) {
  ResourceMark resources;
  switch (group) {
    case MMTkRootGroup::ClassLoaders:
      return list_class_loaders(scope);
    case MMTkRootGroup::CompiledCode:
      return list_compiled_code(scope);
    case MMTkRootGroup::StrongHandles:
      return StrongHandles::begin_pass(strong_pass);
    case MMTkRootGroup::WeakHandles:
      return WeakHandles::begin_pass(weak_pass);
  }
  ShouldNotReachHere();
  return 0;
}

void MMTkRoots::scan(MMTkRootGroup group, MMTkRootScope scope, size_t share, MMTkSlotSink sink) {
  ResourceMark resources;
  SlotReporter reporter(sink);
  switch (group) {
    case MMTkRootGroup::ClassLoaders:
      return loaders->share_do(
          share, [&](ClassLoaderData* loader) { scan_class_loader(loader, scope, reporter); });
    case MMTkRootGroup::CompiledCode:
      return methods->share_do(share, [&](nmethod* method) { method->oops_do(&reporter); });
    case MMTkRootGroup::StrongHandles:
      return strong_pass->scan(reporter);
    case MMTkRootGroup::WeakHandles:
      return weak_pass->scan(reporter);
  }
}

size_t MMTkRoots::code_shares() { return MMTkHeap::heap()->traits().moves ? methods->shares() : 0; }

bool MMTkRoots::mend_code() {
  const size_t share = Atomic::add(&mended_shares, size_t(1)) - 1;
  if (share >= code_shares()) {
    return false;
  }
  ResourceMark resources;
  methods->share_do(share, [](nmethod* method) { method->fix_oop_relocations(); });
  return true;
}

size_t MMTkRoots::weak_handle_shares() { return weak_shares; }

void MMTkRoots::update_weak_handles(size_t share, MMTkForwarder forwarder) {
  WeakHandleUpdater updater(forwarder);
  weak_handles->work(static_cast<uint>(share), &updater, &updater);
}
