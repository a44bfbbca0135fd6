#include <pthread.h>
#include <stdlib.h>

#include "expect.h"

enum { MOST_DIFFERENT = 100 };

JNIEXPORT jint JNICALL Java_Capacities_referencesToWalk(JNIEnv *env, jclass own, jobject first, jint steps,
                                                        jboolean in_own_frames) {
    jfieldID next = (*env)->GetFieldID(env, own, "next", "LCapacities;");
    jobject seen[MOST_DIFFERENT] = {NULL};
    int count = 0;
    jobject node = (*env)->NewLocalRef(env, first);
    while (steps-- > 0 && count < MOST_DIFFERENT) {
        if (in_own_frames) {
            (*env)->PushLocalFrame(env, 1);
        }
        jobject following = (*env)->GetObjectField(env, node, next);
        (*env)->DeleteLocalRef(env, node);
        node = in_own_frames ? (*env)->PopLocalFrame(env, following) : following;

        int index = 0;
        while (index < count && seen[index] != node) {
            index++;
        }
        if (index == count) {
            seen[count++] = node;
        }
    }
    return count;
}

JNIEXPORT jboolean JNICALL Java_Capacities_hoard(JNIEnv *env, jclass own, jobject object, jint count) {
    jobject *references = calloc(count, sizeof *references);
    if (references == NULL) {
        return JNI_FALSE;
    }
    for (int i = 0; i < count; i++) {
        references[i] = (*env)->NewLocalRef(env, object);
    }
    collect_garbage(env);
    int same = 0;
    while (same < count && (*env)->IsSameObject(env, references[same], object)) {
        same++;
    }
    free(references);
    return same == count;
}

struct visit {
    JavaVM *vm;
    jclass own;
    jint depth;
    jint result;
};

static void *run(void *argument) {
    struct visit *visit = argument;
    JNIEnv *env;
    if ((*visit->vm)->AttachCurrentThread(visit->vm, (void **) &env, NULL) == JNI_OK) {
        jmethodID work = (*env)->GetStaticMethodID(env, visit->own, "work", "(I)I");
        visit->result = (*env)->CallStaticIntMethod(env, visit->own, work, visit->depth);
        (*visit->vm)->DetachCurrentThread(visit->vm);
    }
    return NULL;
}

JNIEXPORT jint JNICALL Java_Capacities_onStackOf(JNIEnv *env, jclass own, jint kibibytes, jint depth) {
    struct visit visit = {.own = (*env)->NewGlobalRef(env, own), .depth = depth};
    (*env)->GetJavaVM(env, &visit.vm);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t) kibibytes << 10);
    if (pthread_create(&thread, &attributes, run, &visit) == 0) {
        pthread_join(thread, NULL);
    }
    pthread_attr_destroy(&attributes);
    return visit.result;
}
