// Misuse and exhaustion fail with their cause, and the program can go on.

#include "check.h"

static char message[256];
static bibop_source* conses;
static int refusals;

static void note(const char* text) { snprintf(message, sizeof(message), "%s", text); }

#define FAILS(call, cause)                      \
  do {                                          \
    message[0] = 0;                             \
    CHECK(!(call) && strstr(message, (cause))); \
  } while (0)

static void exhaust(void) {
  bibop_pump* pump = bibop_pump_new(conses);
  cons *list = NULL, *cell;
  size_t length = 0;
  for (; (cell = bibop_new(pump)); list = cell) {
    *cell = (cons){length++, list};
  }
  CHECK(strstr(message, "bibop_new: out of memory") && strstr(message, "16777216"));
  CHECK(length * sizeof(cons) > 15 * MIB && length * sizeof(cons) <= 16 * MIB);
  for (int i = 0; i < refusals; i++) {
    FAILS(bibop_alloc(4 * MIB), "no room for 4194304 bytes");
  }
  FAILS(bibop_alloc_leaf(SIZE_MAX), "out of memory");
  check_count_down(list, length);
}

static void go_on(void) { check_count_down(count_down(bibop_pump_new(conses), 500000), 500000); }

static void fill_while_disabled(void) {
  CHECK(bibop_collect());
  uint64_t collections = bibop_get_statistics().collections;
  bibop_disable();
  size_t bytes = 0;
  while (bibop_alloc_leaf(1024)) {
    bytes += 1024;
  }
  CHECK(bytes > 12 * MIB && bibop_get_statistics().collections == collections);
  CHECK(bibop_enable() && bibop_alloc_leaf(1024));
}

int main(void) {
  bibop_on_error(note);
  FAILS(bibop_register_thread(), "not been started");
  FAILS(bibop_collect(), "not been started");
  FAILS(bibop_start(&(bibop_config){.max_bytes = 100}), "from 2 MiB");
  FAILS(bibop_start(&(bibop_config){.min_bytes = 32 * MIB, .max_bytes = 16 * MIB}), "min_bytes");
  FAILS(bibop_start(&(bibop_config){.workers = SIZE_MAX}), "up to 32768 workers");
  CHECK(bibop_start(&(bibop_config){.max_bytes = 16 * MIB}));
  FAILS(bibop_start(NULL), "already");

  FAILS(bibop_source_new(NULL), "kind is null");
  FAILS(bibop_source_new(&(bibop_kind){.bytes = 0}), "size is from 1 to 8192 bytes, not 0");
  FAILS(bibop_source_new(&(bibop_kind){.bytes = 8193}), "not 8193");
  FAILS(bibop_source_new(&(bibop_kind){.bytes = 16, .alignment = 24}), "power of two");
  FAILS(bibop_source_new(&(bibop_kind){.bytes = 16, .pointers = 4}), "only 2 words");
  CHECK((conses = cons_source()));

  FAILS(bibop_pump_new(conses), "bibop_pump_new: this thread is not registered");
  FAILS(bibop_alloc(8), "not registered");
  FAILS(bibop_unregister_thread(), "not registered");
  CHECK(bibop_register_thread());
  FAILS(bibop_register_thread(), "already");
  FAILS(bibop_pump_new(NULL), "source is null");
  FAILS(bibop_pump_free(NULL), "no such pump");
  FAILS(bibop_new(NULL), "bibop_new: the pump is null");
  FAILS(bibop_weak_get(NULL), "weak reference is null");
  FAILS(bibop_weak_new(NULL), "does not point into an object");
  FAILS(bibop_set_finalizer(NULL, NULL), "does not point into an object");
  FAILS(bibop_add_roots(NULL, 8), "no range");
  FAILS(bibop_remove_roots(NULL), "no range of roots");
  FAILS((bibop_visit(NULL, NULL), false), "visitor is null");
  CHECK(!bibop_tag(NULL) && !bibop_metadata(NULL) && !bibop_find(NULL, NULL));
  bibop_weak_free(NULL);
  FAILS(bibop_weak_new(message), "does not point into an object");
  FAILS(bibop_remove_roots(message), "no range of roots");
  FAILS(bibop_add_roots(message, SIZE_MAX), "no range");
  FAILS(bibop_enable(), "not disabled");
  CHECK(bibop_unregister_thread());

  // Each number of refusals leaves another count of futile collections behind.
  for (refusals = 0; refusals < 8; refusals++) {
    on_own_thread(exhaust);
    on_own_thread(go_on);
  }
  on_own_thread(fill_while_disabled);
  return 0;
}
