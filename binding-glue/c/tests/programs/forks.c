// A child that is forked at any moment can exit, or go on with the heap. So can a thread that ends.

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { FORKS = 60, BUSY_THREADS = 3, LENGTH = 20000 };

static bibop_source* conses;
static atomic_bool finished;
static pthread_key_t key, repeating_key;

// It is in one of the library's locks, or in malloc's, for much of the time.
static void keep_busy(void) {
  bibop_pump* pump = bibop_pump_new(conses);
  while (!finished) {
    cons* list = count_down(pump, LENGTH);
    for (int i = 0; i < 200; i++) {
      void* volatile block = malloc(5000);
      free(block);
      bibop_weak_free(bibop_weak_new(bibop_alloc_leaf(9000)));
      CHECK(bibop_add_roots(&list, sizeof(list)) && bibop_remove_roots(&list));
    }
    check_count_down(list, LENGTH);
  }
}

static void* ask_without_registering(void* unused) {
  while (!finished) {
    CHECK(bibop_get_statistics().max_bytes > 0);
  }
  return unused;
}

static void fill_the_heap_twice(void) {
  uint64_t collections = bibop_get_statistics().collections;
  bibop_pump* pump = bibop_pump_new(conses);
  while (bibop_get_statistics().collections < collections + 2) {
    check_count_down(count_down(pump, LENGTH), LENGTH);
  }
}

// Each of `generations` children forks the next, after it has collected.
static void fork_and_wait(const cons* list, int generations) {
  pid_t child = fork();
  if (child == 0) {
    if (generations > 0) {
      fill_the_heap_twice();
      on_own_thread(fill_the_heap_twice);
      fork_and_wait(list, generations - 1);
    }
    check_count_down(list, LENGTH);
    exit(0);
  }
  int status;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

// The value is the thread's pump, if it has registered.
static void allocate_in_destructor(void* pump) {
  CHECK(bibop_register_thread());
  fill_the_heap_twice();
  if (pump != &key) {
    check_count_down(count_down(pump, LENGTH), LENGTH);
    CHECK(bibop_pump_free(pump));
  }
}

static void register_in_every_round(void* value) {
  static int round;
  CHECK(bibop_register_thread() == (++round < 4));
  pthread_setspecific(repeating_key, value);
}

static void* end_with_destructors(void* registers_first) {
  if (registers_first) {
    CHECK(bibop_register_thread());
    pthread_setspecific(repeating_key, &key);
  }
  pthread_setspecific(key, registers_first ? (void*)bibop_pump_new(conses) : &key);
  return NULL;
}

int main(void) {
  pthread_key_create(&key, allocate_in_destructor);
  CHECK(bibop_start(&(bibop_config){.max_bytes = 16 * MIB, .workers = 3}) &&
        bibop_register_thread());
  conses = cons_source();
  pthread_key_create(&repeating_key, register_in_every_round);
  pthread_t threads[BUSY_THREADS + 1];
  for (int i = 0; i < 2; i++) {
    pthread_create(&threads[0], NULL, end_with_destructors, i ? &key : NULL);
    pthread_join(threads[0], NULL);
    // It would wait for ever for a thread that had ended while registered.
    CHECK(bibop_collect());
  }

  cons* list = count_down(bibop_pump_new(conses), LENGTH);
  for (int i = 0; i < BUSY_THREADS; i++) {
    pthread_create(&threads[i], NULL, registered, (void*)keep_busy);
  }
  pthread_create(&threads[BUSY_THREADS], NULL, ask_without_registering, NULL);
  for (int i = 0; i < FORKS; i++) {
    fork_and_wait(list, i % 3);
  }
  finished = true;
  for (int i = 0; i <= BUSY_THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
  return 0;
}
