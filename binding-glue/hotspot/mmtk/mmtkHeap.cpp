#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "classfile/classLoaderData.inline.hpp"
#include "gc/mmtk/mmtkArguments.hpp"
#include "gc/mmtk/mmtkCardBarrierSet.hpp"
#include "gc/mmtk/mmtkCycleThread.hpp"
#include "gc/mmtk/mmtkInitLogger.hpp"
#include "gc/mmtk/mmtkMonitoring.hpp"
#include "gc/mmtk/mmtkMutators.hpp"
#include "gc/mmtk/mmtkObjectBarrierSet.hpp"
#include "gc/mmtk/mmtkObjectLayout.hpp"
#include "gc/mmtk/mmtkPause.hpp"
#include "gc/mmtk/mmtkPeriodicThread.hpp"
#include "gc/mmtk/mmtkPumps.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/mmtk/mmtkRoots.hpp"
#include "gc/mmtk/mmtkStatisticsDCmd.hpp"
#include "gc/mmtk/mmtkVMOperations.hpp"
#include "gc/mmtk/mmtkWorkerThread.hpp"
#include "gc/shared/scavengableNMethods.hpp"
#include "gc/shared/suspendibleThreadSet.hpp"
#include "gc/shared/tlab_globals.hpp"
#include "memory/classLoaderMetaspace.hpp"
#include "oops/compressedOops.hpp"
#include "runtime/globals_extension.hpp"
#include "runtime/init.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/java.hpp"
#include "runtime/vmThread.hpp"

#include <sys/mman.h>

MMTkHeap::MMTkHeap(const MMTkSettings& settings, size_t compressed_reservation)
    : _name(settings.plan),
      _is_ours(settings.is_ours),
      _has_pause_goal(settings.has_pause_goal),
      _compressed_reservation(compressed_reservation),
      _traits(),
      _monitoring(nullptr) {}

// HotSpot finds the range with the cheapest encoding, and then leaves it to MMTk to map.
MMTkCompressedOops MMTkHeap::choose_compressed_range() const {
  const ReservedHeapSpace range =
      MMTkRelease::reserve_heap(_compressed_reservation, MMTkArguments::chunk_bytes);
  if (!range.is_reserved()) {
    vm_exit_during_initialization(
        err_msg("Could not reserve %zu MB of address space for a heap of %zu MB",
                _compressed_reservation / M, MaxHeapSize / M));
  }
  CompressedOops::initialize(range);
  munmap(range.base(), range.size());
  return {range.base(), range.end(), CompressedOops::base(), CompressedOops::shift()};
}

jint MMTkHeap::initialize() {
  if (UseCompressedOops) {
    const MMTkCompressedOops range = choose_compressed_range();
    _traits = MMTk::calls().create_heap(&range);
  } else {
    _traits = MMTk::calls().create_heap(nullptr);
  }
  _reserved = MemRegion(static_cast<HeapWord*>(_traits.start), static_cast<HeapWord*>(_traits.end));
  if (_traits.pump_places != nullptr) {
    // The flag lets compilers inline allocation, but no thread ever gets a TLAB.
    FLAG_SET_ERGO(ZeroTLAB, false);
  } else if (_traits.max_buffer_bytes == 0) {
    FLAG_SET_ERGO(UseTLAB, false);
  } else {
    MMTkTLABs::fit_flags(_traits.max_buffer_bytes);
  }
  MMTkArguments::apply_sizing_flags();

  if (_traits.card_table_base != nullptr) {
    BarrierSet::set_barrier_set(new MMTkCardBarrierSet(_reserved, _traits.card_table_base));
  } else {
    BarrierSet::set_barrier_set(new MMTkObjectBarrierSet());
  }
  MMTkRoots::initialize();
  MMTkTLABs::read_space();
  MMTk::calls().start_workers(UseDynamicNumberOfGCThreads);
  if (_has_pause_goal) {
    MMTkCycleThread::start();
  }
  if (_is_ours && G1PeriodicGCInterval > 0) {
    MMTkPeriodicThread::start();
  }
  MMTkMutators::on_attach(Thread::current());
  MMTkInitLogger().print_all();
  return JNI_OK;
}

void MMTkHeap::post_initialize() {
  CollectedHeap::post_initialize();
  mmtk_describe_objects();

  // Only now is the size of a TLAB's reserve known. Any hole in an Immix block can be a TLAB.
  ThreadLocalAllocBuffer::set_max_size(max_tlab_size());
  if (!_traits.has_generations && FLAG_IS_DEFAULT(MinTLABSize)) {
    MinTLABSize = ThreadLocalAllocBuffer::alignment_reserve_in_bytes();
  }
}

void MMTkHeap::stop() {
  if (_has_pause_goal) {
    MMTkCycleThread::thread()->stop();
  }
}

void MMTkHeap::safepoint_synchronize_begin() {
  SuspendibleThreadSet::synchronize();
  if (_has_pause_goal) {
    MMTk::calls().suspend_cycle();
  }
}

void MMTkHeap::safepoint_synchronize_end() {
  if (_has_pause_goal) {
    MMTk::calls().resume_cycle();
  }
  SuspendibleThreadSet::desynchronize();
}

void MMTkHeap::initialize_serviceability() {
  _monitoring = new MMTkMonitoring();
  MMTkStatisticsDCmd::add();
}

MMTkSpaceUsage MMTkHeap::total_usage() const {
  const MMTkHeapUsage usage = MMTk::calls().usage();
  const size_t used = usage.eden.used + usage.survivor.used + usage.old.used;
  const size_t capacity = usage.eden.capacity + usage.survivor.capacity + usage.old.capacity;
  return {MIN2(used, MaxHeapSize), MIN2(capacity, MaxHeapSize), MaxHeapSize};
}

size_t MMTkHeap::unused() const {
  const MMTkSpaceUsage total = total_usage();
  return total.capacity - total.used;
}

MemoryUsage MMTkHeap::memory_usage() {
  const MMTkSpaceUsage total = total_usage();
  return MemoryUsage(InitialHeapSize, total.used, total.capacity, total.max);
}

// HotSpot keeps the end of a TLAB for a filler and for prefetches. There are no fillers here, and
// a prefetch cannot fault, so that end need not exist, unless HotSpot writes to the whole TLAB.
size_t MMTkHeap::unbacked_tlab_words() const {
  return ZeroTLAB || ZapTLAB ? 0 : ThreadLocalAllocBuffer::alignment_reserve();
}

// Compiled code puts into a TLAB whatever fits, so none may have room for more than the plan can
// move.
size_t MMTkHeap::max_tlab_size() const {
  if (!UseTLAB || _traits.max_buffer_bytes == 0) {
    return CollectedHeap::max_tlab_size();  // HotSpot still checks its TLAB flags against this.
  }
  return _traits.max_buffer_bytes / HeapWordSize + unbacked_tlab_words();
}

// On failure HotSpot tries `mem_allocate`, which collects.
HeapWord* MMTkHeap::allocate_new_tlab(size_t min_words, size_t desired_words, size_t* words) {
  const size_t unbacked = unbacked_tlab_words();
  desired_words = MAX2(min_words, MMTkTLABs::prepare_refill(Thread::current(), desired_words));
  const MMTkBuffer buffer =
      MMTk::calls().allocate_buffer(MMTkMutators::current(), (min_words - unbacked) * HeapWordSize,
                                    (desired_words - unbacked) * HeapWordSize);
  *words = buffer.start != nullptr ? buffer.bytes / HeapWordSize + unbacked : 0;
  return buffer.start;
}

HeapWord* MMTkHeap::mem_allocate(size_t words, bool* overhead_limit_exceeded) {
  JavaThread* thread = JavaThread::current();
  MMTkMutator* mutator = MMTkMutators::of(thread);
  const bool starting = !is_init_completed();
  if (_traits.pump_places != nullptr) {
    MMTkPumps::count_for_sampling(thread, words * HeapWordSize);
  }
  while (true) {
    // The count changes only at a safepoint, and there is none from here to the request.
    const uint collections = total_collections();
    HeapWord* result = MMTk::calls().allocate(mutator, words * HeapWordSize, /*may_grow=*/starting);
    if (result == nullptr && starting) {
      vm_exit_during_initialization("The heap is too small to start the JVM; raise -Xms and -Xmx");
    }
    // A thread that holds the GC locker would wait for itself.
    if (result != nullptr || !_traits.collects || thread->in_critical()) {
      return result;
    }
    if (MMTkRelease::await_put_off_collection()) {
      continue;
    }
    VM_MMTkCollectForAllocation operation(mutator, words, collections);
    VMThread::execute(&operation);
    if (operation.has_collected()) {
      *overhead_limit_exceeded = operation.overhead_limit_exceeded();
      return operation.result();
    }
  }
}

// Returns false if the request is not one for a concurrent cycle.
bool MMTkHeap::collects_concurrently(GCCause::Cause cause) {
  if (!_has_pause_goal) {
    return false;
  }
  if (cause == GCCause::_metadata_GC_threshold || MMTkRelease::is_for_code_cache(cause)) {
    if (!MMTk::calls().is_marking()) {
      MMTk::calls().request_cycle();
    }
    return true;
  }
  if (ExplicitGCInvokesConcurrent && GCCause::is_user_requested_gc(cause)) {
    const uint64_t cycle = MMTk::calls().request_cycle();
    ThreadBlockInVM blocked(JavaThread::current());
    MMTk::calls().await_cycle(cycle);
    return true;
  }
  return false;
}

// Under a pause goal the metaspace grows while a cycle unloads classes, unless it is at its limit.
MetaWord* MMTkHeap::satisfy_failed_metadata_allocation(ClassLoaderData* loader, size_t words,
                                                       Metaspace::MetadataType type) {
  MetaWord* result = nullptr;
  if (collects_concurrently(GCCause::_metadata_GC_threshold)) {
    result = loader->metaspace_non_null()->expand_and_allocate(words, type);
  }
  if (result == nullptr && _is_ours) {
    result = CollectedHeap::satisfy_failed_metadata_allocation(loader, words, type);
  }
  return result;
}

void MMTkHeap::collect(GCCause::Cause cause) {
  if (!collects_concurrently(cause)) {
    collect_in_pause(cause);
  }
}

void MMTkHeap::collect_in_pause(GCCause::Cause cause) {
  if (!_traits.collects || MMTkRelease::is_stale_request(cause)) {
    return;
  }
  const bool young = MMTkRelease::is_repeated_request(cause) || cause == GCCause::_wb_young_gc ||
                     cause == GCCause::_scavenge_alot;
  VM_MMTkCollect operation(total_collections(), total_full_collections(), cause, !young);
  VMThread::execute(&operation);
}

void MMTkHeap::do_full_collection(bool clear_all_soft_refs) {
  if (_traits.collects && !MMTkRelease::puts_off_collection()) {
    MMTkPause::collect(/*full=*/true, clear_all_soft_refs);
  }
}

void MMTkHeap::count_collection(bool was_full) {
  increment_total_collections(was_full);
  if (was_full) {
    record_whole_heap_examined_timestamp();
  }
  update_capacity_and_used_at_gc();
  MMTkTLABs::after_collection();
}

void MMTkHeap::register_nmethod(nmethod* method) { ScavengableNMethods::register_nmethod(method); }

void MMTkHeap::unregister_nmethod(nmethod* method) {
  ScavengableNMethods::unregister_nmethod(method);
}

void MMTkHeap::verify_nmethod(nmethod* method) { ScavengableNMethods::verify_nmethod(method); }

void MMTkHeap::object_iterate(ObjectClosure* closure) {
  auto visit = [](void* context, oopDesc* object) {
    static_cast<ObjectClosure*>(context)->do_object(object);
  };
  MMTk::calls().walk_heap(nullptr, visit, closure);
}

void MMTkHeap::find_instances(Klass* klass, GrowableArray<oop>* instances) {
  auto add = [](void* context, oopDesc* object) {
    static_cast<GrowableArray<oop>*>(context)->append(object);
  };
  const MMTkSubclasses wanted = {klass, klass->super_check_offset()};
  MMTk::calls().walk_heap(&wanted, add, instances);
}

void MMTkHeap::verify(VerifyOption option) {
  auto check = [](void*, oopDesc* object) {
    guarantee(MMTkRelease::is_object(object), PTR_FORMAT " is no object", p2i(object));
  };
  MMTk::calls().walk_heap(nullptr, check, nullptr);
}

GrowableArray<GCMemoryManager*> MMTkHeap::memory_managers() { return _monitoring->managers(); }

GrowableArray<MemoryPool*> MMTkHeap::memory_pools() { return _monitoring->pools(); }

void MMTkHeap::gc_threads_do(ThreadClosure* closure) const {
  MMTkWorkerThread::threads_do(closure);
  if (MMTkCycleThread::thread() != nullptr) {
    closure->do_thread(MMTkCycleThread::thread());
  }
  if (MMTkPeriodicThread::thread() != nullptr) {
    closure->do_thread(MMTkPeriodicThread::thread());
  }
}

static void print_space(outputStream* st, const char* name, MMTkSpaceUsage space) {
  st->print_cr(" %-16s total %zuK, used %zuK", name, space.capacity / K, space.used / K);
}

bool MMTkHeap::print_spaces(outputStream* st) const {
  if (_reserved.is_empty()) {
    return false;
  }
  print_space(st, _name, total_usage());
  if (_traits.has_generations) {
    const MMTkHeapUsage usage = MMTk::calls().usage();
    print_space(st, " eden", usage.eden);
    print_space(st, " survivor", usage.survivor);
    print_space(st, " old", usage.old);
  }
  return true;
}

bool MMTkHeap::print_location(outputStream* st, void* address) const {
  if (MMTkRelease::is_object(address)) {
    st->print(PTR_FORMAT " is an oop: ", p2i(address));
    cast_to_oop(address)->print_on(st);
  } else if (is_in(address)) {
    st->print_cr(PTR_FORMAT " points into the MMTk heap", p2i(address));
  }
  return is_in(address);
}
