#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkUnloading.hpp"
#include "classfile/classLoaderDataGraph.inline.hpp"
#include "code/codeCache.hpp"
#include "code/nmethod.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/shared/gcId.hpp"
#include "gc/shared/parallelCleaning.hpp"
#include "memory/metaspaceUtils.hpp"
#include "memory/resourceArea.hpp"
#include "runtime/handles.inline.hpp"

uint MMTkUnloading::_gc_id = 0;
uint MMTkUnloading::_last_collection = 0;
MMTkUnloads MMTkUnloading::_if_full = MMTkUnloads::Nothing;
MMTkUnloads MMTkUnloading::_of_trace = MMTkUnloads::Nothing;

// Unloading visits all compiled code, which is too much for every collection of a plan whose
// collections are all full.
static const uint period_without_generations = 16;

MMTkUnloading::MMTkUnloading(bool asked) {
  const MMTkHeap* heap = MMTkHeap::heap();
  const bool is_due = asked || heap->traits().has_generations ||
                      heap->total_collections() - _last_collection >= period_without_generations;
  _if_full = !is_due                             ? MMTkUnloads::Nothing
             : ClassUnloading && heap->is_ours() ? MMTkUnloads::ClassesAndCode
                                                 : MMTkUnloads::UnusedCode;
  _gc_id = GCId::current();
  nmethod::oops_do_marking_prologue();
}

void MMTkUnloading::begin_full_trace() {
  _of_trace = _if_full;
  if (_of_trace != MMTkUnloads::Nothing) {
    MMTkCodeCache::begin_marking();
  }
  if (_of_trace == MMTkUnloads::ClassesAndCode) {
    ClassLoaderDataGraph::clear_claimed_marks();
  }
}

void MMTkUnloading::begin_concurrent_marking() {
  begin_full_trace();
  _of_trace = MMTkUnloads::AtRemark;
}

MMTkUnloads MMTkUnloading::of_trace() {
  return Thread::current()->is_VM_thread() ? MMTkUnloads::Nothing : _of_trace;
}

namespace {

class IsReached : public BoolObjectClosure {
  const MMTkForwarder _forwarder;

 public:
  explicit IsReached(MMTkForwarder forwarder) : _forwarder(forwarder) {}

  bool do_object_b(oop object) override {
    return _forwarder.forward(_forwarder.context, object) != nullptr;
  }
};

// Unloads compiled code, and cuts the links from the classes that stay to those that have gone.
struct Cleaning : CHeapObj<mtGC> {
  IsReached is_reached;
  const bool any_class;
  KlassCleaningTask classes;

  explicit Cleaning(MMTkForwarder forwarder)
      : is_reached(forwarder), any_class(MMTkCodeCache::unload_classes(&is_reached)) {}
};

Cleaning* cleaning = nullptr;

}  // namespace

size_t MMTkUnloading::unload_classes(MMTkForwarder forwarder) {
  const size_t items_per_share = 512;
  ResourceMark resources;
  HandleMark handles(Thread::current());
  GCIdMark id(_gc_id);
  cleaning = new Cleaning(forwarder);
  const size_t classes = cleaning->any_class ? ClassLoaderDataGraph::num_instance_classes() : 0;
  const size_t items = classes + CodeCache::nmethod_count();
  return MIN2<size_t>(1 + items / items_per_share, ParallelGCThreads);
}

void MMTkUnloading::clean(size_t share) {
  ResourceMark resources;
  HandleMark handles(Thread::current());
  GCIdMark id(_gc_id);
  MMTkCodeCache::unlink(static_cast<uint>(share));
  if (cleaning->any_class) {
    cleaning->classes.work();
  }
}

void MMTkUnloading::end() {
  ResourceMark resources;
  HandleMark handles(Thread::current());
  GCIdMark id(_gc_id);
  MMTkCodeCache::end_unlinking();
  delete cleaning;
}

MMTkUnloading::~MMTkUnloading() {
  nmethod::oops_do_marking_epilogue();
  if (_of_trace == MMTkUnloads::ClassesAndCode) {
    ClassLoaderDataGraph::purge(/*at_safepoint=*/true);
    MetaspaceGC::compute_new_size();
  }
  if (_of_trace != MMTkUnloads::Nothing && _of_trace != MMTkUnloads::AtRemark) {
    _last_collection = Universe::heap()->total_collections();
    MMTkCodeCache::end_marking(_of_trace);
    _of_trace = MMTkUnloads::Nothing;
  }
}
