#include <jni.h>
#include <stdint.h>
#include <stdlib.h>

JNIEXPORT void JNICALL Java_Crashes_store(JNIEnv *env, jclass class, jlong address) {
    *(volatile int *)(intptr_t)address = 1;
}

JNIEXPORT jint JNICALL Java_Crashes_recurse(JNIEnv *env, jclass class, jint depth) {
    volatile jint kept = depth;
    return depth < 0 ? 0 : Java_Crashes_recurse(env, class, depth + 1) + kept;
}

JNIEXPORT void JNICALL Java_Crashes_giveUp(JNIEnv *env, jclass class) {
    abort();
}
