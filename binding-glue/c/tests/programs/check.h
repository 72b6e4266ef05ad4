// What the test programs share.

#include <bibop.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)

typedef struct cons {
  uintptr_t car;
  struct cons* cdr;
} cons;

static inline bibop_source* cons_source(void) {
  return bibop_source_new(&(bibop_kind){.bytes = sizeof(cons), .pointers = 2, .tag = 1});
}

// The numbers from `length - 1` down to 0.
static inline cons* count_down(bibop_pump* pump, size_t length) {
  cons* list = NULL;
  for (size_t i = 0; i < length; i++) {
    cons* cell = bibop_new(pump);
    CHECK(cell && cell->car == 0 && cell->cdr == NULL);
    *cell = (cons){i, list};
    list = cell;
  }
  return list;
}

static inline void check_count_down(const cons* list, size_t length) {
  for (; length > 0; list = list->cdr) {
    CHECK(list->car == --length);
  }
  CHECK(list == NULL);
}

static inline void* registered(void* body) {
  CHECK(bibop_register_thread());
  ((void (*)(void))body)();
  return NULL;
}

// Runs `body` on a thread that then ends, so that no stale pointer is left on any stack.
static inline void on_own_thread(void (*body)(void)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, registered, (void*)body) == 0);
  pthread_join(thread, NULL);
}
