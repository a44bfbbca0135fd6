/* Runs factors.cl on the first OpenCL device that is a CPU. */

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <bromo/donor.h>
#include <stdio.h>

struct device {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    /* The first error, after which nothing more is tried. */
    cl_int status;
};

static void open_device(struct device *device, const char *source) {
    cl_platform_id platform = NULL;
    cl_device_id id = NULL;
    cl_int *status = &device->status;
    if ((*status = clGetPlatformIDs(1, &platform, NULL)) != CL_SUCCESS
        || (*status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &id, NULL)) != CL_SUCCESS
        || (device->context = clCreateContext(NULL, 1, &id, NULL, NULL, status)) == NULL
        || (device->queue = clCreateCommandQueueWithProperties(device->context, id, NULL, status)) == NULL
        || (device->program = clCreateProgramWithSource(device->context, 1, &source, NULL, status)) == NULL
        || (*status = clBuildProgram(device->program, 1, &id, NULL, NULL, NULL)) != CL_SUCCESS) {
        return;
    }
    device->kernel = clCreateKernel(device->program, "factorize", status);
}

/* Releasing what was never made only returns an error. */
static void close_device(const struct device *device) {
    clReleaseKernel(device->kernel);
    clReleaseProgram(device->program);
    clReleaseCommandQueue(device->queue);
    clReleaseContext(device->context);
}

static void set_argument(struct device *device, cl_uint index, size_t size, const void *value) {
    if (device->status == CL_SUCCESS) {
        device->status = clSetKernelArg(device->kernel, index, size, value);
    }
}

static void run_round(bromo_pool *pool, bromo_ref *table, size_t length, void *context) {
    struct device *device = context;
    cl_ulong addresses[] = {(uintptr_t) pool, (uintptr_t) table};
    set_argument(device, 0, sizeof(cl_ulong), &addresses[0]);
    set_argument(device, 1, sizeof(cl_ulong), &addresses[1]);
    if (device->status == CL_SUCCESS) {
        device->status = clEnqueueNDRangeKernel(device->queue, device->kernel, 1, NULL, &length, NULL, 0, NULL, NULL);
        clFinish(device->queue);
    }
}

JNIEXPORT jint JNICALL Java_Factors_fill(JNIEnv *env, jclass type, jobjectArray table, jstring source) {
    bromo_shape shapes[2];
    if (!bromo_shape_of(env, type, &shapes[0]) || !bromo_shape_of(env, (*env)->FindClass(env, "[I"), &shapes[1])) {
        return 0;
    }
    jint offsets[] = {
        bromo_field_offset(env, (*env)->GetFieldID(env, type, "number", "I")),
        bromo_field_offset(env, (*env)->GetFieldID(env, type, "primes", "[I")),
    };

    struct device device = {0};
    const char *source_text = (*env)->GetStringUTFChars(env, source, NULL);
    open_device(&device, source_text);
    (*env)->ReleaseStringUTFChars(env, source, source_text);
    for (int i = 0; i < 2; i++) {
        set_argument(&device, 2 + i, sizeof shapes[i], &shapes[i]);
        set_argument(&device, 4 + i, sizeof offsets[i], &offsets[i]);
    }

    size_t rounds = bromo_run_workers(env, table, 4 << 20, run_round, &device);
    close_device(&device);
    if (device.status != CL_SUCCESS) {
        char message[64];
        snprintf(message, sizeof message, "OpenCL error %d", device.status);
        (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), message);
    }
    return (jint) rounds;
}
