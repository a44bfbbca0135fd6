#include <stdlib.h>

#include "expect.h"

static JavaVM *vm;

JNIEXPORT void JNICALL Java_Edges_unconstructedString(JNIEnv *env, jclass class) {
    jstring string = (*env)->AllocObject(env, (*env)->FindClass(env, "java/lang/String"));
    EXPECT((*env)->GetStringLength(env, string) == 0);
    EXPECT((*env)->GetStringChars(env, string, NULL) == NULL);
    EXPECT((*env)->GetStringUTFChars(env, string, NULL) == NULL);
}

static void report(void) {
    void *env;
    int is_detached = (*vm)->GetEnv(vm, &env, JNI_VERSION_1_8) == JNI_EDETACHED;
    int is_refused = (*vm)->AttachCurrentThread(vm, &env, NULL) == JNI_ERR;
    printf("%s, and %s\n", is_detached ? "detached" : "attached", is_refused ? "cannot attach" : "can attach");
}

JNIEXPORT void JNICALL Java_Edges_reportAtExit(JNIEnv *env, jclass class) {
    (*env)->GetJavaVM(env, &vm);
    atexit(report);
}
