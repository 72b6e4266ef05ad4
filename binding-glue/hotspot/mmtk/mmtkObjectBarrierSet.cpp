#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkObjectBarrierSet.hpp"
#include "gc/mmtk/mmtkLogBits.hpp"
#include "gc/mmtk/mmtkMutators.hpp"
#include "gc/mmtk/mmtkObjectBarrierAssembler.hpp"
#include "gc/mmtk/mmtkObjectBarrierC1.hpp"
#include "gc/mmtk/mmtkObjectBarrierC2.hpp"
#include "gc/mmtk/mmtkPumps.hpp"
#include "gc/mmtk/mmtkReleaseTypes.hpp"

static bool has_barrier() { return MMTkLogBits::base() != nullptr; }

// No plan has both a barrier and pumps.
template <typename Barrier, typename Pumps, typename Plain>
static Plain* code_generator() {
  if (has_barrier()) {
    return new Barrier();
  }
  return MMTkPumps::places() != nullptr ? new Pumps() : new Plain();
}

MMTkObjectBarrierSet::MMTkObjectBarrierSet()
    : BarrierSet(
          code_generator<MMTkObjectBarrierAssembler, MMTkPumpAssembler, BarrierSetAssembler>(),
          code_generator<MMTkObjectBarrierC1, BarrierSetC1, BarrierSetC1>(),
          code_generator<MMTkObjectBarrierC2, MMTkPumpC2, BarrierSetC2>(),
          MMTK_DEFAULT_BARRIER_PARTS, FakeRtti(BarrierSet::MMTkObjectBarrierSet)) {}

void MMTkObjectBarrierSet::object_written(oop holder) {
  if (has_barrier() && MMTkLogBits::is_set(holder)) {
    MMTk::calls().object_written(MMTkMutators::current(), holder);
  }
}

void MMTkObjectBarrierSet::slots_written(void* first, size_t count) {
  if (has_barrier() && count > 0) {
    MMTk::calls().slots_written(MMTkMutators::current(), first, count);
  }
}

// C2 initialises a new object without barriers, but a collection on the way out of the slow path
// may have made the object old.
void MMTkObjectBarrierSet::on_slowpath_allocation_exit(JavaThread* thread, oop new_obj) {
  object_written(new_obj);
}

void MMTkObjectBarrierSet::on_thread_create(Thread* thread) { MMTkMutators::on_create(thread); }

void MMTkObjectBarrierSet::on_thread_destroy(Thread* thread) {
  assert(MMTkMutators::of(thread) == nullptr, "detached before");
}

void MMTkObjectBarrierSet::on_thread_attach(Thread* thread) {
  BarrierSet::on_thread_attach(thread);
  MMTkMutators::on_attach(thread);
}

void MMTkObjectBarrierSet::on_thread_detach(Thread* thread) { MMTkMutators::on_detach(thread); }

void MMTkObjectBarrierSet::print_on(outputStream* st) const {
  st->print_cr("MMTk log bits: " PTR_FORMAT, p2i(MMTkLogBits::base()));
}
