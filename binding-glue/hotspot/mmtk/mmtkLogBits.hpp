// MMTk's log bits: one for each word of the heap. That of an object's first word is set while the
// object is old and not yet remembered, and a store into it must then tell MMTk.

#ifndef SHARE_GC_MMTK_MMTKLOGBITS_HPP
#define SHARE_GC_MMTK_MMTKLOGBITS_HPP

#include "gc/mmtk/mmtkHeap.hpp"

class MMTkLogBits : AllStatic {
 public:
  // The bit of address `a` is bit `(a >> bit_shift) & bit_mask` of `base()[a >> byte_shift]`.
  static const int bit_shift = LogBytesPerWord;
  static const int bit_mask = BitsPerByte - 1;
  static const int byte_shift = bit_shift + LogBitsPerByte;

  // Null under a plan without a barrier.
  static address base() { return static_cast<address>(MMTkHeap::heap()->traits().log_bits_base); }

  static bool is_set(oop object) {
    const uintptr_t a = cast_from_oop<uintptr_t>(object);
    return (Atomic::load(base() + (a >> byte_shift)) >> ((a >> bit_shift) & bit_mask)) & 1;
  }
};

#endif  // SHARE_GC_MMTK_MMTKLOGBITS_HPP
