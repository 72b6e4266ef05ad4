#include "precompiled.hpp"
#include "gc/mmtk/mmtkUnloading.hpp"
#include "classfile/classLoaderDataGraph.inline.hpp"
#include "classfile/systemDictionary.hpp"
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
bool MMTkUnloading::_has_unloaded = false;

// Unloading visits all compiled code, which is too much for every collection of a plan whose
// collections are all full.
static const uint period_without_generations = 16;

MMTkUnloading::MMTkUnloading(bool asked)
    : _allowed(ClassUnloading && MMTkHeap::heap()->is_ours() &&
               (asked || MMTkHeap::heap()->traits().has_generations ||
                Universe::heap()->total_collections() - _last_collection >=
                    period_without_generations)) {
  _gc_id = GCId::current();
  _has_unloaded = false;
  nmethod::oops_do_marking_prologue();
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
  const bool any_class;
  IsReached is_reached;
  CodeCacheUnloadingTask code;
  KlassCleaningTask classes;

  Cleaning(MMTkForwarder forwarder, bool any_class)
      : any_class(any_class),
        is_reached(forwarder),
        code(ParallelGCThreads, &is_reached, any_class) {}
};

Cleaning* cleaning = nullptr;

}  // namespace

size_t MMTkUnloading::unload_classes(MMTkForwarder forwarder) {
  const size_t items_per_share = 512;
  ResourceMark resources;
  HandleMark handles(Thread::current());
  GCIdMark id(_gc_id);
  cleaning = new Cleaning(forwarder, SystemDictionary::do_unloading(nullptr));
  const size_t classes = cleaning->any_class ? ClassLoaderDataGraph::num_instance_classes() : 0;
  const size_t items = classes + CodeCache::nmethod_count();
  return MIN2<size_t>(1 + items / items_per_share, ParallelGCThreads);
}

void MMTkUnloading::clean(size_t share) {
  ResourceMark resources;
  HandleMark handles(Thread::current());
  GCIdMark id(_gc_id);
  cleaning->code.work(static_cast<uint>(share));
  if (cleaning->any_class) {
    cleaning->classes.work();
  }
}

void MMTkUnloading::end() {
  ResourceMark resources;
  delete cleaning;
  _has_unloaded = true;
}

MMTkUnloading::~MMTkUnloading() {
  nmethod::oops_do_marking_epilogue();
  if (_has_unloaded) {
    _last_collection = Universe::heap()->total_collections();
    ClassLoaderDataGraph::purge(/*at_safepoint=*/true);
    MetaspaceGC::compute_new_size();
  }
}
