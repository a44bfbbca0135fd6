#include <pthread.h>

#include "expect.h"

static JavaVM *vm;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loading, void *reserved) {
    vm = loading;
    return JNI_VERSION_10;
}

JNIEXPORT void JNICALL Java_Attaching_askVm(JNIEnv *env, jclass class) {
    EXPECT((*env)->GetVersion(env) >= JNI_VERSION_10);
    JavaVM *found = NULL;
    EXPECT((*env)->GetJavaVM(env, &found) == JNI_OK && found == vm);
    jsize count = 0;
    found = NULL;
    EXPECT(JNI_GetCreatedJavaVMs(&found, 1, &count) == JNI_OK && count == 1 && found == vm);

    void *own = NULL;
    EXPECT((*vm)->GetEnv(vm, &own, JNI_VERSION_1_8) == JNI_OK && own == env);
    EXPECT((*vm)->GetEnv(vm, &own, 0x00010003) == JNI_EVERSION && own == NULL);
    EXPECT((*vm)->AttachCurrentThread(vm, &own, NULL) == JNI_OK && own == env);
    EXPECT((*vm)->DetachCurrentThread(vm) == JNI_ERR);
}

struct visit {
    jobject group;
    jboolean is_daemon;
    jobject lock;
    jint statuses[4];
};

static void *visit(void *argument) {
    struct visit *plan = argument;
    JNIEnv *env;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "visitor", .group = plan->group};
    plan->statuses[0] = (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    plan->statuses[1] = plan->is_daemon
            ? (*vm)->AttachCurrentThreadAsDaemon(vm, (void **) &env, NULL)
            : (*vm)->AttachCurrentThread(vm, (void **) &env, &arguments);

    jclass class = (*env)->FindClass(env, "Attaching");
    jmethodID method = (*env)->GetStaticMethodID(env, class, "visit", "(Ljava/lang/Object;)V");
    (*env)->MonitorEnter(env, plan->lock);
    (*env)->CallStaticVoidMethod(env, class, method, plan->lock);

    plan->statuses[2] = (*vm)->DetachCurrentThread(vm);
    plan->statuses[3] = (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    return NULL;
}

JNIEXPORT void JNICALL Java_Attaching_visitFromNewThread(JNIEnv *env, jclass class, jobject group, jboolean is_daemon,
        jobject lock) {
    struct visit plan = {
        .group = (*env)->NewGlobalRef(env, group),
        .is_daemon = is_daemon,
        .lock = (*env)->NewGlobalRef(env, lock),
    };
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, visit, &plan) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
    (*env)->DeleteGlobalRef(env, plan.group);
    (*env)->DeleteGlobalRef(env, plan.lock);
    EXPECT(plan.statuses[0] == JNI_EDETACHED && plan.statuses[1] == JNI_OK);
    EXPECT(plan.statuses[2] == JNI_OK && plan.statuses[3] == JNI_EDETACHED);
}

JNIEXPORT jint JNICALL Java_Attaching_enter(JNIEnv *env, jclass class, jobject lock) {
    return (*env)->MonitorEnter(env, lock);
}

JNIEXPORT jint JNICALL Java_Attaching_exit(JNIEnv *env, jclass class, jobject lock) {
    return (*env)->MonitorExit(env, lock);
}
