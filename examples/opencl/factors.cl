#include <bromo/donor.h>

/* Work-item `i` makes the Factors of i + 2, unless an earlier round has. */
__kernel void factorize(ulong pool_address, ulong table_address, bromo_shape factors, bromo_shape ints,
                        int number_offset, int primes_offset) {
    __global bromo_pool *pool = (__global bromo_pool *) pool_address;
    __global bromo_ref *result = (__global bromo_ref *) table_address + get_global_id(0);
    if (*result != 0) {
        return;
    }

    int number = get_global_id(0) + 2;
    int found[32];
    int count = 0;
    int rest = number;
    for (int divisor = 2; divisor <= rest / divisor; divisor++) {
        for (; rest % divisor == 0; rest /= divisor) {
            found[count++] = divisor;
        }
    }
    if (rest > 1) {
        found[count++] = rest;
    }

    bromo_ref primes = bromo_allocate(pool, ints, count);
    bromo_ref object = bromo_allocate(pool, factors, 0);
    if (primes == 0 || object == 0) {
        return;
    }
    for (int i = 0; i < count; i++) {
        BROMO_ELEMENT(int, primes, i) = found[i];
    }
    BROMO_FIELD(int, object, number_offset) = number;
    BROMO_FIELD(bromo_ref, object, primes_offset) = primes;
    *result = object;
}
