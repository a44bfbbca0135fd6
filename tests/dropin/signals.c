/* Has a handler of its own for the signals that a JVM takes, from before it starts one or from after. */

#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

typedef jint (*CreateJavaVM)(JavaVM **, void **, void *);

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPIPE};
static const size_t COUNT = sizeof SIGNALS / sizeof SIGNALS[0];
static volatile sig_atomic_t handled;

static void count(int number) {
    (void) number;
    handled++;
}

static void install(void) {
    for (size_t i = 0; i < COUNT; i++) {
        signal(SIGNALS[i], count);
    }
}

int main(int argc, char **argv) {
    int is_early = argc > 2 && strcmp(argv[2], "early") == 0;
    if (is_early) {
        install();
    }
    CreateJavaVM create = (CreateJavaVM) dlsym(dlopen(argv[1], RTLD_NOW), "JNI_CreateJavaVM");
    JavaVMOption options[] = {{"-Xcomp", NULL}, {"-XX:CompileOnly=java.lang.String::concat", NULL}};
    JavaVMInitArgs arguments = {JNI_VERSION_10, 2, options, JNI_FALSE};
    JavaVM *vm;
    JNIEnv *env;
    if (create(&vm, (void **) &env, &arguments) != JNI_OK) {
        return 1;
    }
    if (!is_early) {
        install();
    }

    /* Compiled code finds this null by a fault, which is the VM's own. */
    jstring text = (*env)->NewStringUTF(env, "text");
    jclass string = (*env)->GetObjectClass(env, text);
    jmethodID concat = (*env)->GetMethodID(env, string, "concat", "(Ljava/lang/String;)Ljava/lang/String;");
    (*env)->CallObjectMethod(env, text, concat, text);
    (*env)->CallObjectMethod(env, text, concat, NULL);
    printf("thrown %d, handled %d\n", (*env)->ExceptionCheck(env), handled);

    for (size_t i = 0; i < COUNT; i++) {
        raise(SIGNALS[i]);
    }
    printf("handled %d\n", handled);
    return 0;
}
