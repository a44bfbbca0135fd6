#include <stdlib.h>
#include <xmmintrin.h>

#include "expect.h"

#define WHOLE(name) \
    JNIEXPORT jlong JNICALL Java_WarmNatives_##name(JNIEnv *env, jclass class, jlong bits) { \
        return bits; \
    }

WHOLE(asBoolean)
WHOLE(asByte)
WHOLE(asChar)
WHOLE(asShort)
WHOLE(asInt)

JNIEXPORT jfloat JNICALL Java_WarmNatives_half__F(JNIEnv *env, jclass class, jfloat value) {
    return value / 2;
}

JNIEXPORT jdouble JNICALL Java_WarmNatives_half__D(JNIEnv *env, jclass class, jdouble value) {
    return value / 2;
}

JNIEXPORT jstring JNICALL Java_WarmNatives_describe(JNIEnv *env, jobject this, jbyte b, jfloat f1, jchar c, jdouble d1,
        jshort s, jfloat f2, jint i, jdouble d2, jlong l, jfloat f3, jboolean z, jdouble d3, jstring text, jfloat f4,
        jobject nothing, jdouble d4, jfloat f5, jlong last, jdouble d5) {
    char all[256];
    snprintf(all, sizeof all, "%d %d %d %d %ld %d %s %s %ld %g %g %g %g %g %g %g %g %g %g", b, c, s, i, l, z,
            has_text(env, text, "text") ? "text" : "other", nothing == NULL ? "null" : "object", last,
            f1, d1, f2, d2, f3, d3, f4, d4, f5, d5);
    return (*env)->NewStringUTF(env, all);
}

JNIEXPORT jclass JNICALL Java_WarmNatives_ownClass(JNIEnv *env, jclass class) {
    return (*env)->GetObjectRefType(env, class) == JNILocalRefType ? class : NULL;
}

static void run(JNIEnv *env, jobject action) {
    jclass class = (*env)->GetObjectClass(env, action);
    (*env)->CallVoidMethod(env, action, (*env)->GetMethodID(env, class, "run", "()V"));
}

JNIEXPORT jobject JNICALL Java_WarmNatives_pickAfter(JNIEnv *env, jclass class, jobject action, jint index, jobject a,
        jobject b, jobject c, jobject d, jobject e, jobject f, jobject g, jobject h) {
    const jobject given[] = {a, b, c, d, e, f, g, h};
    run(env, action);
    return given[index];
}

JNIEXPORT jobject JNICALL Java_WarmNatives_call(JNIEnv *env, jclass class, jobject supplier) {
    jmethodID get = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, supplier), "get", "()Ljava/lang/Object;");
    return (*env)->CallObjectMethod(env, supplier, get);
}

JNIEXPORT jobject JNICALL Java_WarmNatives_callLocked(JNIEnv *env, jclass class, jobject supplier) {
    return Java_WarmNatives_call(env, class, supplier);
}

JNIEXPORT jobject JNICALL Java_WarmNatives_fail(JNIEnv *env, jclass class, jstring message) {
    const char *text = (*env)->GetStringUTFChars(env, message, NULL);
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/Error"), text);
    (*env)->ReleaseStringUTFChars(env, message, text);
    return message;
}

static jweak kept;

JNIEXPORT void JNICALL Java_WarmNatives_keepWeakly(JNIEnv *env, jclass class, jobject object) {
    kept = (*env)->NewWeakGlobalRef(env, object);
}

JNIEXPORT jobject JNICALL Java_WarmNatives_weaklyKept(JNIEnv *env, jclass class) {
    return kept;
}

JNIEXPORT jobject JNICALL Java_WarmNatives_leaveFrames(JNIEnv *env, jclass class, jobject object) {
    for (int i = 0; i < 3; i++) {
        (*env)->PushLocalFrame(env, 4);
        object = (*env)->NewLocalRef(env, object);
    }
    return object;
}

JNIEXPORT jboolean JNICALL Java_WarmNatives_holdHandles(JNIEnv *env, jclass class, jint count, jobject action) {
    jobject *held = calloc(count + 1, sizeof(jobject));
    if (held == NULL) {
        return JNI_FALSE;
    }
    (*env)->PushLocalFrame(env, count + 4);
    for (int i = 0; i < count; i++) {
        held[i] = (*env)->NewLocalRef(env, action);
    }
    run(env, action);
    jboolean are_good = !(*env)->ExceptionCheck(env) && (*env)->NewLocalRef(env, class) != NULL;
    for (int i = 0; are_good && i < count; i++) {
        are_good = (*env)->IsSameObject(env, held[i], action);
    }
    free(held);
    jobject escaped = (*env)->PopLocalFrame(env, action);
    return are_good && (*env)->IsSameObject(env, escaped, action);
}

JNIEXPORT void JNICALL Java_WarmNatives_popUnpushedFrame(JNIEnv *env, jclass class) {
    (*env)->PopLocalFrame(env, NULL);
}

JNIEXPORT void JNICALL Java_WarmNatives_roundUpwards(JNIEnv *env, jclass class) {
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
}

JNIEXPORT void JNICALL Java_WarmNatives_enterOwnMonitor(JNIEnv *env, jobject this) {
    EXPECT((*env)->MonitorEnter(env, this) == JNI_OK);
}

JNIEXPORT void JNICALL Java_WarmNatives_exitOwnMonitor(JNIEnv *env, jobject this) {
    EXPECT((*env)->MonitorExit(env, this) == JNI_OK);
}

static jint first_version(JNIEnv *env, jclass class) {
    return 1;
}

static jint second_version(JNIEnv *env, jclass class) {
    return 2;
}

JNIEXPORT void JNICALL Java_WarmNatives_register(JNIEnv *env, jclass class, jclass owner, jint version) {
    JNINativeMethod method = {"registered", "()I", version == 1 ? first_version : second_version};
    EXPECT((*env)->RegisterNatives(env, owner, &method, 1) == JNI_OK);
}

JNIEXPORT void JNICALL Java_WarmNatives_unregister(JNIEnv *env, jclass class) {
    EXPECT((*env)->UnregisterNatives(env, class) == JNI_OK);
}
