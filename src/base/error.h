/* Our own errors. Their codes are the program's exit codes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,   /* a build or an upload failed */
    STATUS_USAGE = 2,    /* bad usage or a bad matrix */
    STATUS_REJECTED = 3, /* a wheel failed its audit or its verification */
    STATUS_NO_GPU = 4,
    STATUS_DEADLINE = 75,
    STATUS_INTERRUPTED = 130,
} Status;

/* Sets the error. Use it through fail(), which is false, as in `return fail(error, ...)`. */
void error_set(GError **error, Status status, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define fail(...) (error_set(__VA_ARGS__), false)

/* Sets "cannot <action> <path>: <errno's text>" and returns false. */
bool fail_errno(GError **error, const char *action, const char *path);

/* STATUS_OK for no error, and STATUS_FAILED for a library's. */
Status error_status(const GError *error);
