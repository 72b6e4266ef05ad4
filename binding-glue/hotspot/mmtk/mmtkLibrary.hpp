// The boundary between HotSpot and libnumagc_openjdk.so: one table of functions each way.
//
// `binding-glue/openjdk/src/abi.rs` mirrors every type here, field for field, and documents them.

#ifndef SHARE_GC_MMTK_MMTKLIBRARY_HPP
#define SHARE_GC_MMTK_MMTKLIBRARY_HPP

#include "memory/allStatic.hpp"
#include "oops/oopsHierarchy.hpp"
#include "utilities/globalDefinitions.hpp"

class ClassLoaderData;
class Thread;
struct MMTkMutator;

struct MMTkFlags {
  const char* options;
  size_t initial_bytes;
  size_t max_bytes;
  size_t workers;
  size_t young_initial_bytes;
  size_t young_max_bytes;
  size_t new_ratio;
  size_t survivor_ratio;
  size_t max_tenuring_age;
  size_t pause_goal;
  size_t concurrent_workers;
  bool workers_given;
  bool huge_pages;
  bool pretouch;
  bool tracks_memory;
};

struct MMTkSizingFlags {
  double gc_time_share;
  size_t least_free_percent;
  size_t most_free_percent;
  size_t soft_max_bytes;
};

struct MMTkSettings {
  const char* plan;
  size_t initial_bytes;
  size_t max_bytes;
  size_t workers;
  size_t least_address_space;
  size_t preferred_address_space;
  bool is_ours;
  bool has_nursery;
  bool needs_two_words;
  bool has_pause_goal;
  bool can_deduplicate;
};

struct MMTkCompressedOops {
  void* start;
  void* end;
  void* base;
  int shift;
};

// The first two words of a pump.
struct MMTkPump {
  HeapWord* cursor;
  HeapWord* last;
};

struct MMTkPumpPlace {
  uint16_t offset;
  uint16_t cell_bytes;
};

struct MMTkHeapTraits {
  void* start;
  void* end;
  void* card_table_base;
  void* log_bits_base;
  size_t max_buffer_bytes;
  const MMTkPumpPlace* pump_places;
  size_t pump_place_count;
  bool collects;
  bool moves;
  bool has_generations;
};

enum class MMTkKlassPointer : int { Narrow, Compact, Wide };

struct MMTkObjectLayout {
  void* klass_base;
  int klass_shift;
  MMTkKlassPointer klass_pointer;
  size_t array_length;
  size_t klass_layout_helper;
  size_t klass_kind;
  size_t klass_vtable_length;
  size_t klass_vtable;
  size_t klass_itable_length;
  size_t klass_oop_map_count;
  size_t klass_reference_type;
  size_t klass_loader_data;
  size_t loader_data_claim;
  size_t loader_loader_data;
  size_t mirror_klass;
  size_t mirror_size;
  size_t mirror_static_count;
  size_t mirror_statics;
  size_t referent;
  size_t next;
  size_t discovered;
  size_t soft_reference_type;
  size_t chunk_stack_words;
  Klass* deduplicated_klass;
  size_t deduplication_age;
};

struct MMTkBuffer {
  HeapWord* start;
  size_t bytes;
};

struct MMTkSpaceUsage {
  size_t used;
  size_t capacity;
  size_t max;
};

struct MMTkHeapUsage {
  MMTkSpaceUsage eden;
  MMTkSpaceUsage survivor;
  MMTkSpaceUsage old;
};

struct MMTkAges {
  size_t tenuring_age;
  size_t survivor_bytes[16];
};

struct MMTkNativeBytes {
  size_t heap_resident;
  size_t other_reserved;
  size_t other_committed;
};

struct MMTkSubclasses {
  Klass* klass;
  size_t offset;
};

using MMTkLineSink = void (*)(void* context, const char* line);

enum class MMTkRootGroup : int { ClassLoaders, CompiledCode, StrongHandles, WeakHandles };

enum class MMTkRootScope : int { Young, Strong, YoungAndStrong, All };

enum class MMTkCycleStep : int {
  Began,
  MarkingBegins,
  Remark,
  FirstMixed,
  Mixed,
  WantsPause,
  Outrun,
  Finished,
  Abandoned
};

enum class MMTkPhase : int { References, WeakHandles, Unloading, Reclaiming };

enum class MMTkForecast : int { Young, Full, Unknown };

struct MMTkOutcome {
  bool full;
  size_t tenuring_age;
  size_t room;
  size_t references[4];
};

struct MMTkThreadTime {
  intptr_t worker;
  uint64_t start;
  uint64_t time;
};

struct MMTkPhaseTimes {
  const char* name;
  uint64_t summary[3];
  const MMTkThreadTime* threads;
  size_t thread_count;
};

// Takes slots: the address of a narrowOop, or that of an oop with `wide` set.
struct MMTkSlotSink {
  static const uintptr_t wide = uintptr_t(1) << 63;
  void (*take)(void* context, const uintptr_t* slots, size_t count);
  void* context;
};

// Says where an object is now, or null if it is dead.
struct MMTkForwarder {
  oopDesc* (*forward)(void* context, oopDesc* object);
  void* context;
};

struct MMTkUpcalls {
  bool (*spawn_worker)(void (*run)(void* worker), void* worker, size_t ordinal);
  void (*scan_thread)(Thread* thread, MMTkSlotSink sink);
  void (*retire_buffer)(Thread* thread);
  void (*begin_full_trace)();
  size_t (*list_roots)(MMTkRootGroup group, MMTkRootScope scope);
  void (*scan_roots)(MMTkRootGroup group, MMTkRootScope scope, size_t share, MMTkSlotSink sink);
  void (*scan_all_roots)(MMTkSlotSink sink);
  size_t (*code_shares)();
  bool (*mend_code)();
  void (*scan_loader)(ClassLoaderData* loader, MMTkSlotSink sink);
  void (*scan_stack_chunk)(oopDesc* chunk, bool traces, MMTkSlotSink sink);
  void (*enter_phase)(MMTkPhase phase);
  size_t (*unload_classes)(MMTkForwarder forwarder);
  void (*clean_after_unloading)(size_t share);
  void (*end_unloading)();
  void (*before_second_root_scan)();
  size_t (*weak_handle_shares)();
  void (*update_weak_handles)(size_t share, MMTkForwarder forwarder);
  bool (*keeps_soft_referent)(oopDesc* reference);
  void (*request_deduplication)(oopDesc* const* strings, size_t count);
  void (*on_cycle_step)(MMTkCycleStep step);
  void (*end_concurrent_phase)(const char* name, uint64_t nanos, uint64_t cpu_nanos);
  bool (*is_valid_object)(void* object);
  void (*run_in_vm)(void (*action)(Thread* thread));
  void (*collect_in_full)();
  void (*crash)(const char* cause);
};

struct MMTkCalls {
  MMTkSettings (*configure)(const MMTkFlags* flags);
  MMTkHeapTraits (*create_heap)(const MMTkCompressedOops* compressed_or_null);
  void (*start_workers)(bool on_demand);
  void (*describe_objects)(const MMTkObjectLayout* layout);
  MMTkMutator* (*bind_mutator)(Thread* thread);
  void (*destroy_mutator)(Thread* thread);
  MMTkBuffer (*allocate_buffer)(MMTkMutator* mutator, size_t min_bytes, size_t desired_bytes);
  HeapWord* (*allocate)(MMTkMutator* mutator, size_t bytes, bool may_grow);
  HeapWord* (*allocate_for)(MMTkMutator* mutator, size_t bytes, bool may_grow);
  HeapWord* (*allocate_archive)(MMTkMutator* mutator, size_t bytes);
  void (*add_archived_object)(MMTkMutator* mutator, oopDesc* object, size_t bytes);
  void (*pin)(oopDesc* object);
  void (*unpin)(oopDesc* object);
  void (*object_written)(MMTkMutator* mutator, oopDesc* object);
  void (*slots_written)(MMTkMutator* mutator, void* first, size_t count);
  MMTkForecast (*forecast)();
  void (*begin_pause)(const char* cause, bool wants_phases);
  void (*end_pause)(void (*report_or_null)(const MMTkPhaseTimes* phase));
  MMTkOutcome (*collect)(bool full, bool may_unload);
  oopDesc* (*enqueue_references)(MMTkMutator* mutator, oopDesc* pending);
  bool (*may_be_young)(oopDesc* object);
  bool (*may_move)(oopDesc* object);
  uint64_t (*request_cycle)();
  void (*await_cycle)(uint64_t number);
  bool (*is_marking)();
  bool (*cycle_wants_pause)();
  void (*suspend_cycle)();
  void (*resume_cycle)();
  MMTkHeapUsage (*usage)();
  MMTkAges (*ages)();
  MMTkNativeBytes (*native_memory)();
  void (*describe)(MMTkLineSink sink, void* context);
  void (*statistics)(MMTkLineSink sink, void* context);
  void (*set_sizing_flags)(const MMTkSizingFlags* flags);
  bool (*release_unused)(size_t kept_bytes);
  void (*walk_heap)(const MMTkSubclasses* wanted_or_null,
                    void (*visit)(void* context, oopDesc* object), void* context);
};

class MMTk : AllStatic {
  static MMTkCalls _calls;

 public:
  // Loads the library from beside libjvm.so, or ends the process.
  static void load();
  static const MMTkCalls& calls() { return _calls; }
};

#endif  // SHARE_GC_MMTK_MMTKLIBRARY_HPP
