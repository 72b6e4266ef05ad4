#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkCardBarrierSet.hpp"
#include "gc/mmtk/mmtkMutators.hpp"
#include "gc/mmtk/mmtkRelease.hpp"

MMTkCardBarrierSet::MMTkCardBarrierSet(MemRegion heap, void* card_table_base)
    : CardTableBarrierSet(MMTkRelease::create_card_table(heap, card_table_base)) {
  initialize();
}

void MMTkCardBarrierSet::on_thread_create(Thread* thread) { MMTkMutators::on_create(thread); }

void MMTkCardBarrierSet::on_thread_attach(Thread* thread) {
  CardTableBarrierSet::on_thread_attach(thread);
  MMTkMutators::on_attach(thread);
}

void MMTkCardBarrierSet::on_thread_detach(Thread* thread) {
  CardTableBarrierSet::on_thread_detach(thread);
  MMTkMutators::on_detach(thread);
}
