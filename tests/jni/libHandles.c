#include "expect.h"

JNIEXPORT void JNICALL Java_Handles_kinds(JNIEnv *env, jclass class, jobject argument) {
    jobject global = (*env)->NewGlobalRef(env, argument);
    jweak weak = (*env)->NewWeakGlobalRef(env, global);
    jobject local = (*env)->NewLocalRef(env, weak);
    EXPECT((*env)->GetObjectRefType(env, argument) == JNILocalRefType);
    EXPECT((*env)->GetObjectRefType(env, local) == JNILocalRefType);
    EXPECT((*env)->GetObjectRefType(env, global) == JNIGlobalRefType);
    EXPECT((*env)->GetObjectRefType(env, weak) == JNIWeakGlobalRefType);
    EXPECT((*env)->GetObjectRefType(env, NULL) == JNIInvalidRefType);
    EXPECT((*env)->IsSameObject(env, weak, argument) && (*env)->IsSameObject(env, local, global));
    EXPECT(!(*env)->IsSameObject(env, local, class) && !(*env)->IsSameObject(env, weak, NULL));
    (*env)->DeleteWeakGlobalRef(env, weak);
    (*env)->DeleteGlobalRef(env, global);

    EXPECT((*env)->NewLocalRef(env, NULL) == NULL);
    EXPECT((*env)->NewGlobalRef(env, NULL) == NULL);
    EXPECT((*env)->NewWeakGlobalRef(env, NULL) == NULL);
    (*env)->DeleteLocalRef(env, NULL);
    (*env)->DeleteGlobalRef(env, NULL);
    (*env)->DeleteWeakGlobalRef(env, NULL);
}

JNIEXPORT void JNICALL Java_Handles_surviveCollection(JNIEnv *env, jclass class, jstring argument) {
    enum { COUNT = 1000 };
    jstring strings[COUNT];
    char text[16];
    EXPECT((*env)->EnsureLocalCapacity(env, COUNT) == JNI_OK);
    for (int i = 0; i < COUNT; i++) {
        snprintf(text, sizeof text, "%d", i);
        strings[i] = (*env)->NewStringUTF(env, text);
    }
    for (int i = 1; i < COUNT; i += 2) {
        (*env)->DeleteLocalRef(env, strings[i]);
    }
    collect_garbage(env);
    for (int i = 0; i < COUNT; i += 2) {
        snprintf(text, sizeof text, "%d", i);
        EXPECT(has_text(env, strings[i], text));
    }
    EXPECT(has_text(env, argument, "argument"));
}

JNIEXPORT void JNICALL Java_Handles_leaveFramePushed(JNIEnv *env, jclass class) {
    EXPECT((*env)->PushLocalFrame(env, 1) == JNI_OK);
    (*env)->NewStringUTF(env, "abandoned");
}

JNIEXPORT void JNICALL Java_Handles_frames(JNIEnv *env, jclass class) {
    jstring outer = (*env)->NewStringUTF(env, "outer");
    EXPECT((*env)->PushLocalFrame(env, -1) == JNI_ERR);
    EXPECT((*env)->PushLocalFrame(env, 4) == JNI_OK);
    EXPECT((*env)->PushLocalFrame(env, 4) == JNI_OK);
    jweak dropped = (*env)->NewWeakGlobalRef(env, (*env)->NewStringUTF(env, "dropped"));
    jstring kept = (*env)->PopLocalFrame(env, (*env)->NewStringUTF(env, "kept"));
    kept = (*env)->PopLocalFrame(env, kept);
    collect_garbage(env);
    EXPECT(has_text(env, outer, "outer") && has_text(env, kept, "kept"));
    EXPECT((*env)->IsSameObject(env, dropped, NULL));
    EXPECT((*env)->NewLocalRef(env, dropped) == NULL && (*env)->NewGlobalRef(env, dropped) == NULL);
    (*env)->DeleteWeakGlobalRef(env, dropped);
}

/* Allocates more than the heap holds, by each way of letting go. */
JNIEXPORT void JNICALL Java_Handles_makeGarbage(JNIEnv *env, jclass class) {
    for (int i = 0; i < 400; i++) {
        jarray array = (*env)->NewByteArray(env, 100000);
        EXPECT(array != NULL);
        (*env)->DeleteGlobalRef(env, (*env)->NewGlobalRef(env, array));
        (*env)->DeleteLocalRef(env, array);

        EXPECT((*env)->PushLocalFrame(env, 1) == JNI_OK);
        EXPECT((*env)->NewByteArray(env, 100000) != NULL);
        (*env)->PopLocalFrame(env, NULL);
    }
}

static jobject remembered;
static jweak weakly_remembered;

JNIEXPORT void JNICALL Java_Handles_remember(JNIEnv *env, jclass class, jobject object) {
    remembered = (*env)->NewGlobalRef(env, object);
    weakly_remembered = (*env)->NewWeakGlobalRef(env, object);
}

JNIEXPORT void JNICALL Java_Handles_deleteGlobal(JNIEnv *env, jclass class) {
    (*env)->DeleteGlobalRef(env, remembered);
}

JNIEXPORT jobject JNICALL Java_Handles_recall(JNIEnv *env, jclass class) {
    return weakly_remembered;
}
