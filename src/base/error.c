#include "base/error.h"

#include <errno.h>

static GQuark error_domain(void)
{
    return g_quark_from_static_string("wheelmatrix");
}

void error_set(GError **error, Status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(error_domain(), (int)status, format, arguments));
    va_end(arguments);
}

bool fail_errno(GError **error, const char *action, const char *path)
{
    return fail(error, STATUS_FAILED, "cannot %s %s: %s%s", action, path, g_strerror(errno),
                errno == ENOSPC ? " (the disk is full)" : "");
}

Status error_status(const GError *error)
{
    if (!error) {
        return STATUS_OK;
    }
    return error->domain == error_domain() ? (Status)error->code : STATUS_FAILED;
}
