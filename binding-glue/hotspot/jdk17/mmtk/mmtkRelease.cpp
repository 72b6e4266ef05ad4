#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/shared/ageTable.hpp"
#include "gc/shared/cardTable.hpp"
#include "gc/shared/gcLocker.hpp"
#include "gc/shared/locationPrinter.hpp"
#include "gc/shared/softRefPolicy.hpp"
#include "memory/metaspaceUtils.hpp"
#include "oops/klass.hpp"
#include "runtime/threadCritical.hpp"

namespace {

class Heap : public MMTkHeap {
  SoftRefPolicy _soft_ref_policy;

 public:
  Heap(const MMTkSettings& settings, size_t reservation) : MMTkHeap(settings, reservation) {}

  bool is_maximal_no_gc() const override { return true; }
  SoftRefPolicy* soft_ref_policy() override { return &_soft_ref_policy; }

  bool supports_object_pinning() const override { return is_ours(); }
  oop pin_object(JavaThread* thread, oop object) override {
    MMTk::calls().pin(object);
    return object;
  }
  void unpin_object(JavaThread* thread, oop object) override { MMTk::calls().unpin(object); }

  // In a pause HotSpot takes no lock for the list, but several workers unload code at once.
  void unregister_nmethod(nmethod* method) override {
    ThreadCritical one_worker;
    MMTkHeap::unregister_nmethod(method);
  }
  void flush_nmethod(nmethod* method) override {}

  void print_on(outputStream* st) const override {
    if (print_spaces(st)) {
      MetaspaceUtils::print_on(st);
    }
  }
};

class Cards : public CardTable {
 public:
  Cards(MemRegion heap, void* base) : CardTable(heap) {
    _byte_map_base = static_cast<CardValue*>(base);
    _byte_map = _byte_map_base + (p2i(heap.start()) >> card_shift);
    _byte_map_size = heap.byte_size() >> card_shift;
  }

  bool is_in_young(oop object) const override { return MMTk::calls().may_be_young(object); }
  void invalidate(MemRegion region) override { dirty_MemRegion(region); }
};

// No class of instances has the kind that the Rust side takes for a stack chunk's.
STATIC_ASSERT(InstanceRefKlassID == 1 && InstanceMirrorKlassID == 2);
STATIC_ASSERT(InstanceClassLoaderKlassID == 3 && TypeArrayKlassID == 4);

struct KindOffset : Klass {
  static size_t get() { return offset_of(KindOffset, _id); }
};

}  // namespace

void MMTkRelease::fit_flags(const MMTkSettings&) {}

CollectedHeap* MMTkRelease::create_heap(const MMTkSettings& settings, size_t reservation) {
  return new Heap(settings, reservation);
}

ReservedHeapSpace MMTkRelease::reserve_heap(size_t bytes, size_t alignment) {
  return ReservedHeapSpace(bytes, alignment, os::vm_page_size());
}

CardTable* MMTkRelease::create_card_table(MemRegion heap, void* base) {
  return new Cards(heap, base);
}

void MMTkRelease::describe_objects(MMTkObjectLayout& layout) {
  layout.klass_kind = KindOffset::get();
}

bool MMTkRelease::puts_off_collection() { return GCLocker::check_active_before_gc(); }

bool MMTkRelease::await_put_off_collection() {
  if (!GCLocker::is_active_and_needs_gc()) {
    return false;
  }
  GCLocker::stall_until_clear();
  return true;
}

bool MMTkRelease::is_repeated_request(GCCause::Cause cause) { return cause == GCCause::_gc_locker; }

bool MMTkRelease::is_stale_request(GCCause::Cause cause) {
  return GCLocker::should_discard(cause, Universe::heap()->total_collections());
}

bool MMTkRelease::is_for_code_cache(GCCause::Cause) { return false; }

bool MMTkRelease::is_object(void* address) { return LocationPrinter::is_valid_obj(address); }

void MMTkRelease::advance_sampler(Thread* thread, size_t bytes) {
  ThreadHeapSampler& sampler = thread->heap_sampler();
  sampler.set_bytes_until_sample(sampler.bytes_until_sample() -
                                 MIN2(bytes, sampler.bytes_until_sample()));
}

void MMTkRelease::print_age_table(AgeTable& table, uint tenuring_threshold) {
  table.print_age_table(tenuring_threshold);
}

void MMTkRelease::retire_tlab(Thread* thread, ThreadLocalAllocStats* stats) {
  thread->tlab().retire(stats);
}

void MMTkRelease::log_heap_before_gc() { Universe::heap()->print_heap_before_gc(); }

void MMTkRelease::log_heap_after_gc() { Universe::heap()->print_heap_after_gc(); }
