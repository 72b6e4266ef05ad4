// Threads that wait keep no pages from the heap. The argument is how many bytes of each size a
// thread allocates before it waits; it allocates at least one object of each.

#include <semaphore.h>

#include "check.h"

enum { THREADS = 2000, SIZES = 20, STACK_BYTES = 256 << 10 };

static size_t bytes_of_each_size;
static sem_t idle, wake_up;

static __attribute__((noinline)) void allocate_each_size(size_t total) {
  for (size_t bytes = 16; bytes < 16 + 24 * SIZES; bytes += 24) {
    for (size_t allocated = 0; allocated <= total; allocated += bytes) {
      unsigned char* object = bibop_alloc(bytes);
      CHECK(object && object[0] == 0 && object[bytes - 1] == 0);
      memset(object, 0xff, bytes);
    }
  }
}

// A stale pointer on the stack would keep an object, and so its page.
static __attribute__((noinline)) void clear_dead_frames(void) {
  char frames[16 << 10];
  explicit_bzero(frames, sizeof(frames));
}

// The signal that stops a thread for a collection interrupts the wait.
static void await(sem_t* semaphore) {
  while (sem_wait(semaphore) != 0) {
  }
}

static void allocate_and_wait(void) {
  allocate_each_size(bytes_of_each_size);
  clear_dead_frames();
  sem_post(&idle);
  await(&wake_up);
  // Its pages have gone to others meanwhile.
  allocate_each_size(0);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  bytes_of_each_size = strtoul(argv[1], NULL, 10);
  CHECK(bibop_start(&(bibop_config){.max_bytes = 64 * MIB, .workers = 2}));
  CHECK(bibop_register_thread() && sem_init(&idle, 0, 0) == 0 && sem_init(&wake_up, 0, 0) == 0);
  pthread_attr_t small;
  CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, STACK_BYTES) == 0);
  static pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    CHECK(pthread_create(&threads[i], &small, registered, (void*)allocate_and_wait) == 0);
    await(&idle);
  }

  size_t length = 32 * MIB / sizeof(cons);
  cons* list = count_down(bibop_pump_new(cons_source()), length);
  for (int i = 0; i < THREADS; i++) {
    sem_post(&wake_up);
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
  check_count_down(list, length);
  CHECK(bibop_get_statistics().collections < 200);
  return 0;
}
