/* Assertions for the native side of the tests. A failure throws an Error and leaves the void function. */

#ifndef EXPECT_H
#define EXPECT_H

#include <jni.h>
#include <stdio.h>
#include <string.h>

static inline void fail(JNIEnv *env, const char *claim, int line) {
    char message[512];
    snprintf(message, sizeof message, "not true at line %d of the library: %s", line, claim);
    (*env)->ExceptionDescribe(env);
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/Error"), message);
}

/* Whether an exception of this class is pending. If so, it is cleared. */
static inline int caught(JNIEnv *env, const char *class_name) {
    jthrowable thrown = (*env)->ExceptionOccurred(env);
    if (thrown == NULL) {
        return 0;
    }
    (*env)->ExceptionClear(env);
    if ((*env)->IsInstanceOf(env, thrown, (*env)->FindClass(env, class_name))) {
        return 1;
    }
    (*env)->Throw(env, thrown);
    return 0;
}

static inline int has_text(JNIEnv *env, jstring string, const char *expected) {
    const char *text = (*env)->GetStringUTFChars(env, string, NULL);
    int is_equal = strcmp(text, expected) == 0;
    (*env)->ReleaseStringUTFChars(env, string, text);
    return is_equal;
}

static inline void collect_garbage(JNIEnv *env) {
    jclass system = (*env)->FindClass(env, "java/lang/System");
    (*env)->CallStaticVoidMethod(env, system, (*env)->GetStaticMethodID(env, system, "gc", "()V"));
    (*env)->DeleteLocalRef(env, system);
}

#define EXPECT(claim) \
    do { \
        if (!(claim)) { \
            fail(env, #claim, __LINE__); \
            return; \
        } \
    } while (0)

#define EXPECT_THROWN(class_name) EXPECT(caught(env, "java/lang/" class_name))

#endif
