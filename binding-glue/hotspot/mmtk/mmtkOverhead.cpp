#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkOverhead.hpp"
#include "gc/shared/collectedHeap.hpp"
#include "gc/shared/gc_globals.hpp"
#include "memory/universe.hpp"

Ticks MMTkOverhead::_since;
Tickspan MMTkOverhead::_paused;
uint MMTkOverhead::_fruitless = 0;

bool MMTkOverhead::is_little(size_t room) { return room < MaxHeapSize / 100 * GCHeapFreeLimit; }

void MMTkOverhead::record(const MMTkOutcome& outcome, Tickspan pause) {
  _paused += pause;
  if (outcome.full) {
    const Ticks now = Ticks::now();
    const bool costly = _paused.seconds() * 100 > (now - _since).seconds() * GCTimeLimit;
    if (Universe::heap()->gc_cause() == GCCause::_allocation_failure) {
      _fruitless = costly && is_little(outcome.room) ? _fruitless + 1 : 0;
    }
    _since = now;
    _paused = Tickspan();
  }
}

bool MMTkOverhead::take_exceeded() {
  const bool exceeded = UseGCOverheadLimit && _fruitless >= GCOverheadLimitThreshold;
  if (exceeded) {
    _fruitless = 0;
  }
  return exceeded;
}
