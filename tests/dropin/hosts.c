/* A program that embeds the VM, and does to its own process what the first argument says. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20, CALLS_TO_COMPILE = 150 };

static JNIEnv *env;
static jclass guest;

static void require(int condition, const char *what) {
    if (!condition) {
        perror(what);
        _exit(1);
    }
}

static void start_vm(void) {
    void *library = dlopen(getenv("LIBRARY"), RTLD_NOW | RTLD_GLOBAL);
    jint (*create)(JavaVM **, JNIEnv **, JavaVMInitArgs *) = dlsym(library, "JNI_CreateJavaVM");
    JavaVMOption options[] = {{getenv("CLASS_PATH_OPTION")}, {"-Xmx64m"}};
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, 2, options};
    JavaVM *vm;
    require(create(&vm, &env, &arguments) == JNI_OK, "JNI_CreateJavaVM");
    guest = (*env)->FindClass(env, "Hosts$Guest");
}

static int call(const char *name, int argument, int times) {
    jmethodID method = (*env)->GetStaticMethodID(env, guest, name, "(I)I");
    int result = 0;
    while (times-- > 0) {
        result = (*env)->CallStaticIntMethod(env, guest, method, argument);
    }
    require(!(*env)->ExceptionCheck(env), name);
    return result;
}

/* Takes each mebibyte that the C heap has not. */
static void take_addresses(size_t first, size_t end) {
    for (size_t index = first; index < end; index++) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
        (void) mmap((void *) (index * MEBIBYTE), MEBIBYTE, PROT_NONE, flags, -1, 0);
    }
}

/* Locks the first page of each mebibyte of the heap, which is the lowest mapping above 2 GiB. */
static void lock_heap(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps != NULL, "maps");
    unsigned long start = 0;
    while (start < 1ul << 31) {
        require(fscanf(maps, "%lx%*[^\n]", &start) == 1, "maps");
    }
    fclose(maps);
    for (int index = 0; index < 16; index++) {
        require(mlock((char *) start + index * MEBIBYTE, 1) == 0, "mlock");
    }
}

/* Each compiles a method of the same size, the child after the parent. */
static void compile_on_both_sides_of_a_fork(void) {
    int go[2];
    char byte = 0;
    require(pipe(go) == 0, "pipe");
    if (fork() == 0) {
        require(read(go[0], &byte, 1) == 1, "read");
        printf("child %d\n", call("ofChild", 1, CALLS_TO_COMPILE));
        _exit(0);
    }
    printf("parent %d\n", call("ofParent", 1, CALLS_TO_COMPILE));
    require(write(go[1], &byte, 1) == 1, "write");
    wait(NULL);
    printf("parent %d\n", call("ofParent", 1, 1));
}

/* The signal is the child's alone. */
static void terminate_a_child(void) {
    pid_t child = fork();
    if (child == 0) {
        raise(SIGTERM);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    usleep(100000);
    printf("child ended by %d\n", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IONBF, 0);
    if (strcmp(arguments[1], "map") == 0) {
        take_addresses(atol(arguments[2]), atol(arguments[3]));
    }
    start_vm();
    if (strcmp(arguments[1], "fork") == 0) {
        /* The threads of the start must be idle, since the child would inherit their locks. */
        usleep(200000);
        compile_on_both_sides_of_a_fork();
        terminate_a_child();
        _exit(0);
    }
    call("churn", 1, 1);
    if (strcmp(arguments[1], "lock") == 0) {
        lock_heap();
    }
    printf("dirty %d\n", call("churn", 2, 1));
    _exit(0);
}
