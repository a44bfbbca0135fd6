/*
 * Donor TLABs: native threads, or a device's work-items, allocate Java objects in buffers that a Java thread donates.
 * This header is both C and OpenCL C. A device must share the host's address space. See docs/donors.md.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef BROMO_DONOR_H
#define BROMO_DONOR_H

#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
typedef uint bromo_u32;
typedef ulong bromo_u64;
#define BROMO_SHARED __global
#define BROMO_LOAD(word) atomic_add((word), 0)
#define BROMO_SET(word) atomic_or((word), 1)
#define BROMO_FETCH_ADD(word, amount) atom_add((word), (amount))
#define BROMO_EXCHANGE_IF(word, expected, value) atomic_cmpxchg((word), (expected), (value))
#else
#include <jni.h>
#include <stddef.h>
#include <stdint.h>
typedef uint32_t bromo_u32;
typedef uint64_t bromo_u64;
#define BROMO_SHARED
#define BROMO_LOAD(word) __atomic_load_n((word), __ATOMIC_RELAXED)
#define BROMO_SET(word) __atomic_store_n((word), 1, __ATOMIC_RELAXED)
#define BROMO_FETCH_ADD(word, amount) __atomic_fetch_add((word), (amount), __ATOMIC_RELAXED)
#define BROMO_EXCHANGE_IF(word, expected, value) __sync_val_compare_and_swap((word), (expected), (value))
#endif

#define BROMO_LARGEST_OBJECT 32768
#define BROMO_ARRAY_LENGTH 8
#define BROMO_ARRAY_ELEMENTS 16

/* An object, or 0 for null. It is good until the round ends. A field or element of an object type holds one. */
typedef bromo_u32 bromo_ref;

/* The field of type `type` at `offset` in `object`, as an lvalue. */
#define BROMO_FIELD(type, object, offset) (*(BROMO_SHARED type *) (((bromo_u64) (object) << 3) + (offset)))
#define BROMO_ELEMENT(type, array, index) BROMO_FIELD(type, array, BROMO_ARRAY_ELEMENTS + sizeof(type) * (index))

/* All that a worker needs to know of a class. The size of an array is 0. */
typedef struct {
    bromo_u64 header;
    bromo_u32 size;
    bromo_u32 element_shift;
} bromo_shape;

typedef struct {
    bromo_u64 top;
    bromo_u64 end;
    bromo_u64 padding[6];
} bromo_buffer;

typedef struct {
    bromo_u32 current;
    bromo_u32 count;
    bromo_u32 is_overdrawn;
    bromo_u32 padding[13];
    bromo_buffer buffers[1024];
} bromo_pool;

/*
 * A zeroed instance, or for an array's shape an array of `length`.
 * 0 tells the worker to give up its item, which it gets again in the next round.
 */
static inline bromo_ref bromo_allocate(BROMO_SHARED bromo_pool *pool, bromo_shape shape, bromo_u32 length) {
    bromo_u64 contents = (bromo_u64) length << shape.element_shift;
    bromo_u64 size = shape.size != 0 ? shape.size : (BROMO_ARRAY_ELEMENTS + contents + 7) / 8 * 8;
    if (size > BROMO_LARGEST_OBJECT) {
        BROMO_SET(&pool->is_overdrawn);
        return 0;
    }
    for (bromo_u32 index = BROMO_LOAD(&pool->current); index < pool->count; index = BROMO_LOAD(&pool->current)) {
        bromo_u64 start = BROMO_FETCH_ADD(&pool->buffers[index].top, size);
        if (start + size <= pool->buffers[index].end) {
            bromo_ref object = (bromo_ref) (start >> 3);
            BROMO_FIELD(bromo_u64, object, 0) = shape.header;
            if (shape.size == 0) {
                BROMO_FIELD(bromo_u32, object, BROMO_ARRAY_LENGTH) = length;
            }
            return object;
        }
        BROMO_EXCHANGE_IF(&pool->current, index, index + 1);
    }
    return 0;
}

#ifndef __OPENCL_VERSION__
#ifdef __cplusplus
extern "C" {
#endif

/*
 * One round. `table` is a copy of the references in the Java array, and what is stored in it goes back there.
 * It must not use JNI, and all its workers must have stopped when it returns.
 */
typedef void (*bromo_work)(bromo_pool *pool, bromo_ref *table, size_t length, void *context);

/* Initialises the class, which the caller keeps loaded. Returns false with an exception pending if it will not do. */
jboolean bromo_shape_of(JNIEnv *env, jclass type, bromo_shape *shape);

/* Where an instance field lies. */
jint bromo_field_offset(JNIEnv *env, jfieldID field);

/*
 * Calls `work` in rounds, each with fresh buffers of about `budget` bytes in all, until a round has enough of them.
 * Returns the number of rounds, or 0 with an exception pending.
 */
size_t bromo_run_workers(JNIEnv *env, jobjectArray table, size_t budget, bromo_work work, void *context);

#ifdef __cplusplus
}
#endif
#endif

#endif
