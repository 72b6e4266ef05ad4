#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkLibrary.hpp"
#include "classfile/javaClasses.inline.hpp"
#include "gc/mmtk/mmtkCycle.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkPause.hpp"
#include "gc/mmtk/mmtkRecord.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/mmtk/mmtkRoots.hpp"
#include "gc/mmtk/mmtkTLABs.hpp"
#include "gc/mmtk/mmtkUnloading.hpp"
#include "gc/mmtk/mmtkWorkerThread.hpp"
#include "gc/shared/stringdedup/stringDedup.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/java.hpp"
#include "runtime/os.hpp"

#include <dlfcn.h>

MMTkCalls MMTk::_calls;

static void run_in_vm(void (*action)(Thread*)) {
  Thread* thread = Thread::current_or_null();
  guarantee(thread != nullptr && thread->is_Java_thread(), "MMTk's harness needs a Java thread");
  ThreadInVMfromNative in_vm(JavaThread::current());
  action(thread);
}

static void collect_in_full() { MMTkHeap::heap()->collect_in_pause(GCCause::_java_lang_system_gc); }

// Every full collection finds every string, but each is requested only once.
static void request_deduplication(oopDesc* const* strings, size_t count) {
  StringDedup::Requests requests;
  for (size_t index = 0; index < count; index++) {
    if (!java_lang_String::test_and_set_deduplication_requested(strings[index])) {
      requests.add(strings[index]);
    }
  }
}

static void crash(const char* cause) { fatal("MMTk: %s", cause); }

static const MMTkUpcalls upcalls = {
    MMTkWorkerThread::spawn,
    MMTkRoots::scan_thread,
    MMTkTLABs::retire,
    MMTkUnloading::begin_full_trace,
    MMTkRoots::list,
    MMTkRoots::scan,
    MMTkRoots::scan_all,
    MMTkRoots::code_shares,
    MMTkRoots::mend_code,
    MMTkRoots::scan_loader,
    MMTkRoots::scan_stack_chunk,
    MMTkRecord::enter_phase,
    MMTkUnloading::unload_classes,
    MMTkUnloading::clean,
    MMTkUnloading::end,
    MMTkRoots::before_second_scan,
    MMTkRoots::weak_handle_shares,
    MMTkRoots::update_weak_handles,
    MMTkPause::keeps_soft_referent,
    request_deduplication,
    MMTkCycle::on_step,
    MMTkCycle::end_phase,
    MMTkRelease::is_object,
    run_in_vm,
    collect_in_full,
    crash,
};

void MMTk::load() {
  char jvm[JVM_MAXPATHLEN];
  os::jvm_path(jvm, sizeof(jvm));
  stringStream path;
  path.write(jvm, strrchr(jvm, '/') - jvm);
  path.print("/libnumagc_openjdk.so");

  // Global, because benchmark harnesses look up `harness_begin` in the process.
  void* library = dlopen(path.base(), RTLD_NOW | RTLD_GLOBAL);
  void* connect = library != nullptr ? dlsym(library, "numagc_openjdk_connect") : nullptr;
  if (connect == nullptr) {
    vm_exit_during_initialization("Cannot load MMTk", dlerror());
  }
  _calls = *reinterpret_cast<const MMTkCalls* (*)(const MMTkUpcalls*)>(connect)(&upcalls);
}
