// Threads are stopped anywhere: in a pump, in malloc, in a system call, and as they come and go.

#include <stdatomic.h>
#include <unistd.h>

#include "check.h"

enum { THREADS = 24, LIVES = 6, LISTS = 8, ROUNDS = 60 };

static bibop_source* conses;
static cons* shared[THREADS];
static atomic_bool finished;
static int wake_up[2];

static void live(void) {
  static atomic_uint seeds;
  unsigned seed = seeds++;
  bibop_pump* pump = bibop_pump_new(conses);
  cons** lists = bibop_alloc(LISTS * sizeof(cons*));
  for (int round = 0; round < ROUNDS; round++) {
    // A list's first number says how long it is.
    cons* list = count_down(pump, 1 + rand_r(&seed) % 3000);
    cons* swapped = __atomic_exchange_n(&shared[rand_r(&seed) % THREADS], list, __ATOMIC_ACQ_REL);
    size_t bytes = rand_r(&seed) % 20000;
    memset(bibop_alloc(bytes), 0xff, bytes);
    for (int i = 0; i < 50; i++) {
      void* volatile block = malloc(2000 + rand_r(&seed) % 9000);
      free(block);
    }
    cons** slot = &lists[rand_r(&seed) % LISTS];
    if (*slot) {
      check_count_down(*slot, (*slot)->car + 1);
    }
    *slot = swapped;
  }
}

static void* come_and_go(void* unused) {
  for (int i = 0; i < LIVES; i++) {
    on_own_thread(live);
  }
  return NULL;
}

static void sleep_on_a_list(void) {
  // Nothing points to the start of its first cell.
  char* volatile inside = (char*)count_down(bibop_pump_new(conses), 50000) + 11;
  char byte;
  CHECK(read(wake_up[0], &byte, 1) == 1);
  check_count_down((cons*)(inside - 11), 50000);
}

static void* collect_often(void* unused) {
  while (!finished) {
    CHECK(bibop_collect());
    usleep(2000);
  }
  return NULL;
}

int main(void) {
  CHECK(bibop_start(&(bibop_config){.max_bytes = 48 * MIB, .workers = 3}) && pipe(wake_up) == 0);
  CHECK((conses = cons_source()) && bibop_add_roots(shared, sizeof(shared)));
  pthread_t threads[THREADS], sleeper, collector;
  pthread_create(&sleeper, NULL, registered, (void*)sleep_on_a_list);
  pthread_create(&collector, NULL, collect_often, NULL);
  for (int i = 0; i < THREADS; i++) {
    pthread_create(&threads[i], NULL, come_and_go, NULL);
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
  finished = true;
  CHECK(write(wake_up[1], "", 1) == 1);
  pthread_join(sleeper, NULL);
  pthread_join(collector, NULL);
  CHECK(bibop_get_statistics().collections > 5);
  return 0;
}
