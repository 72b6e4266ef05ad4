// HotSpot's view of a heap that MMTk manages, under any plan. Each release has a subclass.

#ifndef SHARE_GC_MMTK_MMTKHEAP_HPP
#define SHARE_GC_MMTK_MMTKHEAP_HPP

#include "gc/mmtk/mmtkLibrary.hpp"
#include "gc/mmtk/mmtkNames.hpp"
#include "gc/mmtk/mmtkTLABs.hpp"
#include "gc/shared/collectedHeap.hpp"
#include "gc/shared/gc_globals.hpp"

class MMTkMonitoring;

class MMTkHeap : public CollectedHeap {
  const char* const _name;
  const bool _is_ours;
  const bool _has_pause_goal;
  const size_t _compressed_reservation;
  MMTkHeapTraits _traits;
  MMTkMonitoring* _monitoring;

  MMTkCompressedOops choose_compressed_range() const;
  MMTkSpaceUsage total_usage() const;
  size_t unbacked_tlab_words() const;
  bool collects_concurrently(GCCause::Cause cause);

  void initialize_serviceability() override;
  HeapWord* allocate_new_tlab(size_t min_words, size_t desired_words, size_t* words) override;
  HeapWord* mem_allocate(size_t words, bool* overhead_limit_exceeded) override;

 protected:
  // `compressed_reservation` is the bytes of address space to take, if oops are compressed.
  MMTkHeap(const MMTkSettings& settings, size_t compressed_reservation);

  // False in a crash report from before the heap exists.
  bool print_spaces(outputStream* st) const;

 public:
  static MMTkHeap* heap() { return named_heap<MMTkHeap>(ThirdParty); }
  const MMTkHeapTraits& traits() const { return _traits; }
  bool is_ours() const { return _is_ours; }
  bool has_pause_goal() const { return _has_pause_goal; }
  MMTkMonitoring* monitoring() const { return _monitoring; }

  Name kind() const override { return ThirdParty; }
  const char* name() const override { return MMTkNames::heap(_name); }
  jint initialize() override;
  void post_initialize() override;
  void stop() override;

  // Threads that read objects or classes beside the mutators must stop for every safepoint.
  void safepoint_synchronize_begin() override;
  void safepoint_synchronize_end() override;

  size_t capacity() const override { return total_usage().capacity; }
  size_t used() const override { return total_usage().used; }
  size_t unused() const override;
  size_t max_capacity() const override { return MaxHeapSize; }
  MemoryUsage memory_usage() override;
  bool is_in(const void* p) const override { return _reserved.contains(p); }

  size_t tlab_capacity(Thread*) const override { return MMTkTLABs::capacity(); }
  size_t tlab_used(Thread*) const override { return MMTkTLABs::used(); }
  size_t max_tlab_size() const override;
  size_t unsafe_max_tlab_alloc(Thread*) const override {
    return _traits.max_buffer_bytes > 0 ? SIZE_MAX : 0;
  }
  // Nothing walks this heap by address, so a gap needs no filler.
  void fill_with_dummy_object(HeapWord* start, HeapWord* end, bool zap) override {}

  void collect(GCCause::Cause cause) override;
  void collect_in_pause(GCCause::Cause cause);
  void do_full_collection(bool clear_all_soft_refs) override;
  void count_collection(bool was_full);
  using CollectedHeap::record_whole_heap_examined_timestamp;
  MetaWord* satisfy_failed_metadata_allocation(ClassLoaderData* loader, size_t words,
                                               Metaspace::MetadataType type) override;

  void register_nmethod(nmethod* method) override;
  void unregister_nmethod(nmethod* method) override;
  void verify_nmethod(nmethod* method) override;

  // Visits the objects that the roots reach.
  void object_iterate(ObjectClosure* closure) override;
  // The same for the instances of a class that is among its subclasses' primary supers.
  void find_instances(Klass* klass, GrowableArray<oop>* instances);
  void prepare_for_verify() override {}
  void verify(VerifyOption option) override;

  GrowableArray<GCMemoryManager*> memory_managers() override;
  GrowableArray<MemoryPool*> memory_pools() override;
  void gc_threads_do(ThreadClosure* closure) const override;
  bool print_location(outputStream* st, void* address) const override;
  void print_tracing_info() const override {}
};

#endif  // SHARE_GC_MMTK_MMTKHEAP_HPP
