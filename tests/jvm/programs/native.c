// The native methods of Native.java.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <jni.h>
#include <jvmti.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

// Long enough for other threads to ask for a collection meanwhile.
static const useconds_t PAUSE = 1000;

JNIEXPORT jlong JNICALL Java_Native_newGlobal(JNIEnv* env, jclass cls, jobject object) {
  return (intptr_t)(*env)->NewGlobalRef(env, object);
}

JNIEXPORT jlong JNICALL Java_Native_newWeakGlobal(JNIEnv* env, jclass cls, jobject object) {
  return (intptr_t)(*env)->NewWeakGlobalRef(env, object);
}

JNIEXPORT jobject JNICALL Java_Native_resolve(JNIEnv* env, jclass cls, jlong handle) {
  return (*env)->NewLocalRef(env, (jobject)(intptr_t)handle);
}

JNIEXPORT void JNICALL Java_Native_deleteGlobal(JNIEnv* env, jclass cls, jlong handle) {
  (*env)->DeleteGlobalRef(env, (jobject)(intptr_t)handle);
}

JNIEXPORT void JNICALL Java_Native_setNext(JNIEnv* env, jclass cls, jobject holder, jobject next) {
  jfieldID field = (*env)->GetFieldID(env, (*env)->GetObjectClass(env, holder), "next", "LNode;");
  (*env)->SetObjectField(env, holder, field, next);
}

JNIEXPORT void JNICALL Java_Native_setElement(JNIEnv* env, jclass cls, jobjectArray array,
                                              jint index, jobject element) {
  (*env)->SetObjectArrayElement(env, array, index, element);
}

JNIEXPORT jobject JNICALL Java_Native_holdLocally(JNIEnv* env, jclass cls, jint id, jobject task) {
  jclass node_class = (*env)->FindClass(env, "Node");
  jmethodID constructor = (*env)->GetMethodID(env, node_class, "<init>", "(I)V");
  jobject node = (*env)->NewObject(env, node_class, constructor, id);
  jmethodID run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, task), "run", "()V");
  (*env)->CallVoidMethod(env, task, run);
  return node;
}

JNIEXPORT jboolean JNICALL Java_Native_call(JNIEnv* env, jclass cls, jstring symbol) {
  const char* name = (*env)->GetStringUTFChars(env, symbol, NULL);
  void (*function)(void) = dlsym(RTLD_DEFAULT, name);
  (*env)->ReleaseStringUTFChars(env, symbol, name);
  if (function != NULL) {
    function();
  }
  return function != NULL;
}

JNIEXPORT void JNICALL Java_Native_incrementCritically(JNIEnv* env, jclass cls, jintArray array) {
  jsize length = (*env)->GetArrayLength(env, array);
  jint* elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
  for (jsize i = 0; i < length; i++) {
    if (i == length / 2) {
      usleep(PAUSE);
    }
    elements[i]++;
  }
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

static void increment(jint* elements, jsize length) {
  for (jsize i = 0; i < length; i++) {
    elements[i]++;
  }
}

JNIEXPORT void JNICALL Java_Native_holdCritically(JNIEnv* env, jclass cls, jintArray array,
                                                  jlong gate) {
  atomic_int* held = (atomic_int*)(intptr_t)gate;
  jsize length = (*env)->GetArrayLength(env, array);
  jint* elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
  increment(elements, length);
  *held = 1;
  while (*held) {
    usleep(PAUSE);
  }
  increment(elements, length);
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT jint JNICALL Java_Native_sumCritically(JNIEnv* env, jclass cls, jstring text) {
  jsize length = (*env)->GetStringLength(env, text);
  const jchar* characters = (*env)->GetStringCritical(env, text, NULL);
  usleep(PAUSE);
  jint sum = 0;
  for (jsize i = 0; i < length; i++) {
    sum += characters[i];
  }
  (*env)->ReleaseStringCritical(env, text, characters);
  return sum;
}

static jint JNICALL count_one(jlong class_tag, jlong size, jlong* tag, jint length, void* count) {
  ++*(jint*)count;
  return JVMTI_VISIT_OBJECTS;
}

JNIEXPORT jint JNICALL Java_Native_countInstances(JNIEnv* env, jclass cls, jclass type) {
  JavaVM* vm;
  jvmtiEnv* jvmti;
  (*env)->GetJavaVM(env, &vm);
  (*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_2);
  (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_tag_objects = 1});
  jint count = 0;
  jvmtiHeapCallbacks callbacks = {.heap_iteration_callback = count_one};
  return (*jvmti)->IterateThroughHeap(jvmti, 0, type, &callbacks, &count) == JVMTI_ERROR_NONE
             ? count
             : -1;
}

JNIEXPORT jboolean JNICALL Java_Native_redefine(JNIEnv* env, jclass cls, jclass type,
                                                jbyteArray code) {
  JavaVM* vm;
  jvmtiEnv* jvmti;
  (*env)->GetJavaVM(env, &vm);
  (*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_2);
  (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_redefine_classes = 1});
  jbyte* bytes = (*env)->GetByteArrayElements(env, code, NULL);
  jvmtiClassDefinition definition = {type, (*env)->GetArrayLength(env, code),
                                     (unsigned char*)bytes};
  jvmtiError error = (*jvmti)->RedefineClasses(jvmti, 1, &definition);
  (*env)->ReleaseByteArrayElements(env, code, bytes, JNI_ABORT);
  (*jvmti)->DisposeEnvironment(jvmti);
  return error == JVMTI_ERROR_NONE;
}
