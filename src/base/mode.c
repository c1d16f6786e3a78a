#include "base/mode.h"

#include "os/traits.h"

#include <glib/gstdio.h>

bool file_is_executable(const char *path)
{
    GStatBuf status;

    return !os_is_windows() && g_stat(path, &status) == 0 && (status.st_mode & 0100);
}

bool file_set_executable(const char *path, bool executable, GError **error)
{
    return os_is_windows() || file_is_executable(path) == executable ||
           g_chmod(path, executable ? 0755 : 0644) == 0 ||
           fail_errno(error, "change the mode of", path);
}
