#include "expect.h"

/* For each family of calls, a variadic function that goes through the form with a va_list. */
#define THROUGH_LIST(Name, type) \
    static type list_##Name(JNIEnv *env, jobject target, jmethodID method, ...) { \
        va_list list; \
        va_start(list, method); \
        type result = (*env)->Name##V(env, target, method, list); \
        va_end(list); \
        return result; \
    }

#define LIST_FORMS(Type, type) \
    THROUGH_LIST(Call##Type##Method, type) \
    THROUGH_LIST(CallStatic##Type##Method, type) \
    static type list_CallNonvirtual##Type##Method(JNIEnv *env, jobject target, jclass class, jmethodID method, ...) { \
        va_list list; \
        va_start(list, method); \
        type result = (*env)->CallNonvirtual##Type##MethodV(env, target, class, method, list); \
        va_end(list); \
        return result; \
    }

LIST_FORMS(Boolean, jboolean)
LIST_FORMS(Byte, jbyte)
LIST_FORMS(Char, jchar)
LIST_FORMS(Short, jshort)
LIST_FORMS(Int, jint)
LIST_FORMS(Long, jlong)
LIST_FORMS(Float, jfloat)
LIST_FORMS(Double, jdouble)
LIST_FORMS(Object, jobject)
THROUGH_LIST(NewObject, jobject)

#define IS_EQUAL(first, second) ((first) == (second))
#define IS_SAME(first, second) (*env)->IsSameObject(env, first, second)

/* Calls echo in all nine ways. The override turns the value into another. */
#define ECHO(Type, descriptor, member, value, overridden, MATCH) \
    do { \
        jmethodID method = (*env)->GetMethodID(env, base, "echo", "(" descriptor ")" descriptor); \
        jmethodID shared = (*env)->GetStaticMethodID(env, class, "echo", "(" descriptor ")" descriptor); \
        jvalue array[] = {{.member = value}}; \
        EXPECT(MATCH((*env)->Call##Type##Method(env, receiver, method, value), overridden)); \
        EXPECT(MATCH(list_Call##Type##Method(env, receiver, method, value), overridden)); \
        EXPECT(MATCH((*env)->Call##Type##MethodA(env, receiver, method, array), overridden)); \
        EXPECT(MATCH((*env)->CallNonvirtual##Type##Method(env, receiver, base, method, value), value)); \
        EXPECT(MATCH(list_CallNonvirtual##Type##Method(env, receiver, base, method, value), value)); \
        EXPECT(MATCH((*env)->CallNonvirtual##Type##MethodA(env, receiver, base, method, array), value)); \
        EXPECT(MATCH((*env)->CallStatic##Type##Method(env, class, shared, value), value)); \
        EXPECT(MATCH(list_CallStatic##Type##Method(env, class, shared, value), value)); \
        EXPECT(MATCH((*env)->CallStatic##Type##MethodA(env, class, shared, array), value)); \
    } while (0)

/* Calls count in all nine ways. The only variadic argument is 1. */
static void count(JNIEnv *env, jclass class, jclass base, jobject receiver, ...) {
    jmethodID method = (*env)->GetMethodID(env, base, "count", "(I)V");
    jmethodID shared = (*env)->GetStaticMethodID(env, class, "count", "(I)V");
    jvalue array[] = {{.i = 1}};
    va_list list;
    va_start(list, receiver);
    (*env)->CallVoidMethod(env, receiver, method, 1);
    (*env)->CallVoidMethodV(env, receiver, method, list);
    (*env)->CallVoidMethodA(env, receiver, method, array);
    va_end(list);

    va_start(list, receiver);
    (*env)->CallNonvirtualVoidMethod(env, receiver, base, method, 1);
    (*env)->CallNonvirtualVoidMethodV(env, receiver, base, method, list);
    (*env)->CallNonvirtualVoidMethodA(env, receiver, base, method, array);
    va_end(list);

    va_start(list, receiver);
    (*env)->CallStaticVoidMethod(env, class, shared, 1);
    (*env)->CallStaticVoidMethodV(env, class, shared, list);
    (*env)->CallStaticVoidMethodA(env, class, shared, array);
    va_end(list);
}

JNIEXPORT void JNICALL Java_Upcalls_callWithEachResult(JNIEnv *env, jclass class, jobject receiver) {
    jclass base = (*env)->FindClass(env, "Upcalls$Base");
    ECHO(Boolean, "Z", z, JNI_TRUE, JNI_FALSE, IS_EQUAL);
    ECHO(Byte, "B", b, -5, -4, IS_EQUAL);
    ECHO(Char, "C", c, 0xFFF0, 0xFFF1, IS_EQUAL);
    ECHO(Short, "S", s, -500, -499, IS_EQUAL);
    ECHO(Int, "I", i, -70000, -69999, IS_EQUAL);
    ECHO(Long, "J", j, 1L << 40, (1L << 40) + 1, IS_EQUAL);
    ECHO(Float, "F", f, 1.5f, 2.5f, IS_EQUAL);
    ECHO(Double, "D", d, 0.125, 1.125, IS_EQUAL);
    ECHO(Object, "Ljava/lang/Object;", l, base, NULL, IS_SAME);
    count(env, class, base, receiver, 1);
}

JNIEXPORT void JNICALL Java_Upcalls_dispatch(JNIEnv *env, jclass class, jobject receiver, jobject finished) {
    jclass base = (*env)->FindClass(env, "Upcalls$Base");
    jclass named = (*env)->FindClass(env, "Upcalls$Named");
    jmethodID declared = (*env)->GetMethodID(env, named, "name", "()Ljava/lang/String;");
    jmethodID inherited = (*env)->GetMethodID(env, base, "name", "()Ljava/lang/String;");
    EXPECT(has_text(env, (*env)->CallObjectMethod(env, receiver, declared), "default"));
    EXPECT(has_text(env, (*env)->CallObjectMethod(env, receiver, inherited), "default"));

    jmethodID secret = (*env)->GetMethodID(env, base, "secret", "()Ljava/lang/String;");
    EXPECT(has_text(env, (*env)->CallObjectMethod(env, receiver, secret), "base"));

    jclass unfinished = (*env)->FindClass(env, "Upcalls$Unfinished");
    jmethodID run = (*env)->GetMethodID(env, unfinished, "run", "()V");
    (*env)->CallVoidMethod(env, finished, run);
    EXPECT(!(*env)->ExceptionCheck(env));
    (*env)->CallNonvirtualVoidMethod(env, finished, unfinished, run);
    EXPECT_THROWN("AbstractMethodError");
    (*env)->CallVoidMethod(env, NULL, run);
    EXPECT_THROWN("NullPointerException");
}

JNIEXPORT jobject JNICALL Java_Upcalls_construct(JNIEnv *env, jclass class, jint form) {
    jmethodID constructor = (*env)->GetMethodID(env, class, "<init>", "(BFCDSFIDJFZDLjava/lang/String;FDFD)V");
    jstring text = (*env)->NewStringUTF(env, "text");
    if (form == 2) {
        jvalue array[] = {
            {.b = -1}, {.f = 1.5f}, {.c = 65535}, {.d = 0.1}, {.s = -3}, {.f = 2.5f}, {.i = 4}, {.d = 1.1},
            {.j = 5000000000}, {.f = 3.5f}, {.z = 1}, {.d = 2.1}, {.l = text}, {.f = 4.5f}, {.d = 3.1}, {.f = 5.5f},
            {.d = 4.1},
        };
        return (*env)->NewObjectA(env, class, constructor, array);
    }
    return (form == 0 ? (*env)->NewObject : list_NewObject)(env, class, constructor,
            -1, 1.5f, 65535, 0.1, -3, 2.5f, 4, 1.1, 5000000000, 3.5f, 1, 2.1, text, 4.5f, 3.1, 5.5f, 4.1);
}

JNIEXPORT jobject JNICALL Java_Upcalls_allocate(JNIEnv *env, jclass class, jclass type) {
    return (*env)->AllocObject(env, type);
}
