#include <dlfcn.h>

#include "expect.h"

JNIEXPORT jboolean JNICALL Java_JdkLibraries_opens(JNIEnv *env, jclass class, jstring name) {
    const char *text = (*env)->GetStringUTFChars(env, name, NULL);
    void *library = dlopen(text, RTLD_LAZY);
    (*env)->ReleaseStringUTFChars(env, name, text);
    return library != NULL;
}
