#include <jni.h>

static jclass sibling(JNIEnv *env, jclass class) {
    return (*env)->FindClass(env, "Sibling");
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    jclass plugin = (*env)->FindClass(env, "Plugin");
    JNINativeMethod method = {"sibling", "()Ljava/lang/Class;", sibling};
    return plugin != NULL && (*env)->RegisterNatives(env, plugin, &method, 1) == JNI_OK ? JNI_VERSION_1_8 : JNI_ERR;
}
