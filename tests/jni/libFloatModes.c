#include <pthread.h>
#include <stdlib.h>
#include <xmmintrin.h>

#include "expect.h"

/* The bits of MXCSR that are not flags. */
#define CONTROL 0xffc0

/* As the start-up code of -ffast-math does, if the test asks for it. */
__attribute__((constructor)) static void flush_to_zero(void) {
    if (getenv("FLUSH_AT_LOAD") != NULL) {
        _mm_setcsr(0x9fc0);
    }
}

JNIEXPORT void JNICALL Java_FloatModes_leave(JNIEnv *env, jclass class, jint mode) {
    _mm_setcsr(mode);
}

JNIEXPORT void JNICALL Java_FloatModes_callBack(JNIEnv *env, jclass class, jint mode) {
    unsigned usual = _mm_getcsr();
    _mm_setcsr(mode);
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "checkHereAndInNewThread", "()V"));
    jint after = _mm_getcsr() & CONTROL;
    _mm_setcsr(usual);
    EXPECT(after == mode);
}

struct visit {
    JavaVM *vm;
    jint mode;
    jboolean has_thrown;
    jint mode_after;
};

static void *visit(void *argument) {
    struct visit *plan = argument;
    JNIEnv *env;
    _mm_setcsr(plan->mode);
    (*plan->vm)->AttachCurrentThread(plan->vm, (void **) &env, NULL);
    jclass class = (*env)->FindClass(env, "FloatModes");
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "check", "()V"));
    plan->has_thrown = (*env)->ExceptionCheck(env);
    (*plan->vm)->DetachCurrentThread(plan->vm);
    plan->mode_after = _mm_getcsr() & CONTROL;
    return NULL;
}

JNIEXPORT void JNICALL Java_FloatModes_attach(JNIEnv *env, jclass class, jint mode) {
    struct visit plan = {.mode = mode};
    (*env)->GetJavaVM(env, &plan.vm);
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, visit, &plan) == 0 && pthread_join(thread, NULL) == 0);
    EXPECT(!plan.has_thrown && plan.mode_after == mode);
}
