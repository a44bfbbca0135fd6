#define _GNU_SOURCE
#include <dlfcn.h>
#include <jvmti.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

enum { FREED_TAGS, COLLECTIONS, SAMPLED_BYTES, WAITS, ATTACHES, COUNTERS };
enum { SAMPLES = 21 };

struct frame {
    jint index;
    jmethodID method;
};

struct trace {
    JNIEnv *env;
    jint count;
    struct frame *frames;
};

static jvmtiEnv *tool;
static atomic_long counters[COUNTERS];
static void (*get_call_trace)(struct trace *, jint, void *);
static _Thread_local JNIEnv *profiled;
static jmethodID samples[SAMPLES];
static atomic_int sample_count;

static void on_free(jvmtiEnv *env, jlong tag) {
    counters[FREED_TAGS] += tag;
}

static void on_collection(jvmtiEnv *env) {
    counters[COLLECTIONS]++;
}

static void on_sample(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object, jclass class, jlong size) {
    counters[SAMPLED_BYTES] += size;
}

static void on_wait(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object, jlong limit) {
    counters[WAITS] += limit;
}

/* HotSpot gives traces only to an agent that hears of classes, and only with the ids that it has asked for. */
static void on_class(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass class) {
    jint count;
    jmethodID *methods;
    if ((*env)->GetClassMethods(env, class, &count, &methods) == JVMTI_ERROR_NONE) {
        (*env)->Deallocate(env, (unsigned char *)methods);
    }
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    if (strcmp(options, "refuse") == 0 || (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_11) != JNI_OK) {
        return JNI_ERR;
    }
    const jvmtiCapabilities wanted = {
        .can_tag_objects = 1,
        .can_generate_object_free_events = 1,
        .can_generate_garbage_collection_events = 1,
        .can_generate_sampled_object_alloc_events = 1,
        .can_generate_monitor_events = 1,
    };
    const jvmtiEventCallbacks callbacks = {
        .ObjectFree = on_free,
        .GarbageCollectionFinish = on_collection,
        .SampledObjectAlloc = on_sample,
        .MonitorWait = on_wait,
        .ClassLoad = on_class,
        .ClassPrepare = on_class,
    };
    const jvmtiEvent events[] = {
        JVMTI_EVENT_OBJECT_FREE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE,
    };
    int failures = (*tool)->AddCapabilities(tool, &wanted);
    failures |= (*tool)->SetEventCallbacks(tool, &callbacks, sizeof callbacks);
    failures |= (*tool)->SetHeapSamplingInterval(tool, 1024);
    failures |= (*tool)->SetSystemProperty(tool, "java.vm.info", options);
    for (size_t index = 0; index < sizeof events / sizeof *events; index++) {
        failures |= (*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, events[index], NULL);
    }
    return failures;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    counters[ATTACHES]++;
    return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    puts("unloaded");
    fflush(stdout);
}

JNIEXPORT jstring JNICALL Java_NativeAgent_mistakes(JNIEnv *env, jclass class) {
    jint number;
    jmethodID method;
    jlocation location;
    char text[64];
    jobject string = (*env)->NewStringUTF(env, "");
    snprintf(text, sizeof text, "%d %d %d %d %d %d %d %d %d",
             (*tool)->GetFrameCount(tool, string, &number),
             (*tool)->GetClassStatus(tool, string, &number),
             (*tool)->GetMethodModifiers(tool, NULL, &number),
             (*tool)->GetFieldModifiers(tool, class, NULL, &number),
             (*tool)->GetFrameLocation(tool, NULL, 1000, &method, &location),
             (*tool)->RawMonitorEnter(tool, NULL),
             (*tool)->SuspendThread(tool, NULL),
             (*tool)->GetClassStatus(tool, class, NULL),
             (*tool)->GetFrameLocation(tool, NULL, -1, &method, &location));
    return (*env)->NewStringUTF(env, text);
}

JNIEXPORT jlong JNICALL Java_NativeAgent_counter(JNIEnv *env, jclass class, jint index) {
    return counters[index];
}

JNIEXPORT void JNICALL Java_NativeAgent_tag(JNIEnv *env, jclass class, jobject object, jlong tag) {
    (*tool)->SetTag(tool, object, tag);
}

static jint count_object(jlong class_tag, jlong size, jlong *tag, jint length, void *count) {
    ++*(jint *)count;
    return 0;
}

static jint count_field(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                        jlong referrer_class_tag, jlong size, jlong *tag, jlong *referrer_tag, jint length, void *count) {
    *(jint *)count += kind == JVMTI_HEAP_REFERENCE_FIELD;
    return JVMTI_VISIT_OBJECTS;
}

JNIEXPORT jint JNICALL Java_NativeAgent_countInstances(JNIEnv *env, jclass class, jclass type, jobject start) {
    const jvmtiHeapCallbacks callbacks = {.heap_iteration_callback = count_object, .heap_reference_callback = count_field};
    jint count = 0;
    if (start == NULL) {
        (*tool)->IterateThroughHeap(tool, 0, type, &callbacks, &count);
    } else {
        (*tool)->FollowReferences(tool, 0, type, start, &callbacks, &count);
    }
    return count;
}

JNIEXPORT void JNICALL Java_NativeAgent_watchThisThread(JNIEnv *env, jclass class, jboolean is_watched) {
    jthread thread;
    (*tool)->GetCurrentThread(tool, &thread);
    (*tool)->SetEventNotificationMode(tool, is_watched, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, thread);
    (*tool)->SetEventNotificationMode(tool, is_watched, JVMTI_EVENT_MONITOR_WAIT, thread);
}

static void on_tick(int signal, siginfo_t *info, void *context) {
    struct frame top;
    struct trace trace = {profiled, 0, &top};
    if (profiled != NULL && sample_count < SAMPLES) {
        get_call_trace(&trace, 1, context);
        if (trace.count == 1) {
            samples[sample_count++] = top.method;
        }
    }
}

JNIEXPORT void JNICALL Java_NativeAgent_startProfiling(JNIEnv *env, jclass class) {
    const struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    const struct itimerval each_millisecond = {{0, 1000}, {0, 1000}};
    get_call_trace = dlsym(dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD), "AsyncGetCallTrace");
    profiled = env;
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &each_millisecond, NULL);
}

static jmethodID commonest_sample(void) {
    jmethodID candidate = NULL;
    for (int index = 0, lead = 0; index < SAMPLES; index++) {
        candidate = lead == 0 ? samples[index] : candidate;
        lead += samples[index] == candidate ? 1 : -1;
    }
    return candidate;
}

JNIEXPORT jstring JNICALL Java_NativeAgent_sampledMethod(JNIEnv *env, jclass class) {
    const struct itimerval never = {{0, 0}, {0, 0}};
    char *name;
    if (sample_count < SAMPLES) {
        return NULL;
    }
    setitimer(ITIMER_PROF, &never, NULL);
    (*tool)->GetMethodName(tool, commonest_sample(), &name, NULL, NULL);
    return (*env)->NewStringUTF(env, name);
}
