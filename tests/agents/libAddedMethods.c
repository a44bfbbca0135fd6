#include <jni.h>

static jint twice(JNIEnv *env, jclass class, jint value) {
    return 2 * value;
}

JNIEXPORT void JNICALL Java_AddedMethods_register(JNIEnv *env, jclass class, jclass subject) {
    const JNINativeMethod method = {"twice", "(I)I", (void *)twice};
    (*env)->RegisterNatives(env, subject, &method, 1);
}
