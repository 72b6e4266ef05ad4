#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkPumps.hpp"
#include "gc/mmtk/mmtkMutators.hpp"
#include "gc/mmtk/mmtkPrivateMember.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "prims/jvmtiExport.hpp"
#include "runtime/thread.hpp"

MMTK_PRIVATE_MEMBER(mmtk_allocated_bytes, &Thread::_allocated_bytes, jlong Thread::*);

int MMTkPumps::allocated_bytes_offset() {
  const Thread* thread = Thread::current();
  return static_cast<int>(pointer_delta(&(thread->*mmtk_allocated_bytes()), thread, 1));
}

// Only an object that finds its pump empty stands for the inline ones. Each size class then gets
// its share of the samples, and the objects that always take the slow path get no more than theirs.
void MMTkPumps::count_for_sampling(JavaThread* thread, size_t bytes) {
  jlong& sampled = MMTkMutators::data(thread)->sampled_bytes;
  const MMTkPumpPlace place = place_of(bytes);
  const address pump = reinterpret_cast<address>(MMTkMutators::of(thread)) + place.offset;
  if (place.cell_bytes > 0 && reinterpret_cast<MMTkPump*>(pump)->cursor == nullptr) {
    const jlong allocated = thread->*mmtk_allocated_bytes();
    if (allocated > sampled && JvmtiExport::should_post_sampled_object_alloc()) {
      MMTkRelease::advance_sampler(thread, static_cast<size_t>(allocated - sampled));
    }
    sampled = allocated;
  }
  sampled += static_cast<jlong>(bytes);
}
