// The names and headers that JDK 17 has for what every release has.

#ifndef SHARE_GC_MMTK_MMTKRELEASETYPES_HPP
#define SHARE_GC_MMTK_MMTKRELEASETYPES_HPP

#include "gc/shared/generationCounters.hpp"
#include "gc/shared/isGCActiveMark.hpp"
#include "memory/virtualspace.hpp"
#include "oops/compressedOops.hpp"
#include "runtime/nonJavaThread.hpp"
#include "runtime/perfData.hpp"

// Applies `product` to the collectors' product flags, and `other` to all else in their list.
#define MMTK_GC_FLAGS(product, other) GC_FLAGS(other, other, product, product, other, other, other)

// The arguments of a barrier set that follow those for the compilers.
#define MMTK_DEFAULT_BARRIER_PARTS /*barrier_set_nmethod=*/ nullptr

using MMTkGCActiveMark = IsGCActiveMark;

class MMTkGCThread : public NamedThread {
 public:
  static const os::ThreadType os_type = os::pgc_thread;
  bool is_GC_task_thread() const override { return true; }
};

class MMTkGenerationCounters : public GenerationCounters {
 public:
  MMTkGenerationCounters(const char* name, int ordinal, int spaces, size_t max)
      : GenerationCounters(name, ordinal, spaces, 0, max, /*curr_capacity=*/size_t(0)) {}

  void set_capacity(size_t bytes) { _current_size->set_value(bytes); }
};

#endif  // SHARE_GC_MMTK_MMTKRELEASETYPES_HPP
