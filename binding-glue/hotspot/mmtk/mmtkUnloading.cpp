#include "precompiled.hpp"
#include "gc/mmtk/mmtkUnloading.hpp"
#include "classfile/classLoaderDataGraph.hpp"
#include "classfile/systemDictionary.hpp"
#include "code/codeCache.hpp"
#include "code/nmethod.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/shared/gcId.hpp"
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
    : _allowed(ClassUnloading && MMTkHeap::heap()->can_unload() &&
               (asked || MMTkHeap::heap()->traits().has_generations ||
                Universe::heap()->total_collections() - _last_collection >=
                    period_without_generations)) {
  _gc_id = GCId::current();
  _has_unloaded = false;
  nmethod::oops_do_marking_prologue();
}

void MMTkUnloading::unload(MMTkForwarder forwarder) {
  struct IsReached : BoolObjectClosure {
    MMTkForwarder forwarder;
    bool do_object_b(oop object) override {
      return forwarder.forward(forwarder.context, object) != nullptr;
    }
  } is_reached;
  is_reached.forwarder = forwarder;

  ResourceMark resources;
  HandleMark handles(Thread::current());
  GCIdMark id(_gc_id);
  const bool any_class = SystemDictionary::do_unloading(nullptr);
  CodeCache::do_unloading(&is_reached, any_class);
  Klass::clean_weak_klass_links(any_class);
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
