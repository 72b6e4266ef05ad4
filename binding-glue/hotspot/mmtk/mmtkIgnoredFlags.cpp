#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkIgnoredFlags.hpp"
#include "gc/mmtk/mmtkReleaseTypes.hpp"
#include "gc/shared/gc_globals.hpp"
#include "logging/log.hpp"
#include "runtime/flags/jvmFlag.hpp"
#include "utilities/ostream.hpp"

#define NAME(type, name, ...) #name,
#define NOTHING(...)

// Those of every collector in this JVM, and those for the heap that HotSpot keeps elsewhere.
static const char* const collector_flags[] = {"AllocateHeapAt",      "MaxHeapFreeRatio",
                                              "MinHeapFreeRatio",    "ShrinkHeapInSteps",
                                              "UseLargePages",       "UseNUMA",
                                              "UseNUMAInterleaving", "UseStringDeduplication",
                                              "MetaspaceSize",       MMTK_GC_FLAGS(NAME, NOTHING)};

// Each list is the starts of names, each after a blank.
static const char* const under_every_plan =
    " ActiveProcessorCount AlwaysActAsServer DisableExplicitGC ErgoHeapSizeLimit GCHeapFreeLimit"
    " GCTimeLimit InitialHeapSize InitialRAM MaxHeapSize MaxRAM MinHeapSize MinRAM"
    " NeverActAsServer ParallelGCThreads PrintGC ThirdPartyHeapOptions UseEpsilonGC UseG1GC"
    " UseGCOverheadLimit UseHotSpotGCNames UseParallelGC UseSerialGC UseShenandoahGC"
    " UseThirdPartyHeap UseZGC VerifyAfterGC VerifyBefore VerifyDuringStartup VerifyGCStartAt "
    "VerifySubSet";
static const char* const under_ours =
    " AlwaysPreTouch G1PeriodicGCInterval GCTimeRatio MaxHeapFreeRatio MetaspaceSize"
    " MinHeapFreeRatio SoftMaxHeapSize UseDynamicNumberOfGCThreads";
static const char* const with_nursery = " MaxNewSize NewRatio NewSize";
static const char* const under_ours_with_nursery =
    " AlwaysTenure DeferInitialCardMark MaxTenuringThreshold SurvivorRatio UseCondCardMark";
static const char* const with_pause_goal =
    " ConcGCThreads ExplicitGCInvokesConcurrent MaxGCPauseMillis";

// HotSpot itself turns the first two off when it is given a tenuring threshold.
static const char* const always_off =
    " AlwaysTenure NeverTenure UseLargePages UseNUMA UseStringDeduplication";

static bool is_listed(const char* name, const char* list) {
  for (const char* blank = list; blank != nullptr; blank = strchr(blank + 1, ' ')) {
    if (strncmp(name, blank + 1, strcspn(blank + 1, " ")) == 0) {
      return true;
    }
  }
  return false;
}

static bool applies(const char* name, const MMTkSettings& settings) {
  return is_listed(name, under_every_plan) || (settings.is_ours && is_listed(name, under_ours)) ||
         (settings.has_pause_goal && is_listed(name, with_pause_goal)) ||
         (settings.can_deduplicate && is_listed(name, " UseStringDeduplication")) ||
         (settings.has_nursery && is_listed(name, with_nursery)) ||
         (settings.is_ours && settings.has_nursery && is_listed(name, under_ours_with_nursery));
}

static bool is_given(const JVMFlag* flag) {
  const bool changes_nothing = is_listed(flag->name(), always_off) && !flag->get_bool();
  return !flag->is_default() && !flag->is_ergonomic() && !changes_nothing;
}

void mmtk_warn_of_ignored_flags(const MMTkSettings& settings) {
  stringStream ignored;
  for (const char* name : collector_flags) {
    const JVMFlag* flag = JVMFlag::find_declared_flag(name);
    if (flag != nullptr && is_given(flag) && !applies(name, settings)) {
      ignored.print("%s-XX:%s", ignored.size() > 0 ? ", " : "", name);
    }
  }
  if (ignored.size() > 0) {
    log_warning(gc)("%s ignores %s", settings.plan, ignored.base());
  }
}
