// The names and headers that JDK 25 has for what every release has.

#ifndef SHARE_GC_MMTK_MMTKRELEASETYPES_HPP
#define SHARE_GC_MMTK_MMTKRELEASETYPES_HPP

#include "gc/shared/generationCounters.hpp"
#include "gc/shared/isGCActiveMark.hpp"
#include "memory/reservedSpace.hpp"
#include "oops/compressedKlass.hpp"
#include "runtime/javaThread.hpp"
#include "runtime/nonJavaThread.hpp"

// Applies `product` to the collectors' product flags, and `other` to all else in their list.
#define MMTK_GC_FLAGS(product, other) GC_FLAGS(other, other, product, product, other, other)

// The arguments of a barrier set that follow those for the compilers.
#define MMTK_DEFAULT_BARRIER_PARTS /*barrier_set_nmethod=*/ \
  nullptr, /*barrier_set_stack_chunk=*/nullptr

using MMTkGCActiveMark = IsSTWGCActiveMark;

class MMTkGCThread : public NamedThread {
 public:
  static const os::ThreadType os_type = os::gc_thread;
  bool is_Worker_thread() const override { return true; }
};

class MMTkGenerationCounters : public GenerationCounters {
 public:
  MMTkGenerationCounters(const char* name, int ordinal, int spaces, size_t max)
      : GenerationCounters(name, ordinal, spaces, 0, max, /*curr_capacity=*/0) {}

  void set_capacity(size_t bytes) { update_all(bytes); }
};

#endif  // SHARE_GC_MMTK_MMTKRELEASETYPES_HPP
