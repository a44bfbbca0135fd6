/* When preloaded, shows a process the files that describe its control groups from the working folder. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

static const char *redirect(const char *path) {
    if (strcmp(path, "/proc/self/cgroup") == 0 || strcmp(path, "/proc/self/mountinfo") == 0
            || strcmp(path, "/proc/cgroups") == 0 || strcmp(path, "/sys/fs/cgroup/cgroup.controllers") == 0) {
        return strrchr(path, '/') + 1;
    }
    return path;
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    int (*next)(const char *, int, ...) = dlsym(RTLD_NEXT, "open64");
    return next(redirect(path), flags, mode);
}

FILE *fopen(const char *path, const char *mode) {
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return next(redirect(path), mode);
}

FILE *fopen64(const char *path, const char *mode) {
    return fopen(path, mode);
}

/* HotSpot tells the two versions apart by the type of this file system. */
int statfs64(const char *path, struct statfs64 *facts) {
    if (strcmp(path, "/sys/fs/cgroup") == 0) {
        facts->f_type = access("cgroup.controllers", F_OK) == 0 ? CGROUP2_SUPER_MAGIC : TMPFS_MAGIC;
        return 0;
    }
    int (*next)(const char *, struct statfs64 *) = dlsym(RTLD_NEXT, "statfs64");
    return next(path, facts);
}

int statfs(const char *path, struct statfs *facts) {
    return statfs64(path, (struct statfs64 *) facts);
}
