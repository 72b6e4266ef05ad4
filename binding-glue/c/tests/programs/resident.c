// The heap's resident pages stay within max_bytes while objects of one size after another fill it
// and leave holes.

#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

#define KIB ((size_t)1 << 10)
#define HEAP_BYTES (128 * MIB)

enum { MOST_OBJECTS = 1 << 18, KEPT_ONE_IN = 10 };

typedef struct buffer {
  unsigned char* start;
  size_t bytes;
} buffer;

static buffer buffers[MOST_OBJECTS];
static size_t count, live_bytes, peak_bytes;
// The heap is one range of addresses, and every object so far lay within this part of it.
static uintptr_t lowest = UINTPTR_MAX, highest;

static void check_resident_bytes(void) {
  size_t page = sysconf(_SC_PAGESIZE);
  uintptr_t start = lowest / page * page;
  size_t pages = (highest - start + page - 1) / page, resident = 0;
  unsigned char* flags = malloc(pages);
  CHECK(flags && mincore((void*)start, pages * page, flags) == 0);
  for (size_t i = 0; i < pages; i++) {
    resident += (flags[i] & 1) * page;
  }
  free(flags);
  if (resident > HEAP_BYTES) {
    fprintf(stderr, "%zu bytes are resident, with %zu live\n", resident, live_bytes);
    exit(1);
  }
  peak_bytes = resident > peak_bytes ? resident : peak_bytes;
}

static unsigned char mark_of(buffer object) { return (uintptr_t)object.start / 16 % 255 + 1; }

// Allocates until the heap refuses.
static void fill(size_t bytes) {
  size_t unchecked = 0;
  for (unsigned char* start; (start = bibop_alloc_leaf(bytes));) {
    CHECK(count < MOST_OBJECTS && start[0] == 0 && start[bytes - 1] == 0);
    buffer object = buffers[count++] = (buffer){start, bytes};
    memset(start, mark_of(object), bytes);
    live_bytes += bytes;
    lowest = (uintptr_t)start < lowest ? (uintptr_t)start : lowest;
    highest = (uintptr_t)start + bytes > highest ? (uintptr_t)start + bytes : highest;
    if ((unchecked += bytes) >= MIB) {
      check_resident_bytes();
      unchecked = 0;
    }
  }
  check_resident_bytes();
}

// Checks every object, and drops most of those from index `first` on.
static void thin_out(size_t first) {
  size_t all = count;
  count = first;
  for (size_t i = 0; i < all; i++) {
    buffer object = buffers[i];
    CHECK(object.start[0] == mark_of(object) && object.start[object.bytes - 1] == mark_of(object));
    if (i >= first) {
      buffers[i] = (buffer){0};
      if ((i - first) % KEPT_ONE_IN == KEPT_ONE_IN - 1) {
        buffers[count++] = object;
      } else {
        live_bytes -= object.bytes;
      }
    }
  }
}

static void ignore(const char* message) {}

int main(void) {
  CHECK(bibop_start(&(bibop_config){.max_bytes = HEAP_BYTES, .workers = 2}));
  CHECK(bibop_register_thread() && bibop_add_roots(buffers, sizeof(buffers)));
  bibop_on_error(ignore);
  static const size_t SIZES[] = {9 * KIB, 90 * KIB, 900 * KIB, 9000 * KIB, 130 * KIB, 1000};
  for (size_t i = 0; i < sizeof(SIZES) / sizeof(SIZES[0]); i++) {
    size_t first = count;
    fill(SIZES[i]);
    CHECK(live_bytes > HEAP_BYTES / 3);
    thin_out(first);
  }
  CHECK(peak_bytes > HEAP_BYTES * 3 / 4);
  return 0;
}
