// Allocation-heavy programs in the functional style. Build with -DBIBOP, -DBOEHM or -DMALLOC.
//
// `workloads NAME THREADS` shares a fixed number of tasks among the threads, and prints a checksum
// and the peak resident memory in KiB. Both collectors get a fixed heap of the same size.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEAP_BYTES ((size_t)96 << 20)

typedef struct pair {
  void* first;
  struct pair* rest;
} pair;

#if defined(BIBOP)
#include <bibop.h>

static bibop_source *pair_source, *number_source;
static _Thread_local bibop_pump *pair_pump, *number_pump;

static void start(void) {
  bibop_start(&(bibop_config){.min_bytes = HEAP_BYTES, .max_bytes = HEAP_BYTES});
  pair_source = bibop_source_new(&(bibop_kind){.bytes = sizeof(pair), .pointers = 3});
  number_source = bibop_source_new(&(bibop_kind){.bytes = sizeof(long)});
}

static void enter_thread(void) {
  bibop_register_thread();
  pair_pump = bibop_pump_new(pair_source);
  number_pump = bibop_pump_new(number_source);
}

#define NEW_PAIR() bibop_new(pair_pump)
#define NEW_NUMBER() bibop_new(number_pump)
#define FREES 0

#elif defined(BOEHM)
// This also has the collector register each thread that is created.
#define GC_THREADS
#include <gc.h>

static void start(void) {
  // Otherwise it adds a byte to each object, and a pair takes 32.
  GC_set_all_interior_pointers(0);
  GC_INIT();
  GC_expand_hp(HEAP_BYTES - GC_get_heap_size());
  GC_set_max_heap_size(HEAP_BYTES);
  GC_set_max_retries(2);
}

static void enter_thread(void) {}

#define NEW_PAIR() GC_MALLOC(sizeof(pair))
#define NEW_NUMBER() GC_MALLOC_ATOMIC(sizeof(long))
#define FREES 0

#else
static void start(void) {}
static void enter_thread(void) {}

#define NEW_PAIR() malloc(sizeof(pair))
#define NEW_NUMBER() malloc(sizeof(long))
#define FREES 1
#endif

static void release(void* object) {
  if (FREES) {
    free(object);
  }
}

static pair* cons(void* first, pair* rest) {
  pair* made = NEW_PAIR();
  *made = (pair){first, rest};
  return made;
}

static long* box(long n) {
  long* made = NEW_NUMBER();
  *made = n;
  return made;
}

// Takes the first element off a list that is not needed again.
static void* pop(pair** list) {
  pair* cell = *list;
  void* first = cell->first;
  *list = cell->rest;
  release(cell);
  return first;
}

static pair* random_list(long length, uint64_t seed) {
  pair* list = NULL;
  while (length-- > 0) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    list = cons(box(seed >> 40), list);
  }
  return list;
}

static uint64_t consume_list(pair* list) {
  uint64_t hash = 0;
  while (list) {
    long* number = pop(&list);
    hash = hash * 31 + *number;
    release(number);
  }
  return hash;
}

static pair* clone_list(const pair* list) {
  pair head = {0}, *last = &head;
  for (; list; list = list->rest) {
    last = last->rest = cons(box(*(long*)list->first), NULL);
  }
  return head.rest;
}

static uint64_t list_cloning(int task) {
  pair* original = random_list(100000, task);
  uint64_t hash = 0;
  for (int round = 0; round < 40; round++) {
    hash += consume_list(clone_list(original));
  }
  return hash + consume_list(original);
}

static pair* make_tree(int depth) {
  if (depth == 0) {
    return cons(NULL, NULL);
  }
  pair* left = make_tree(depth - 1);
  return cons(left, make_tree(depth - 1));
}

static pair* clone_tree(const pair* tree) {
  if (tree == NULL) {
    return NULL;
  }
  pair* left = clone_tree(tree->first);
  return cons(left, clone_tree(tree->rest));
}

static uint64_t consume_tree(pair* tree) {
  uint64_t nodes = tree->first ? 1 + consume_tree(tree->first) + consume_tree(tree->rest) : 1;
  release(tree);
  return nodes;
}

static uint64_t tree_cloning(int task) {
  pair* original = make_tree(17);
  uint64_t nodes = 0;
  for (int round = 0; round < 20; round++) {
    nodes += consume_tree(clone_tree(original));
  }
  return nodes + consume_tree(original);
}

// Each step builds new lists, and lets the old ones go.
static pair* merge_sort(pair* list) {
  if (list == NULL || list->rest == NULL) {
    return list;
  }
  pair* halves[2] = {NULL, NULL};
  for (int side = 0; list; side = !side) {
    halves[side] = cons(pop(&list), halves[side]);
  }
  pair *a = merge_sort(halves[0]), *b = merge_sort(halves[1]);
  pair head = {0}, *last = &head;
  while (a && b) {
    last = last->rest = cons(*(long*)a->first <= *(long*)b->first ? pop(&a) : pop(&b), NULL);
  }
  last->rest = a ? a : b;
  return head.rest;
}

static uint64_t sorting(int task) {
  uint64_t hash = 0;
  for (int round = 0; round < 4; round++) {
    hash += consume_list(merge_sort(random_list(30000, 4 * task + round)));
  }
  return hash;
}

// Not inlined, so that the compiler cannot leave out a malloc and its free.
static __attribute__((noinline)) long* fibonacci(long* n) {
  if (*n < 2) {
    return n;
  }
  long *a = fibonacci(box(*n - 1)), *b = fibonacci(box(*n - 2));
  long* sum = box(*a + *b);
  release(n);
  release(a);
  release(b);
  return sum;
}

static uint64_t arithmetic(int task) { return *fibonacci(box(31)); }

static uint64_t binary_trees(int task) {
  enum { DEEPEST = 17 };
  pair* lasting = make_tree(DEEPEST);
  uint64_t nodes = 0;
  for (int depth = 4; depth < DEEPEST; depth += 4) {
    for (int i = 0; i < 1 << (DEEPEST - depth + 2); i++) {
      nodes += consume_tree(make_tree(depth));
    }
  }
  return nodes + consume_tree(lasting);
}

enum { TASKS = 8 };

static const struct {
  const char* name;
  uint64_t (*run)(int task);
} workloads[] = {
    {"clone-list", list_cloning}, {"clone-tree", tree_cloning},   {"sort", sorting},
    {"arithmetic", arithmetic},   {"binary-trees", binary_trees},
};

static uint64_t (*workload)(int task);
static int next_task;
static uint64_t checksum;

static void* work(void* unused) {
  enter_thread();
  for (int task; (task = __atomic_fetch_add(&next_task, 1, __ATOMIC_RELAXED)) < TASKS;) {
    __atomic_fetch_add(&checksum, workload(task), __ATOMIC_RELAXED);
  }
  return NULL;
}

// getrusage would count the memory of the process that started this one.
static long peak_kib(void) {
  long peak = 0;
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof(line), status) && sscanf(line, "VmHWM: %ld", &peak) != 1) {
  }
  return peak;
}

int main(int argc, char** argv) {
  for (size_t i = 0; argc == 3 && i < sizeof(workloads) / sizeof(*workloads); i++) {
    workload = strcmp(argv[1], workloads[i].name) == 0 ? workloads[i].run : workload;
  }
  int count = workload ? atoi(argv[2]) : 0;
  if (count < 1 || count > TASKS) {
    fprintf(stderr, "usage: %s clone-list|clone-tree|sort|arithmetic|binary-trees 1..8\n", argv[0]);
    return 2;
  }
  start();
  pthread_t threads[TASKS];
  for (int i = 0; i < count; i++) {
    pthread_create(&threads[i], NULL, work, NULL);
  }
  for (int i = 0; i < count; i++) {
    pthread_join(threads[i], NULL);
  }
  printf("%016lx %ld\n", checksum, peak_kib());
  return 0;
}
