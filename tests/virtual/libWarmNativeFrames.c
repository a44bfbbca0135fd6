#include <jni.h>
#include <pthread.h>

JNIEXPORT jlong JNICALL Java_WarmNativeFrames_carrier(JNIEnv *env, jclass class) {
    return (jlong) pthread_self();
}

JNIEXPORT jobject JNICALL Java_WarmNativeFrames_call(JNIEnv *env, jclass class, jobject supplier) {
    jmethodID get = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, supplier), "get", "()Ljava/lang/Object;");
    return (*env)->CallObjectMethod(env, supplier, get);
}
