#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/mmtk/mmtkCompactHeaders.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkMutators.hpp"
#include "gc/mmtk/mmtkObjectLayout.hpp"
#include "gc/mmtk/mmtkPrivateMember.hpp"
#include "gc/shared/ageTable.hpp"
#include "gc/shared/cardTable.hpp"
#include "gc/shared/gcLocker.inline.hpp"
#include "gc/shared/locationPrinter.hpp"
#include "memory/memoryReserver.hpp"
#include "memory/metaspace.hpp"
#include "oops/oop.inline.hpp"
#include "oops/stackChunkOop.hpp"
#include "runtime/continuationJavaClasses.hpp"
#include "runtime/java.hpp"

MMTK_PRIVATE_MEMBER(mmtk_chunk_size_offset, &jdk_internal_vm_StackChunk::_size_offset, int*);

namespace {

class Heap : public MMTkHeap {
 public:
  Heap(const MMTkSettings& settings, size_t reservation) : MMTkHeap(settings, reservation) {
    GCLocker::initialize();
  }

  // Frames are added only to a chunk that no collection has scanned. Under MMTk's own plans such a
  // chunk is new, and needs no barrier.
  bool requires_barriers(stackChunkOop chunk) const override {
    return traits().has_generations && !MMTk::calls().may_be_young(chunk);
  }

  void pin_object(JavaThread* thread, oop object) override {
    is_ours() ? MMTk::calls().pin(object) : GCLocker::enter(thread);
  }
  void unpin_object(JavaThread* thread, oop object) override {
    is_ours() ? MMTk::calls().unpin(object) : GCLocker::exit(thread);
  }

  bool can_load_archived_objects() const override { return true; }
  HeapWord* allocate_loaded_archive_space(size_t words) override {
    return MMTk::calls().allocate_archive(MMTkMutators::current(), words * HeapWordSize);
  }
  void complete_loaded_archive_space(MemRegion space) override {
    // HotSpot stores into these objects before it has loaded any class, and a barrier may size
    // them.
    mmtk_describe_objects();
    for (HeapWord* next = space.start(); next < space.end();) {
      const oop object = cast_to_oop(next);
      const size_t words = object->size();
      MMTk::calls().add_archived_object(MMTkMutators::current(), object, words * HeapWordSize);
      next += words;
    }
  }

  void print_heap_on(outputStream* st) const override { print_spaces(st); }
  void print_gc_on(outputStream* st) const override { BarrierSet::barrier_set()->print_on(st); }
};

class Cards : public CardTable {
 public:
  // MMTk's cards have this size, whatever GCCardSizeInBytes says.
  static void set_card_size() {
    _card_shift = 9;
    _card_size = 1 << _card_shift;
    _card_size_in_words = _card_size / HeapWordSize;
  }

  Cards(MemRegion heap, void* base) : CardTable(heap) {
    _byte_map_base = static_cast<CardValue*>(base);
    _byte_map = _byte_map_base + (p2i(heap.start()) >> _card_shift);
    _byte_map_size = heap.byte_size() >> _card_shift;
    _covered[0] = heap;
  }

  bool is_in_young(const void* object) const override {
    return MMTk::calls().may_be_young(cast_to_oop(object));
  }
};

STATIC_ASSERT(Klass::InstanceRefKlassKind == 1 && Klass::InstanceMirrorKlassKind == 2);
STATIC_ASSERT(Klass::InstanceClassLoaderKlassKind == 3 && Klass::InstanceStackChunkKlassKind == 4);
STATIC_ASSERT(sizeof(Klass::KlassKind) == BytesPerShort);

struct KindOffset : Klass {
  static size_t get() { return offset_of(KindOffset, _kind); }
};

}  // namespace

void MMTkRelease::fit_flags(const MMTkSettings& settings) {
  if (UseCompactObjectHeaders && settings.needs_two_words) {
    vm_exit_during_initialization(
        settings.plan, "it cannot hold the one-word objects of -XX:+UseCompactObjectHeaders");
  }
  MMTkCompactHeaders::fit_class_space(/*archive_bytes=*/0, M);
}

CollectedHeap* MMTkRelease::create_heap(const MMTkSettings& settings, size_t reservation) {
  return new Heap(settings, reservation);
}

ReservedHeapSpace MMTkRelease::reserve_heap(size_t bytes, size_t alignment) {
  return HeapReserver::reserve(bytes, alignment, os::vm_page_size(), nullptr);
}

CardTable* MMTkRelease::create_card_table(MemRegion heap, void* base) {
  Cards::set_card_size();
  return new Cards(heap, base);
}

void MMTkRelease::describe_objects(MMTkObjectLayout& layout) {
  layout.klass_kind = KindOffset::get();
  layout.chunk_stack_words = *mmtk_chunk_size_offset();
  if (UseCompactObjectHeaders) {
    MMTkCompactHeaders::check_class_range();
    layout.klass_pointer = MMTkKlassPointer::Compact;
  }
}

// A request waits for the GC locker before it goes to the VM thread, so none is put off.
bool MMTkRelease::puts_off_collection() { return false; }

bool MMTkRelease::await_put_off_collection() { return false; }

bool MMTkRelease::is_repeated_request(GCCause::Cause) { return false; }

bool MMTkRelease::is_stale_request(GCCause::Cause) { return false; }

bool MMTkRelease::is_for_code_cache(GCCause::Cause cause) {
  return cause == GCCause::_codecache_GC_threshold || cause == GCCause::_codecache_GC_aggressive;
}

// HotSpot's test refuses an archived object whose class has yet to be loaded.
bool MMTkRelease::is_object(void* address) {
  HeapWord* const start = static_cast<HeapWord*>(address);
  return LocationPrinter::is_valid_obj(address) ||
         (is_object_aligned(start) && Universe::heap()->is_in(start) &&
          os::is_readable_range(start, start + oopDesc::header_size()) &&
          Metaspace::is_in_shared_metaspace(
              static_cast<oopDesc*>(address)->klass_without_asserts()));
}

void MMTkRelease::advance_sampler(Thread* thread, size_t bytes) {
  thread->heap_sampler().inc_outside_tlab_bytes(bytes);
}

void MMTkRelease::print_age_table(AgeTable& table, uint) { table.print_age_table(); }

void MMTkRelease::retire_tlab(Thread* thread, ThreadLocalAllocStats* stats) {
  thread->retire_tlab(stats);
}

void MMTkRelease::log_heap_before_gc() { Universe::heap()->print_before_gc(); }

void MMTkRelease::log_heap_after_gc() { Universe::heap()->print_after_gc(); }
