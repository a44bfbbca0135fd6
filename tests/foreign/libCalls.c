#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

struct mixed {
    int64_t whole;
    double real;
};

struct large {
    int64_t words[5];
};

int8_t negate(int8_t value) {
    return (int8_t)-value;
}

bool is_odd(int value) {
    return value & 1;
}

float halve(float value) {
    return value / 2;
}

double weigh(int a, double b, int64_t c, float d, int16_t e, int f, int g, int h, int i, double j, double k, double l,
             double m, double n, double o, double p, int q) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + j + k + l + m + n + o + 10 * p + 11 * q;
}

struct mixed swap(struct mixed pair) {
    return (struct mixed){(int64_t)pair.real, (double)pair.whole};
}

struct large reverse(struct large in) {
    return (struct large){{in.words[4], in.words[3], in.words[2], in.words[1], in.words[0]}};
}

double add_pairs(int count, ...) {
    va_list rest;
    va_start(rest, count);
    double sum = 0;
    for (int index = 0; index < count; index++) {
        sum += va_arg(rest, int);
        sum += va_arg(rest, double);
    }
    va_end(rest);
    return sum;
}

int fail_with(int code) {
    errno = code;
    return -1;
}

double call_weigh(double (*function)(int, double, int64_t, float, int16_t, int, int, int, int, double, double, double,
                                     double, double, double, double, int)) {
    return function(1, 2, 3, 4, -5, 6, 7, 8, 9, 1, 1, 1, 1, 1, 1, 10, 11);
}

double call_swap(struct mixed (*function)(struct mixed)) {
    struct mixed result = function((struct mixed){3, 40});
    return result.whole + result.real / 10;
}

static void *run_task(void *task) {
    ((void (*)(void))task)();
    return NULL;
}

void call_on_new_thread(void (*task)(void)) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_task, (void *)task);
    pthread_join(thread, NULL);
}
