/* Embeds a JVM, found in the library that the first argument names. */

#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>
#include <xmmintrin.h>

typedef jint (*CreateJavaVM)(JavaVM **, void **, void *);

/* The C library takes this out of each thread's stack. */
__thread char large[2 << 20];

static void on_exit_status(jint status) {
    printf("exit hook %d\n", status);
}

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW);
    if (library == NULL) {
        puts(dlerror());
        return 1;
    }
    CreateJavaVM create = (CreateJavaVM) dlsym(library, "JNI_CreateJavaVM");
    JavaVMOption options[] = {{"-Dgreeting=hello", NULL}, {"exit", (void *) on_exit_status}, {"-Xbogus", NULL}};
    JavaVMInitArgs arguments = {JNI_VERSION_10, 3, options, JNI_FALSE};
    JavaVM *vm, *second;
    JNIEnv *env, *unused;

    /* Every floating-point exception traps, but not in the VM or in Java code. */
    _mm_setcsr(0);
    printf("unknown option %d\n", create(&vm, (void **) &env, &arguments));
    arguments.ignoreUnrecognized = JNI_TRUE;
    printf("first %d\n", create(&vm, (void **) &env, &arguments));
    printf("second %d\n", create(&second, (void **) &unused, &arguments));

    jclass system = (*env)->FindClass(env, "java/lang/System");
    jmethodID get = (*env)->GetStaticMethodID(env, system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
    const char *names[] = {"greeting", "java.vm.vendor"};
    for (int i = 0; i < 2; i++) {
        jstring value = (*env)->CallStaticObjectMethod(env, system, get, (*env)->NewStringUTF(env, names[i]));
        puts((*env)->GetStringUTFChars(env, value, NULL));
    }
    if (argc > 2) {
        (*env)->CallStaticVoidMethod(env, system, (*env)->GetStaticMethodID(env, system, "exit", "(I)V"), 9);
    }
    printf("destroyed %d\n", (*vm)->DestroyJavaVM(vm));
    return _mm_getcsr() == 0 ? 0 : 2;
}
