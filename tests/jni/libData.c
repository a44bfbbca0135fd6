#include <unistd.h>

#include "expect.h"

#define SET_FIELDS(Type, descriptor, value) \
    do { \
        jfieldID own = (*env)->GetFieldID(env, class, "own" #Type, descriptor); \
        jfieldID shared = (*env)->GetStaticFieldID(env, class, "static" #Type, descriptor); \
        EXPECT((*env)->Get##Type##Field(env, this, own) == 0); \
        EXPECT((*env)->GetStatic##Type##Field(env, class, shared) == 0); \
        (*env)->Set##Type##Field(env, this, own, value); \
        (*env)->SetStatic##Type##Field(env, class, shared, (*env)->Get##Type##Field(env, this, own)); \
        (*env)->Set##Type##Field(env, this, own, (*env)->GetStatic##Type##Field(env, class, shared)); \
    } while (0)

JNIEXPORT void JNICALL Java_Data_setFields(JNIEnv *env, jobject this) {
    jclass class = (*env)->GetObjectClass(env, this);
    /* Only the lowest bit is stored, so the field is still false after the first. */
    SET_FIELDS(Boolean, "Z", 2);
    SET_FIELDS(Boolean, "Z", 3);
    SET_FIELDS(Byte, "B", -2);
    SET_FIELDS(Char, "C", 0xFFF0);
    SET_FIELDS(Short, "S", -4);
    SET_FIELDS(Int, "I", -5);
    SET_FIELDS(Long, "J", 1L << 40);
    SET_FIELDS(Float, "F", 1.5f);
    SET_FIELDS(Double, "D", 0.1);
    SET_FIELDS(Object, "Ljava/lang/Object;", this);
}

#define PRIMITIVE_ARRAY(Type, type, descriptor, value) \
    do { \
        jarray array = (*env)->New##Type##Array(env, 4); \
        EXPECT((*env)->IsInstanceOf(env, array, (*env)->FindClass(env, "[" descriptor))); \
        EXPECT((*env)->GetArrayLength(env, array) == 4); \
        type items[4] = {value, value, value, value}; \
        (*env)->Set##Type##ArrayRegion(env, array, 1, 1, items); \
        \
        jboolean is_copy = JNI_FALSE; \
        type *copy = (*env)->Get##Type##ArrayElements(env, array, &is_copy); \
        EXPECT(is_copy && copy[0] == 0 && copy[1] == value && copy[2] == 0); \
        copy[2] = value; \
        (*env)->Release##Type##ArrayElements(env, array, copy, JNI_COMMIT); \
        copy[3] = value; \
        (*env)->Release##Type##ArrayElements(env, array, copy, JNI_ABORT); \
        copy = (*env)->Get##Type##ArrayElements(env, array, NULL); \
        copy[1] = 0; \
        (*env)->Release##Type##ArrayElements(env, array, copy, 0); \
        \
        (*env)->Get##Type##ArrayRegion(env, array, 1, 3, items); \
        EXPECT(items[0] == 0 && items[1] == value && items[2] == 0 && items[3] == value); \
        (*env)->Set##Type##ArrayRegion(env, array, 1, 4, items); \
        EXPECT_THROWN("ArrayIndexOutOfBoundsException"); \
        EXPECT((*env)->New##Type##Array(env, -1) == NULL); \
        EXPECT_THROWN("NegativeArraySizeException"); \
    } while (0)

JNIEXPORT void JNICALL Java_Data_primitiveArrays(JNIEnv *env, jclass class) {
    PRIMITIVE_ARRAY(Boolean, jboolean, "Z", JNI_TRUE);
    PRIMITIVE_ARRAY(Byte, jbyte, "B", -2);
    PRIMITIVE_ARRAY(Char, jchar, "C", 0xFFF0);
    PRIMITIVE_ARRAY(Short, jshort, "S", -4);
    PRIMITIVE_ARRAY(Int, jint, "I", -5);
    PRIMITIVE_ARRAY(Long, jlong, "J", 1L << 40);
    PRIMITIVE_ARRAY(Float, jfloat, "F", 1.5f);
    PRIMITIVE_ARRAY(Double, jdouble, "D", 0.1);
}

JNIEXPORT void JNICALL Java_Data_objectArrays(JNIEnv *env, jclass class) {
    jstring text = (*env)->NewStringUTF(env, "text");
    jobjectArray array = (*env)->NewObjectArray(env, 3, (*env)->GetObjectClass(env, text), text);
    EXPECT((*env)->IsInstanceOf(env, array, (*env)->FindClass(env, "[Ljava/lang/String;")));
    (*env)->SetObjectArrayElement(env, array, 1, NULL);
    EXPECT((*env)->GetObjectArrayElement(env, array, 1) == NULL);
    EXPECT((*env)->IsSameObject(env, (*env)->GetObjectArrayElement(env, array, 2), text));
    EXPECT((*env)->GetObjectArrayElement(env, array, -1) == NULL);
    EXPECT_THROWN("ArrayIndexOutOfBoundsException");
}

JNIEXPORT void JNICALL Java_Data_store(JNIEnv *env, jclass class, jobjectArray array, jint index, jobject value) {
    (*env)->SetObjectArrayElement(env, array, index, value);
}

JNIEXPORT void JNICALL Java_Data_readRegion(JNIEnv *env, jclass class, jintArray array, jint start, jint length) {
    jint items[4];
    (*env)->GetIntArrayRegion(env, array, start, length, items);
}

JNIEXPORT void JNICALL Java_Data_addCritically(JNIEnv *env, jclass class, jintArray sums, jintArray addends) {
    jint *target = (*env)->GetPrimitiveArrayCritical(env, sums, NULL);
    jint *source = (*env)->GetPrimitiveArrayCritical(env, addends, NULL);
    /* Time for a collection to begin. */
    usleep(500);
    for (int i = 0; i < 3; i++) {
        target[i] += source[i];
    }
    (*env)->ReleasePrimitiveArrayCritical(env, addends, source, JNI_ABORT);
    (*env)->ReleasePrimitiveArrayCritical(env, sums, target, 0);
}

JNIEXPORT void JNICALL Java_Data_strings(JNIEnv *env, jclass class, jstring latin1, jstring wide) {
    EXPECT((*env)->GetStringLength(env, latin1) == 5 && (*env)->GetStringUTFLength(env, latin1) == 7);
    EXPECT((*env)->GetStringLength(env, wide) == 3 && (*env)->GetStringUTFLength(env, wide) == 9);
    EXPECT(has_text(env, latin1, "caf\xC3\xA9\xC0\x80"));
    EXPECT(has_text(env, wide, "\xE2\x82\xAC\xED\xA0\xBD\xED\xB8\x80"));

    jchar units[] = {1, 1, 1};
    (*env)->GetStringRegion(env, latin1, 2, 2, units);
    EXPECT(units[0] == 'f' && units[1] == 0xE9 && units[2] == 1);
    char bytes[] = "........";
    (*env)->GetStringUTFRegion(env, latin1, 2, 2, bytes);
    EXPECT(strcmp(bytes, "f\xC3\xA9") == 0);
    (*env)->GetStringUTFRegion(env, latin1, 1, 2, bytes);
    EXPECT(strcmp(bytes, "af") == 0);
    (*env)->GetStringUTFRegion(env, latin1, 4, 1, bytes);
    EXPECT(strcmp(bytes, "\xC0\x80") == 0);
    (*env)->GetStringRegion(env, wide, 2, 2, units);
    EXPECT_THROWN("StringIndexOutOfBoundsException");
    (*env)->GetStringUTFRegion(env, wide, -1, 1, bytes);
    EXPECT_THROWN("StringIndexOutOfBoundsException");

    const jchar *critical = (*env)->GetStringCritical(env, wide, NULL);
    jchar last = critical[2];
    (*env)->ReleaseStringCritical(env, wide, critical);
    EXPECT(last == 0xDE00);
    EXPECT((*env)->NewStringUTF(env, NULL) == NULL);
}

JNIEXPORT jstring JNICALL Java_Data_copy(JNIEnv *env, jclass class, jstring text, jboolean through_utf) {
    jstring copy;
    if (through_utf) {
        const char *bytes = (*env)->GetStringUTFChars(env, text, NULL);
        copy = (*env)->NewStringUTF(env, bytes);
        (*env)->ReleaseStringUTFChars(env, text, bytes);
    } else {
        const jchar *units = (*env)->GetStringChars(env, text, NULL);
        copy = (*env)->NewString(env, units, (*env)->GetStringLength(env, text));
        (*env)->ReleaseStringChars(env, text, units);
    }
    return copy;
}

static char native_bytes[8] = {1, 2, 3, 4};

JNIEXPORT jobject JNICALL Java_Data_wrapNativeBytes(JNIEnv *env, jclass class) {
    return (*env)->NewDirectByteBuffer(env, native_bytes, sizeof native_bytes);
}

JNIEXPORT void JNICALL Java_Data_inspectBuffers(JNIEnv *env, jclass class, jobject wrapped, jobject slice,
        jobject on_heap) {
    EXPECT(native_bytes[7] == 99);
    EXPECT((*env)->GetDirectBufferAddress(env, wrapped) == native_bytes);
    EXPECT((*env)->GetDirectBufferAddress(env, slice) == native_bytes + 2);
    EXPECT((*env)->GetDirectBufferCapacity(env, slice) == 3);
    EXPECT((*env)->GetDirectBufferAddress(env, on_heap) == NULL);
    EXPECT((*env)->GetDirectBufferCapacity(env, on_heap) == -1);
}
