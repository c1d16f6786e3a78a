#include "os/windows/win32.h"

#include "base/path.h"
#include "os/fs.h"

#include <errno.h>
#include <io.h>

wchar_t *win32_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return g_utf8_to_utf16(valid, -1, NULL, NULL, NULL);
}

wchar_t *win32_path(const char *path)
{
    g_autofree char *long_path = os_long_path(path);

    return win32_text(g_strdelimit(long_path, "/", '\\'));
}

char *win32_path_to_ours(const wchar_t *path)
{
    g_autofree char *text = path_forward(g_utf16_to_utf8(path, -1, NULL, NULL, NULL));

    if (!text || !g_str_has_prefix(text, "//?/")) {
        return g_steal_pointer(&text);
    }
    const char *rest = text + strlen("//?/");
    return g_str_has_prefix(rest, "UNC/") ? g_strconcat("/", rest + strlen("UNC"), NULL)
                                          : g_strdup(rest);
}

Handle *win32_open(const char *path, DWORD access, DWORD creation, DWORD flags)
{
    g_autofree wchar_t *wide = win32_path(path);
    HANDLE file = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              NULL, creation, flags, NULL);

    if (file == INVALID_HANDLE_VALUE) {
        win32_set_errno();
        return NULL;
    }
    return file;
}

HANDLE win32_handle_of(FILE *file)
{
    return (HANDLE)_get_osfhandle(fileno(file));
}

static int errno_of(DWORD code)
{
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case ERROR_DISK_QUOTA_EXCEEDED:
        return ENOSPC;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_NOT_SAME_DEVICE:
        return EXDEV;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
        return EINVAL;
    default:
        return EIO;
    }
}

bool win32_set_errno(void)
{
    errno = errno_of(GetLastError());
    return false;
}

bool win32_fail(GError **error, const char *action, const char *path)
{
    DWORD code = GetLastError();

    errno = errno_of(code);
    if (errno != EIO) {
        return fail_errno(error, action, path);
    }
    g_autofree char *reason = g_win32_error_message((int)code);
    return fail(error, STATUS_FAILED, "cannot %s %s: %s (Windows error %lu)", action, path, reason,
                code);
}
