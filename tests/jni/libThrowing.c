#include <sys/resource.h>

#include "expect.h"

static jint call(JNIEnv *env, jclass class, const char *name) {
    return (*env)->CallStaticIntMethod(env, class, (*env)->GetStaticMethodID(env, class, name, "()I"));
}

/* The exception wins over the result. */
JNIEXPORT jobject JNICALL Java_Throwing_raise(JNIEnv *env, jclass class, jthrowable exception) {
    (*env)->Throw(env, exception);
    return class;
}

JNIEXPORT void JNICALL Java_Throwing_raiseNew(JNIEnv *env, jclass class, jclass type, jstring message) {
    const char *text = message == NULL ? NULL : (*env)->GetStringUTFChars(env, message, NULL);
    EXPECT((*env)->ThrowNew(env, type, text) == JNI_OK);
    if (text != NULL) {
        (*env)->ReleaseStringUTFChars(env, message, text);
    }
}

JNIEXPORT jthrowable JNICALL Java_Throwing_catchFailure(JNIEnv *env, jclass class) {
    call(env, class, "fail");
    jthrowable thrown = (*env)->ExceptionOccurred(env);
    (*env)->ExceptionClear(env);
    return thrown;
}

JNIEXPORT void JNICALL Java_Throwing_describeFailure(JNIEnv *env, jclass class) {
    EXPECT(call(env, class, "fail") == 0 && (*env)->ExceptionCheck(env));
    (*env)->ExceptionDescribe(env);
    EXPECT(!(*env)->ExceptionCheck(env) && (*env)->ExceptionOccurred(env) == NULL);
}

/* JNI forbids these calls, but libraries make them. */
JNIEXPORT void JNICALL Java_Throwing_callWhilePending(JNIEnv *env, jclass class, jthrowable exception) {
    EXPECT((*env)->Throw(env, exception) == JNI_OK);
    EXPECT((*env)->FindClass(env, "java/util/BitSet") != NULL);
    EXPECT(call(env, class, "count") == 1);
    EXPECT((*env)->ExceptionCheck(env));
}

JNIEXPORT void JNICALL Java_Throwing_giveUp(JNIEnv *env, jclass class) {
    setrlimit(RLIMIT_CORE, &(struct rlimit) {0, 0});
    (*env)->FatalError(env, "on purpose");
}
