// Turns the JVM's flags into MMTk's options, and fits the other flags to the result.

#ifndef SHARE_GC_MMTK_MMTKARGUMENTS_HPP
#define SHARE_GC_MMTK_MMTKARGUMENTS_HPP

#include "gc/mmtk/mmtkLibrary.hpp"
#include "gc/shared/gcArguments.hpp"

class MMTkArguments : public GCArguments {
  MMTkSettings _settings;

  void initialize_alignments() override;
  void configure_mmtk();

 public:
  // MMTk manages addresses in chunks of this size.
  static const size_t chunk_bytes = 4 * M;

  // For a JVM that runs another collector, of this name.
  static void warn_of_unused_plan(const char* collector);
  // At start-up and before each collection, since a tool may have changed them.
  static void apply_sizing_flags();

  void initialize() override;
  size_t conservative_max_heap_alignment() override { return chunk_bytes; }
  size_t heap_virtual_to_physical_ratio() override { return 3; }
  CollectedHeap* create_heap() override;
};

#endif  // SHARE_GC_MMTK_MMTKARGUMENTS_HPP
