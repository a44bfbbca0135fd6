#include <jni.h>

JNIEXPORT jint JNICALL Java_Prefixes_linked(JNIEnv *env, jclass class, jint value) {
    return value;
}

JNIEXPORT void JNICALL Java_Prefixes_unwrapped(JNIEnv *env, jclass class) {}

static jint twice(JNIEnv *env, jclass class, jint value) {
    return 2 * value;
}

JNIEXPORT void JNICALL Java_Prefixes_register(JNIEnv *env, jclass class) {
    const JNINativeMethod method = {"registered", "(I)I", (void *)twice};
    (*env)->RegisterNatives(env, class, &method, 1);
}
