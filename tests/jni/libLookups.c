#include "expect.h"

/* The text of a short string. */
struct name {
    char text[64];
};

static struct name name_of(JNIEnv *env, jstring string) {
    struct name name = {{0}};
    (*env)->GetStringUTFRegion(env, string, 0, (*env)->GetStringLength(env, string), name.text);
    return name;
}

JNIEXPORT jclass JNICALL Java_Lookups_find(JNIEnv *env, jclass class, jstring name) {
    return (*env)->FindClass(env, name_of(env, name).text);
}

JNIEXPORT jclass JNICALL Java_Lookups_define(JNIEnv *env, jclass class, jstring name, jobject loader, jarray array) {
    jbyte *bytes = (*env)->GetByteArrayElements(env, array, NULL);
    jsize length = (*env)->GetArrayLength(env, array);
    jclass defined = (*env)->DefineClass(env, name_of(env, name).text, loader, bytes, length);
    (*env)->ReleaseByteArrayElements(env, array, bytes, JNI_ABORT);
    return defined;
}

JNIEXPORT void JNICALL Java_Lookups_relate(JNIEnv *env, jclass class) {
    jclass object = (*env)->FindClass(env, "java/lang/Object");
    jclass cloneable = (*env)->FindClass(env, "java/lang/Cloneable");
    jclass array = (*env)->FindClass(env, "[Ljava/lang/String;");
    jclass integer = (*env)->FindClass(env, "java/lang/Integer");
    jfieldID type = (*env)->GetStaticFieldID(env, integer, "TYPE", "Ljava/lang/Class;");
    jclass primitive = (*env)->GetStaticObjectField(env, integer, type);

    EXPECT((*env)->IsSameObject(env, (*env)->GetSuperclass(env, class), object));
    EXPECT((*env)->IsSameObject(env, (*env)->GetSuperclass(env, array), object));
    EXPECT((*env)->GetSuperclass(env, object) == NULL);
    EXPECT((*env)->GetSuperclass(env, cloneable) == NULL);
    EXPECT((*env)->GetSuperclass(env, primitive) == NULL);

    EXPECT((*env)->IsAssignableFrom(env, array, cloneable) && !(*env)->IsAssignableFrom(env, cloneable, array));
    EXPECT((*env)->IsAssignableFrom(env, primitive, primitive) && !(*env)->IsAssignableFrom(env, primitive, object));
    EXPECT((*env)->IsInstanceOf(env, NULL, integer) && !(*env)->IsInstanceOf(env, class, integer));
}

JNIEXPORT jobject JNICALL Java_Lookups_moduleOf(JNIEnv *env, jclass class, jclass type) {
    return (*env)->GetModule(env, type);
}

JNIEXPORT jobject JNICALL Java_Lookups_member(JNIEnv *env, jclass class, jclass type, jstring java_name,
        jstring java_descriptor, jboolean is_static) {
    struct name name = name_of(env, java_name);
    struct name descriptor = name_of(env, java_descriptor);
    if (descriptor.text[0] == '(') {
        jmethodID method =
                (is_static ? (*env)->GetStaticMethodID : (*env)->GetMethodID)(env, type, name.text, descriptor.text);
        return method == NULL ? NULL : (*env)->ToReflectedMethod(env, type, method, is_static);
    }
    jfieldID field = (is_static ? (*env)->GetStaticFieldID : (*env)->GetFieldID)(env, type, name.text, descriptor.text);
    return field == NULL ? NULL : (*env)->ToReflectedField(env, type, field, is_static);
}

JNIEXPORT void JNICALL Java_Lookups_checkReflected(JNIEnv *env, jclass class, jobject method, jobject field) {
    EXPECT((*env)->FromReflectedMethod(env, method) == (*env)->GetStaticMethodID(env, class, "relate", "()V"));
    EXPECT((*env)->FromReflectedField(env, field) == (*env)->GetFieldID(env, class, "field", "J"));
}
