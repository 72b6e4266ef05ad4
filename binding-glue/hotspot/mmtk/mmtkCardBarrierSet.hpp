// HotSpot's own card barrier, over a table that MMTk maps and cleans.

#ifndef SHARE_GC_MMTK_MMTKCARDBARRIERSET_HPP
#define SHARE_GC_MMTK_MMTKCARDBARRIERSET_HPP

#include "gc/shared/cardTableBarrierSet.hpp"

class MMTkCardBarrierSet : public CardTableBarrierSet {
 public:
  MMTkCardBarrierSet(MemRegion heap, void* card_table_base);

  void on_thread_create(Thread* thread) override;
  void on_thread_attach(Thread* thread) override;
  void on_thread_detach(Thread* thread) override;
};

#endif  // SHARE_GC_MMTK_MMTKCARDBARRIERSET_HPP
