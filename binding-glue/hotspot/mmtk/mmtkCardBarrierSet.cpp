#include "precompiled.hpp"
#include "gc/mmtk/mmtkCardBarrierSet.hpp"
#include "gc/mmtk/mmtkMutators.hpp"
#include "gc/shared/cardTable.hpp"

class MMTkCardTable : public CardTable {
 public:
  MMTkCardTable(MemRegion heap, void* base) : CardTable(heap) {
    _byte_map_base = static_cast<CardValue*>(base);
    _byte_map = _byte_map_base + (p2i(heap.start()) >> card_shift);
    _byte_map_size = heap.byte_size() >> card_shift;
  }

  bool is_in_young(oop object) const override { return MMTk::calls().may_be_young(object); }
  void invalidate(MemRegion region) override { dirty_MemRegion(region); }
};

MMTkCardBarrierSet::MMTkCardBarrierSet(MemRegion heap, void* card_table_base)
    : CardTableBarrierSet(new MMTkCardTable(heap, card_table_base)) {
  initialize();
}

void MMTkCardBarrierSet::on_thread_create(Thread* thread) { MMTkMutators::on_create(thread); }

void MMTkCardBarrierSet::on_thread_attach(Thread* thread) { MMTkMutators::on_attach(thread); }

void MMTkCardBarrierSet::on_thread_detach(Thread* thread) {
  CardTableBarrierSet::on_thread_detach(thread);
  MMTkMutators::on_detach(thread);
}
