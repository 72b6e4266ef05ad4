// A parallel, non-moving garbage collector for language runtimes, on Linux for x86-64 or AArch64.
//
// A call that fails reports why (see bibop_on_error), and returns null or false. In a struct of
// settings, zero leaves a field at its default. No function crashes on the null that another has
// returned.

#ifndef BIBOP_H
#define BIBOP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// ---- The heap

typedef struct bibop_config {
  size_t min_bytes;  // The heap is not collected before it is this large.
  size_t max_bytes;  // It never grows beyond this. The default is half of the machine's memory.
  size_t workers;    // The threads that mark. The default is one for each CPU.
  // These run on the thread that starts a collection, while no thread is stopped.
  void (*before_collection)(void);
  void (*after_collection)(void);
} bibop_config;

// Makes the heap, once. `config` may be null.
bool bibop_start(const bibop_config* config);

// Has `handler` called with the message of each failure. With null, messages go to stderr.
void bibop_on_error(void (*handler)(const char* message));

// ---- Threads and roots

// Only a registered thread may allocate or hold pointers to objects. Its stack and registers are
// roots. It is stopped by SIGPWR, which it must not block, and it must not switch stacks.
bool bibop_register_thread(void);
// Also frees the thread's pumps. A thread that ends is unregistered anyway, after the destructors
// of its pthread keys. Those may register it again, except in their fourth and last round.
bool bibop_unregister_thread(void);

// Static, thread-local and malloc'd memory is no root unless it is added. It must stay readable
// until it is removed.
bool bibop_add_roots(const void* start, size_t bytes);
bool bibop_remove_roots(const void* start);

// ---- Kinds, sources and pumps

typedef struct bibop_visitor bibop_visitor;
typedef struct bibop_source bibop_source;

#define BIBOP_ALL_WORDS UINT64_MAX

typedef struct bibop_kind {
  size_t bytes;       // From 1 to 8192. An object takes at least 16.
  size_t alignment;   // A power of two up to 4096. The default is 8.
  uint64_t pointers;  // Bit i is set if word i may hold a pointer; or BIBOP_ALL_WORDS.
  // In place of `pointers`: passes each pointer to bibop_visit. It runs on a worker while the
  // program is stopped, so it must not lock or call malloc. It may be given an object that is
  // still all zeroes or half initialised, and may be given one twice.
  void (*tracer)(void* object, bibop_visitor* visitor);
  uintptr_t tag;  // For bibop_tag and bibop_metadata.
  const void* metadata;
} bibop_kind;

// Keeps the object alive that `pointer` points into, if there is one.
void bibop_visit(bibop_visitor* visitor, const void* pointer);

// The pages of one kind. All threads share it, and it lasts as long as the process.
bibop_source* bibop_source_new(const bibop_kind* kind);

// One thread's allocator for one source. The fields are for bibop_new alone.
typedef struct bibop_pump {
  uintptr_t cursor;
  uintptr_t end;
  size_t cell_bytes;
} bibop_pump;

bibop_pump* bibop_pump_new(const bibop_source* source);
bool bibop_pump_free(bibop_pump* pump);
void* bibop_pump_refill(bibop_pump* pump);

// A zeroed object of the pump's kind, or null if the heap is full.
static inline void* bibop_new(bibop_pump* pump) {
  if (__builtin_expect(pump == NULL, 0)) {
    return bibop_pump_refill(pump);
  }
  // Read exactly once, so that a collection can tell that this thread is using the pump.
  uintptr_t object = *(volatile uintptr_t*)&pump->cursor;
  if (__builtin_expect(object >= pump->end, 0)) {
    return bibop_pump_refill(pump);
  }
  pump->cursor = object + pump->cell_bytes;
  // Keeps the compiler from dropping the address, and working it out again from the cursor.
  __asm__("" : "+r"(object));
  if (object == 0) {
    __builtin_unreachable();
  }
  return (void*)object;
}

// Zeroed objects of any size without a kind, aligned to 16 bytes. Any word of the first may be a
// pointer, and none of the second.
void* bibop_alloc(size_t bytes);
void* bibop_alloc_leaf(size_t bytes);

// ---- Asking about objects

extern uintptr_t bibop_page_table;

static inline const uintptr_t* bibop_kind_words(const void* object) {
  return *(const uintptr_t* const*)(bibop_page_table + 16 * ((uintptr_t)object >> 14));
}

// `object` must be null or point into an object. Both are zero for null, and for one without a
// kind.
static inline uintptr_t bibop_tag(const void* object) {
  return object ? bibop_kind_words(object)[0] : 0;
}

static inline const void* bibop_metadata(const void* object) {
  return object ? (const void*)bibop_kind_words(object)[1] : NULL;
}

typedef struct bibop_object {
  void* start;
  size_t bytes;  // At least what was asked for.
  uintptr_t tag;
  const void* metadata;
} bibop_object;

// Whether `pointer`, which may be anything, points into an object. `object` may be null. A dead
// object is found until the next collection, and so is a cell that a pump is about to give out.
bool bibop_find(const void* pointer, bibop_object* object);

// ---- Collections

// Collects, unless collection is disabled or the caller is a hook. Returns whether it did.
bool bibop_collect(void);

// No collection starts until each bibop_disable has had its bibop_enable. Meanwhile the heap grows
// to its maximum.
void bibop_disable(void);
bool bibop_enable(void);

typedef struct bibop_statistics {
  uint64_t collections;
  uint64_t paused_nanoseconds;
  size_t used_bytes;   // What the last collection found live, and all that pumps have taken since.
  size_t limit_bytes;  // The next collection comes when the heap has grown to this.
  size_t max_bytes;
} bibop_statistics;

bibop_statistics bibop_get_statistics(void);

// ---- Weak references and finalizers

typedef struct bibop_weak bibop_weak;

bibop_weak* bibop_weak_new(void* pointer);
// Null once the object has died, which is before its finalizer runs.
void* bibop_weak_get(const bibop_weak* weak);
void bibop_weak_free(bibop_weak* weak);

// Replaces the object's finalizer, or with null removes it.
bool bibop_set_finalizer(void* pointer, void (*finalizer)(void* object));
// Runs the finalizers of the objects that have died, once each and in no order. Returns how many.
size_t bibop_run_finalizers(void);

#ifdef __cplusplus
}
#endif

#endif  // BIBOP_H
