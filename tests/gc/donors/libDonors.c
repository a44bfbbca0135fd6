#include "../../../include/bromo/donor.h"

#include <pthread.h>

#define WORKERS 4

struct job {
    bromo_shape node;
    bromo_shape bytes;
    jint id;
    jint payload;
    jint next;
    jint chain;
    jint payload_length;
    bromo_pool *pool;
    bromo_ref *table;
    size_t length;
    size_t cursor;
};

/* A chain of nodes that ends in the first element of the table, or 0 if the buffers have run out. */
static bromo_ref make_chain(struct job *job, jint id) {
    bromo_ref head = job->table[0];
    for (jint i = 0; i < job->chain; i++) {
        bromo_ref node = bromo_allocate(job->pool, job->node, 0);
        bromo_ref payload = bromo_allocate(job->pool, job->bytes, job->payload_length + id % 9);
        if (node == 0 || payload == 0) {
            return 0;
        }
        BROMO_ELEMENT(jbyte, payload, 0) = (jbyte) (id + i);
        BROMO_FIELD(jint, node, job->id) = id;
        BROMO_FIELD(bromo_ref, node, job->payload) = payload;
        BROMO_FIELD(bromo_ref, node, job->next) = head;
        head = node;
    }
    return head;
}

static void *work(void *context) {
    struct job *job = context;
    for (size_t index; (index = __atomic_fetch_add(&job->cursor, 1, __ATOMIC_RELAXED)) < job->length;) {
        if (job->table[index] == 0) {
            job->table[index] = make_chain(job, (jint) index);
        }
    }
    return NULL;
}

static void run_threads(bromo_pool *pool, bromo_ref *table, size_t length, void *context) {
    struct job *job = context;
    job->pool = pool;
    job->table = table;
    job->length = length;
    job->cursor = 1;
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        pthread_create(&threads[i], NULL, work, job);
    }
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(threads[i], NULL);
    }
}

JNIEXPORT jint JNICALL Java_Donors_fill(JNIEnv *env, jclass unused, jobjectArray table, jint chain, jint length) {
    jclass node = (*env)->FindClass(env, "Donors$Node");
    struct job job = {
        .id = bromo_field_offset(env, (*env)->GetFieldID(env, node, "id", "I")),
        .payload = bromo_field_offset(env, (*env)->GetFieldID(env, node, "payload", "[B")),
        .next = bromo_field_offset(env, (*env)->GetFieldID(env, node, "next", "LDonors$Node;")),
        .chain = chain,
        .payload_length = length,
    };
    bromo_shape_of(env, node, &job.node);
    bromo_shape_of(env, (*env)->FindClass(env, "[B"), &job.bytes);
    return (jint) bromo_run_workers(env, table, 1 << 20, run_threads, &job);
}

struct request {
    bromo_shape shape;
    jint length;
};

static void make_one(bromo_pool *pool, bromo_ref *table, size_t length, void *context) {
    const struct request *request = context;
    table[0] = bromo_allocate(pool, request->shape, request->length);
}

JNIEXPORT void JNICALL Java_Donors_allocate(JNIEnv *env, jclass unused, jobjectArray table, jclass type, jint length) {
    struct request request = {.length = length};
    if (bromo_shape_of(env, type, &request.shape)) {
        bromo_run_workers(env, table, 0, make_one, &request);
    }
}
