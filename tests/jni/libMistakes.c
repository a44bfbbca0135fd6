#include <pthread.h>
#include <stdarg.h>

#include "expect.h"

#define IS(name) (strcmp(which, name) == 0)

static JavaVM *vm;
static jobject kept;

static jdouble call_with_list(JNIEnv *env, jclass class, jmethodID method, ...) {
    va_list arguments;
    va_start(arguments, method);
    jdouble result = (*env)->CallStaticDoubleMethodV(env, class, method, arguments);
    va_end(arguments);
    return result;
}

JNIEXPORT void JNICALL Java_Mistakes_behave(JNIEnv *env, jobject self, jintArray numbers, jstring text) {
    jclass class = (*env)->GetObjectClass(env, self);
    jfieldID ratio = (*env)->GetFieldID(env, class, "ratio", "F");
    (*env)->SetFloatField(env, self, ratio, 1.5f);
    EXPECT((*env)->GetFloatField(env, self, ratio) == 1.5f);

    jmethodID sum = (*env)->GetStaticMethodID(env, class, "sum", "(IFLjava/lang/String;JDII)D");
    jdouble result = (*env)->CallStaticDoubleMethod(env, class, sum, 1, 0.5f, text, (jlong) 10, 0.25, 100, 1000);
    EXPECT(!(*env)->ExceptionCheck(env) && result == 1115.75);
    result = call_with_list(env, class, sum, 1, 0.5f, text, (jlong) 10, 0.25, 100, 1000);
    EXPECT(!(*env)->ExceptionCheck(env) && result == 1115.75);
    jmethodID same = (*env)->GetMethodID(env, class, "same", "(Ljava/lang/Object;)Ljava/lang/Object;");
    jobject returned = (*env)->CallNonvirtualObjectMethod(env, self, class, same, text);
    EXPECT(!(*env)->ExceptionCheck(env) && has_text(env, returned, "text"));

    jint *elements = (*env)->GetIntArrayElements(env, numbers, NULL);
    elements[0] = 7;
    (*env)->ReleaseIntArrayElements(env, numbers, elements, JNI_COMMIT);
    elements[1] = 8;
    (*env)->ReleaseIntArrayElements(env, numbers, elements, JNI_ABORT);

    jint *outer = (*env)->GetPrimitiveArrayCritical(env, numbers, NULL);
    jint *inner = (*env)->GetPrimitiveArrayCritical(env, numbers, NULL);
    inner[2] = 9;
    outer[3] = 10;
    (*env)->ReleasePrimitiveArrayCritical(env, numbers, inner, 0);
    (*env)->ReleasePrimitiveArrayCritical(env, numbers, outer, 0);

    /* The caller sees to an exception of the last call. */
    (*env)->CallObjectMethod(env, self, same, NULL);
}

JNIEXPORT void JNICALL Java_Mistakes_keep(JNIEnv *env, jclass class, jlong first, jlong second, jobject object) {
    kept = object;
}

static void *use_unattached(void *env) {
    (*(JNIEnv *) env)->GetVersion(env);
    return NULL;
}

static void *use_attached(void *env) {
    void *own;
    (*vm)->AttachCurrentThread(vm, &own, NULL);
    return use_unattached(env);
}

static void misuse_environment(JNIEnv *env, const char *which) {
    if (IS("unattached") || IS("other-thread")) {
        pthread_t thread;
        (*env)->GetJavaVM(env, &vm);
        pthread_create(&thread, NULL, IS("unattached") ? use_unattached : use_attached, env);
        pthread_join(thread, NULL);
    }
}

static void misuse_references(JNIEnv *env, const char *which, jobject self) {
    if (IS("null")) {
        (*env)->GetObjectClass(env, NULL);
    } else if (IS("wild")) {
        (*env)->GetObjectClass(env, (jobject) 0x1234);
    } else if (IS("kept-argument")) {
        (*env)->GetObjectClass(env, kept);
    } else if (IS("deleted-local")) {
        jobject local = (*env)->NewStringUTF(env, "first");
        (*env)->NewStringUTF(env, "second");
        (*env)->DeleteLocalRef(env, local);
        (*env)->GetObjectClass(env, local);
    } else if (IS("popped")) {
        (*env)->PushLocalFrame(env, 1);
        jobject local = (*env)->NewStringUTF(env, "first");
        (*env)->PopLocalFrame(env, NULL);
        (*env)->GetObjectClass(env, local);
    } else if (IS("deleted-global")) {
        jobject global = (*env)->NewGlobalRef(env, self);
        (*env)->DeleteGlobalRef(env, global);
        (*env)->GetObjectClass(env, global);
    } else if (IS("local-as-global")) {
        (*env)->DeleteGlobalRef(env, self);
    } else if (IS("no-class")) {
        (*env)->GetMethodID(env, self, "toString", "()Ljava/lang/String;");
    } else if (IS("no-string")) {
        (*env)->GetStringLength(env, self);
    }
}

static void misuse_members(JNIEnv *env, const char *which, jobject self, jobject other) {
    jclass class = (*env)->GetObjectClass(env, self);
    jfieldID ratio = (*env)->GetFieldID(env, class, "ratio", "F");
    jmethodID same = (*env)->GetMethodID(env, class, "same", "(Ljava/lang/Object;)Ljava/lang/Object;");
    if (IS("field-type")) {
        (*env)->GetIntField(env, self, ratio);
    } else if (IS("field-kind")) {
        (*env)->GetStaticFloatField(env, class, ratio);
    } else if (IS("field-holder")) {
        (*env)->GetFloatField(env, other, ratio);
    } else if (IS("method-as-field")) {
        (*env)->GetFloatField(env, self, (jfieldID) same);
    } else if (IS("field-as-method")) {
        (*env)->CallVoidMethod(env, self, (jmethodID) ratio);
    } else if (IS("method-kind")) {
        (*env)->CallStaticObjectMethod(env, class, same, NULL);
    } else if (IS("receiver")) {
        (*env)->CallObjectMethod(env, other, same, NULL);
    } else if (IS("argument")) {
        (*env)->CallObjectMethod(env, self, same, (jobject) 0x1234);
    } else if (IS("unchecked")) {
        (*env)->CallObjectMethod(env, self, same, NULL);
        (*env)->GetObjectClass(env, self);
        (*env)->GetObjectClass(env, self);
    } else if (IS("pending")) {
        (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/Error"), NULL);
        (*env)->DeleteLocalRef(env, class);
        (*env)->GetObjectClass(env, self);
        (*env)->ExceptionClear(env);
    }
}

static void misuse_arrays(JNIEnv *env, const char *which, jintArray numbers) {
    jint *elements = (*env)->GetIntArrayElements(env, numbers, NULL);
    if (IS("array-type")) {
        (*env)->GetByteArrayElements(env, numbers, NULL);
    } else if (IS("object-array")) {
        (*env)->GetObjectArrayElement(env, numbers, 0);
    } else if (IS("overrun")) {
        elements[4] = 1;
    } else if (IS("underrun")) {
        elements[-1] = 1;
    } else if (IS("released-twice")) {
        (*env)->ReleaseIntArrayElements(env, numbers, elements, 0);
    } else if (IS("critical") || IS("critical-overrun")) {
        jint *pinned = (*env)->GetPrimitiveArrayCritical(env, numbers, NULL);
        if (IS("critical")) {
            (*env)->GetArrayLength(env, numbers);
        } else {
            pinned[4] = 1;
        }
        (*env)->ReleasePrimitiveArrayCritical(env, numbers, pinned, 0);
    }
    (*env)->ReleaseIntArrayElements(env, numbers, elements, IS("mode") ? 7 : 0);
}

JNIEXPORT void JNICALL Java_Mistakes_make(JNIEnv *env, jobject self, jstring name, jintArray numbers) {
    const char *which = (*env)->GetStringUTFChars(env, name, NULL);
    misuse_environment(env, which);
    misuse_references(env, which, self);
    misuse_members(env, which, self, name);
    misuse_arrays(env, which, numbers);
    (*env)->ReleaseStringUTFChars(env, name, which);
}
