// The barrier set for MMTk's built-in plans: MMTk's object barrier, or none.
//
// Nearly all of HotSpot includes this header, so a change here costs a whole
// rebuild. It therefore holds only the forwarding to out-of-line functions.

#ifndef SHARE_GC_MMTK_MMTKOBJECTBARRIERSET_HPP
#define SHARE_GC_MMTK_MMTKOBJECTBARRIERSET_HPP

#include "gc/shared/barrierSet.hpp"

class MMTkObjectBarrierSet : public BarrierSet {
 public:
  MMTkObjectBarrierSet();

  // A reference field of `holder` has been stored to.
  static void object_written(oop holder);
  // The `count` reference slots from `first` on have been stored to.
  static void slots_written(void* first, size_t count);

  void on_slowpath_allocation_exit(JavaThread* thread, oop new_obj) override;
  void on_thread_create(Thread* thread) override;
  void on_thread_destroy(Thread* thread) override;
  void on_thread_attach(Thread* thread) override;
  void on_thread_detach(Thread* thread) override;
  void print_on(outputStream* st) const override;

  template <DecoratorSet decorators, typename BarrierSetT = MMTkObjectBarrierSet>
  class AccessBarrier : public BarrierSet::AccessBarrier<decorators, BarrierSetT> {
    using Plain = BarrierSet::AccessBarrier<decorators, BarrierSetT>;

   public:
    template <typename T>
    static void oop_store_in_heap(T* slot, oop value) {
      Plain::oop_store_in_heap(slot, value);
      slots_written((void*)slot, 1);
    }

    static void oop_store_in_heap_at(oop holder, ptrdiff_t offset, oop value) {
      Plain::oop_store_in_heap_at(holder, offset, value);
      object_written(holder);
    }

    template <typename T>
    static oop oop_atomic_cmpxchg_in_heap(T* slot, oop expected, oop value) {
      oop found = Plain::oop_atomic_cmpxchg_in_heap(slot, expected, value);
      slots_written((void*)slot, 1);
      return found;
    }

    static oop oop_atomic_cmpxchg_in_heap_at(oop holder, ptrdiff_t offset, oop expected,
                                             oop value) {
      oop found = Plain::oop_atomic_cmpxchg_in_heap_at(holder, offset, expected, value);
      object_written(holder);
      return found;
    }

    template <typename T>
    static oop oop_atomic_xchg_in_heap(T* slot, oop value) {
      oop found = Plain::oop_atomic_xchg_in_heap(slot, value);
      slots_written((void*)slot, 1);
      return found;
    }

    static oop oop_atomic_xchg_in_heap_at(oop holder, ptrdiff_t offset, oop value) {
      oop found = Plain::oop_atomic_xchg_in_heap_at(holder, offset, value);
      object_written(holder);
      return found;
    }

    template <typename T>
    static bool oop_arraycopy_in_heap(arrayOop from, size_t from_offset, T* from_raw, arrayOop to,
                                      size_t to_offset, T* to_raw, size_t length) {
      bool complete =
          Plain::oop_arraycopy_in_heap(from, from_offset, from_raw, to, to_offset, to_raw, length);
      slots_written(to_raw != nullptr ? (void*)to_raw : cast_from_oop<char*>(to) + to_offset,
                    length);
      return complete;
    }

    static void clone_in_heap(oop from, oop to, size_t words) {
      Plain::clone_in_heap(from, to, words);
      object_written(to);
    }
  };
};

template <>
struct BarrierSet::GetName<MMTkObjectBarrierSet> {
  static const BarrierSet::Name value = BarrierSet::MMTkObjectBarrierSet;
};

template <>
struct BarrierSet::GetType<BarrierSet::MMTkObjectBarrierSet> {
  using type = ::MMTkObjectBarrierSet;
};

#endif  // SHARE_GC_MMTK_MMTKOBJECTBARRIERSET_HPP
