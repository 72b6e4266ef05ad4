// The native methods of Kernel.java.

#define _GNU_SOURCE
#include <jni.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

JNIEXPORT jboolean JNICALL Java_Kernel_pin(JNIEnv* env, jclass cls, jint cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  return sched_setaffinity(0, sizeof(set), &set) == 0;
}

JNIEXPORT jint JNICALL Java_Kernel_nodeOf(JNIEnv* env, jclass cls, jbyteArray array, jint index) {
  jbyte* elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
  void* element = elements + index;
  int node = -1;
  // Without target nodes, the call only reports.
  syscall(SYS_move_pages, 0, 1L, &element, NULL, &node, 0);
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, JNI_ABORT);
  return node;
}
