#include <xmmintrin.h>

long leave_mode(int mode, long result) {
    _mm_setcsr(mode);
    return result;
}

/* Gives the bits of MXCSR that are not flags, as they are after the call. */
int call_in_mode(int mode, void (*function)(void)) {
    unsigned usual = _mm_getcsr();
    _mm_setcsr(mode);
    function();
    int after = _mm_getcsr() & 0xffc0;
    _mm_setcsr(usual);
    return after;
}
