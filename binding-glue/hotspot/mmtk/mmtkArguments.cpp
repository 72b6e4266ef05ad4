#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkArguments.hpp"
#include "gc/mmtk/mmtkIgnoredFlags.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/shared/gc_globals.hpp"
#include "runtime/arguments.hpp"
#include "runtime/globals_extension.hpp"
#include "runtime/java.hpp"

void MMTkArguments::initialize_alignments() {
  HeapAlignment = 2 * M;
  // It only bounds -XX:SurvivorRatio, so it is Parallel's.
  SpaceAlignment = 512 * K;
}

// MMTk's own options win over the flags, which then report what is in force.
void MMTkArguments::configure_mmtk() {
  initialize_heap_sizes();
  MMTk::load();
  const MMTkFlags flags = {
      ThirdPartyHeapOptions,
      InitialHeapSize,
      MaxHeapSize,
      ParallelGCThreads > 0 ? ParallelGCThreads : static_cast<uint>(os::active_processor_count()),
      FLAG_IS_DEFAULT(NewSize) ? 0 : NewSize,
      FLAG_IS_DEFAULT(MaxNewSize) ? 0 : MaxNewSize,
      FLAG_IS_DEFAULT(NewRatio) ? 0 : NewRatio,
      FLAG_IS_DEFAULT(SurvivorRatio) ? 0 : SurvivorRatio,
      MaxTenuringThreshold,
      FLAG_IS_DEFAULT(MaxGCPauseMillis) ? 0 : MaxGCPauseMillis,
      ConcGCThreads,
      ParallelGCThreads > 0,
      UseTransparentHugePages,
      AlwaysPreTouch,
      strcmp(NativeMemoryTracking, "off") != 0,
  };
  _settings = MMTk::calls().configure(&flags);
  if (SoftMaxHeapSize <= MaxHeapSize) {  // Or else HotSpot refuses it.
    SoftMaxHeapSize = MIN2(SoftMaxHeapSize, _settings.max_bytes);
  }
  MaxHeapSize = _settings.max_bytes;
  InitialHeapSize = _settings.initial_bytes;
  MinHeapSize = MIN2(MinHeapSize, InitialHeapSize);
  ParallelGCThreads = static_cast<uint>(_settings.workers);
}

void MMTkArguments::initialize() {
  GCArguments::initialize();
  if (ObjectAlignmentInBytes != BytesPerWord) {
    vm_exit_during_initialization("An MMTk heap needs -XX:ObjectAlignmentInBytes=8");
  }
  if (NewRatio == 0) {
    vm_exit_during_initialization("-XX:NewRatio must be at least 1");
  }
  configure_mmtk();
  mmtk_warn_of_ignored_flags(_settings);
  MMTkRelease::fit_flags(_settings);
  if (!_settings.can_deduplicate) {
    FLAG_SET_ERGO(UseStringDeduplication, false);
  }
  // As under Parallel, they bind only if they are given.
  if (FLAG_IS_DEFAULT(MinHeapFreeRatio)) {
    FLAG_SET_DEFAULT(MinHeapFreeRatio, 0);
  }
  if (FLAG_IS_DEFAULT(MaxHeapFreeRatio)) {
    FLAG_SET_DEFAULT(MaxHeapFreeRatio, 100);
  }

  if (UseCompressedOops &&
      _settings.least_address_space > Arguments::max_heap_for_compressed_oops()) {
    if (FLAG_IS_CMDLINE(UseCompressedOops)) {
      warning("Max heap size too large for Compressed Oops");
    }
    FLAG_SET_ERGO(UseCompressedOops, false);
  }

  if (!_settings.is_ours || !ClassUnloading) {
    // No class is unloaded, so no collection can make room in the metaspace: let it grow freely.
    FLAG_SET_ERGO(MetaspaceSize, MaxMetaspaceSize);
  }
}

void MMTkArguments::apply_sizing_flags() {
  const MMTkSizingFlags flags = {
      FLAG_IS_DEFAULT(GCTimeRatio) ? 0 : 1 / (1.0 + static_cast<double>(GCTimeRatio)),
      MinHeapFreeRatio,
      MaxHeapFreeRatio,
      FLAG_IS_DEFAULT(SoftMaxHeapSize) || FLAG_IS_ERGO(SoftMaxHeapSize) ? SIZE_MAX
                                                                        : SoftMaxHeapSize,
  };
  MMTk::calls().set_sizing_flags(&flags);
}

// It goes to stderr, as MMTk's messages do. The JDK's own tools, such as jcmd, inherit the variable
// but are not meant.
void MMTkArguments::warn_of_unused_plan(const char* collector) {
  const char* plan = getenv("MMTK_PLAN");
  const bool is_set = plan != nullptr && plan[strspn(plan, " \t\r\n")] != '\0';
  if (is_set && PrintWarnings && Arguments::get_property("application.home") == nullptr) {
    fprintf(stderr,
            "numagc: warning: MMTK_PLAN is set, but the collector is %s; "
            "MMTk needs -XX:+UseThirdPartyHeap in its place\n",
            collector);
  }
}

// The preferred size, unless less would do and allows cheaper compressed oops, or any.
static size_t compressed_reservation(const MMTkSettings& settings) {
  const size_t with_base = Arguments::max_heap_for_compressed_oops();
  const size_t beside_heap = HeapBaseMinAddress + CompressedClassSpaceSize;
  const size_t zero_based = with_base - MIN2(with_base, beside_heap);
  const size_t limit = settings.least_address_space <= zero_based ? zero_based : with_base;
  const size_t preferred = align_up(settings.preferred_address_space, MMTkArguments::chunk_bytes);
  return MIN2(preferred, align_down(limit, MMTkArguments::chunk_bytes));
}

CollectedHeap* MMTkArguments::create_heap() {
  return MMTkRelease::create_heap(_settings,
                                  UseCompressedOops ? compressed_reservation(_settings) : 0);
}
