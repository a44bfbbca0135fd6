/* Preloaded into a program, writes the address of each of its functions to descriptor 4 when that is first called.
 * It reads the functions' addresses from descriptor 3, in hexadecimal, and puts a breakpoint on each. */

#define _GNU_SOURCE
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { BREAKPOINT = 0xcc, PAGE = 4096, LARGEST_PROGRAM = 64 << 20 };

static unsigned char *base;
static unsigned char replaced[LARGEST_PROGRAM];

/* The program itself comes first. */
static int note_base(struct dl_phdr_info *module, size_t size, void *unused) {
    (void) size;
    (void) unused;
    base = (unsigned char *) module->dlpi_addr;
    return 1;
}

static void on_breakpoint(int signal, siginfo_t *info, void *context) {
    (void) signal;
    (void) info;
    greg_t *pc = &((ucontext_t *) context)->uc_mcontext.gregs[REG_RIP];
    size_t address = (unsigned char *) --*pc - base;
    base[address] = replaced[address];
    dprintf(4, "%016zx\n", address);
}

__attribute__((constructor)) static void set_breakpoints(void) {
    struct sigaction action = {.sa_sigaction = on_breakpoint, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, NULL);
    dl_iterate_phdr(note_base, NULL);
    FILE *addresses = fdopen(3, "r");
    size_t address;
    while (fscanf(addresses, "%zx", &address) == 1 && address < LARGEST_PROGRAM) {
        mprotect(base + address / PAGE * PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
        replaced[address] = base[address];
        base[address] = BREAKPOINT;
    }
    fclose(addresses);
}
