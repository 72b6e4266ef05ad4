// The native methods of Bracket.java. They use no argument, so they need none of the JDK's headers.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

// Returns false, and calls nothing, unless the JVM runs on an MMTk heap.
static bool call_mmtk(const char* name) {
  bool (*in_use)(void) = dlsym(RTLD_DEFAULT, "openjdk_is_gc_initialized");
  void (*hook)(size_t) = dlsym(RTLD_DEFAULT, name);
  if (in_use == NULL || hook == NULL || !in_use()) {
    return false;
  }
  hook(0);
  return true;
}

bool Java_numagc_dacapo_Bracket_harnessBegin(void* env, void* cls) {
  return call_mmtk("harness_begin");
}

bool Java_numagc_dacapo_Bracket_harnessEnd(void* env, void* cls) {
  return call_mmtk("harness_end");
}
