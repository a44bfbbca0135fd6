#include "expect.h"

/* The result is wider than a jboolean, to leave bits that the VM must ignore. */
JNIEXPORT jint JNICALL Java_NativeMethods_booleanOf(JNIEnv *env, jclass class, jint bits) {
    return bits;
}

#define NEGATE(descriptor, type) \
    JNIEXPORT type JNICALL Java_NativeMethods_negate__##descriptor(JNIEnv *env, jclass class, type value) { \
        return -value; \
    }

NEGATE(B, jbyte)
NEGATE(C, jchar)
NEGATE(S, jshort)
NEGATE(I, jint)
NEGATE(J, jlong)
NEGATE(F, jfloat)
NEGATE(D, jdouble)

JNIEXPORT jobject JNICALL Java_NativeMethods_first___3Ljava_lang_Object_2(JNIEnv *env, jclass class, jarray items) {
    return (*env)->GetObjectArrayElement(env, items, 0);
}

JNIEXPORT jclass JNICALL Java_NativeMethods_ownClass(JNIEnv *env, jclass class) {
    return class;
}

JNIEXPORT jobject JNICALL Java_NativeMethods_receiver(JNIEnv *env, jobject this) {
    return this;
}

JNIEXPORT jstring JNICALL Java_NativeMethods_describe(JNIEnv *env, jobject this, jbyte b, jfloat f1, jchar c,
        jdouble d1, jshort s, jfloat f2, jint i, jdouble d2, jlong l, jfloat f3, jboolean z, jdouble d3, jstring string,
        jfloat f4, jobject nothing, jdouble d4, jfloat f5, jlong last, jdouble d5) {
    char line[256];
    const char *text = (*env)->GetStringUTFChars(env, string, NULL);
    snprintf(line, sizeof line, "%d %d %d %d %ld %d %s %s %ld | %g %g %g %g %g | %g %g %g %g %g",
            b, c, s, i, l, z, text, nothing == NULL ? "null" : "object", last, f1, f2, f3, f4, f5, d1, d2, d3, d4, d5);
    (*env)->ReleaseStringUTFChars(env, string, text);
    return (*env)->NewStringUTF(env, line);
}

JNIEXPORT jint JNICALL Java_NativeMethods_under_1score(JNIEnv *env, jclass class) {
    return 1;
}

JNIEXPORT jint JNICALL Java_NativeMethods_00024Nested_caf_000e9(JNIEnv *env, jclass class) {
    return 2;
}

JNIEXPORT jboolean JNICALL Java_NativeMethods_holdsOwnLock(JNIEnv *env, jobject this) {
    jclass thread = (*env)->FindClass(env, "java/lang/Thread");
    jmethodID holds_lock = (*env)->GetStaticMethodID(env, thread, "holdsLock", "(Ljava/lang/Object;)Z");
    return (*env)->CallStaticBooleanMethod(env, thread, holds_lock, this);
}

JNIEXPORT jboolean JNICALL Java_NativeMethods_holdsClassLock(JNIEnv *env, jclass class) {
    return Java_NativeMethods_holdsOwnLock(env, class);
}

JNIEXPORT jint JNICALL Java_NativeMethods_recurse(JNIEnv *env, jclass class, jint depth) {
    jmethodID call_back = (*env)->GetStaticMethodID(env, class, "callBack", "(I)I");
    return depth == 0 ? 0 : 1 + (*env)->CallStaticIntMethod(env, class, call_back, depth - 1);
}

static jint first_version(JNIEnv *env, jclass class) {
    return 1;
}

static jint second_version(JNIEnv *env, jclass class) {
    return 2;
}

JNIEXPORT jint JNICALL Java_NativeMethods_register(JNIEnv *env, jclass class, jstring name, jstring descriptor,
        jint version) {
    JNINativeMethod method = {
        .name = (char *) (*env)->GetStringUTFChars(env, name, NULL),
        .signature = (char *) (*env)->GetStringUTFChars(env, descriptor, NULL),
        .fnPtr = version == 1 ? first_version : second_version,
    };
    jint status = (*env)->RegisterNatives(env, class, &method, 1);
    (*env)->ReleaseStringUTFChars(env, name, method.name);
    (*env)->ReleaseStringUTFChars(env, descriptor, method.signature);
    return status;
}

JNIEXPORT void JNICALL Java_NativeMethods_unregister(JNIEnv *env, jclass class) {
    EXPECT((*env)->UnregisterNatives(env, class) == JNI_OK);
}
