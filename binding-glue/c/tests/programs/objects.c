// Kinds, their layout and tracing, and each sort of root. The main thread is not registered.

#include "check.h"

enum { OBJECTS = 6 };

// Neither is a root until it is added.
static void* holders[4];
static char* targets[OBJECTS];
static bibop_weak* weak;
static int finalized, hooks_before, hooks_after;

static void trace_complement(void* object, bibop_visitor* visitor) {
  bibop_visit(visitor, (void*)~*(uintptr_t*)object);
}

static void* make(bibop_kind kind) {
  bibop_pump* pump = bibop_pump_new(bibop_source_new(&kind));
  void* object = bibop_new(pump);
  CHECK(bibop_pump_free(pump));
  return object;
}

static void layout(void) {
  bibop_pump* pump = bibop_pump_new(cons_source());
  char* first = bibop_new(pump);
  CHECK((char*)bibop_new(pump) - first == 16);

  static const char name[] = "triple";
  bibop_kind kind = {.bytes = 24, .alignment = 64, .tag = 7, .metadata = name};
  pump = bibop_pump_new(bibop_source_new(&kind));
  for (int i = 0; i < 1000; i++) {
    char* object = bibop_new(pump);
    bibop_object found;
    CHECK((uintptr_t)object % 64 == 0 && bibop_tag(object) == 7 && bibop_metadata(object) == name);
    CHECK(bibop_find(object + 23, &found) && found.start == object && found.tag == 7);
  }
  for (size_t bytes = 0; bytes < 2 * MIB; bytes += 1 + bytes / 8) {
    char* object = bytes % 2 ? bibop_alloc(bytes) : bibop_alloc_leaf(bytes);
    bibop_object found;
    CHECK((uintptr_t)object % 16 == 0 && bibop_tag(object + bytes / 2) == 0);
    CHECK(bibop_find(object + bytes / 2, &found) && found.start == object && found.bytes >= bytes);
    for (size_t i = 0; i < bytes; i++) {
      CHECK(object[i] == 0);
    }
    memset(object, 0xff, bytes);
  }
  CHECK(!bibop_find(NULL, NULL) && !bibop_find(&kind, NULL) && !bibop_find((void*)-1, NULL));
}

static void finalize(void* object) {
  CHECK(strcmp(*(char**)object, "last words") == 0);
  finalized++;
}

// The even targets are reachable from the holders, and the odd ones are not.
static void build_graph(void) {
  bibop_disable();
  for (int i = 0; i < OBJECTS; i++) {
    targets[i] = bibop_alloc_leaf(100);
  }
  void** masked = holders[0] = make((bibop_kind){.bytes = 16, .pointers = 1});
  masked[0] = targets[0] + 99;
  masked[1] = targets[1];
  uintptr_t* traced = holders[1] = make((bibop_kind){.bytes = 16, .tracer = trace_complement});
  traced[0] = ~(uintptr_t)targets[2];
  traced[1] = (uintptr_t)targets[3];
  void** large = bibop_alloc(MIB);
  holders[2] = large + 5000;
  large[MIB / sizeof(void*) - 1] = targets[4];
  *(void**)(holders[3] = bibop_alloc_leaf(8)) = targets[5];

  char** mortal = masked[1] = bibop_alloc(16);
  mortal[0] = strcpy(bibop_alloc_leaf(32), "last words");
  mortal[1] = NULL;
  CHECK(bibop_set_finalizer(mortal, finalize) && (weak = bibop_weak_new(mortal)));
  CHECK(bibop_weak_get(weak) == mortal && bibop_run_finalizers() == 0);
  CHECK(bibop_add_roots(holders, sizeof(holders)) && !bibop_collect() && bibop_enable());
}

static void after_death(void) {
  CHECK(bibop_weak_get(weak) == NULL && finalized == 0);
  CHECK(bibop_run_finalizers() == 1 && finalized == 1);
  bibop_weak_free(weak);
}

static void before_collection(void) { CHECK(hooks_before++ == hooks_after && !bibop_collect()); }

static void after_collection(void) {
  CHECK(bibop_get_statistics().collections == (uint64_t)++hooks_after);
}

int main(void) {
  CHECK(bibop_start(&(bibop_config){.before_collection = before_collection,
                                    .after_collection = after_collection}));
  on_own_thread(layout);
  on_own_thread(build_graph);
  for (int round = 0; round < 3; round++) {
    CHECK(bibop_collect());
    for (int i = 0; i < OBJECTS; i++) {
      CHECK(bibop_find(targets[i], NULL) == (i % 2 == 0));
    }
  }
  on_own_thread(after_death);

  CHECK(bibop_get_statistics().used_bytes > MIB);
  CHECK(bibop_remove_roots(holders) && bibop_collect());
  bibop_statistics statistics = bibop_get_statistics();
  CHECK(statistics.used_bytes == 0 && statistics.paused_nanoseconds > 0 && hooks_before > 3);
  return 0;
}
