#include "os/ipc.h"

#include "os/windows/win32.h"

#include <sddl.h>

enum {
    BUFFER_BYTES = 16384,
    PAUSE_MILLISECONDS = 10,
    BUSY_MILLISECONDS = 1000,
};

struct OsListener {
    wchar_t *name;
    SECURITY_ATTRIBUTES security;
    HANDLE waiting; /* the instance of the pipe that the next caller gets */
    HANDLE stopped;
};

/* Its pipe is overlapped, or else a thread that reads would hold up one that writes. */
struct OsChannel {
    HANDLE pipe;
    GString *unread;
};

static wchar_t *pipe_name(const char *name)
{
    g_autofree char *path = g_strconcat("\\\\.\\pipe\\", name, NULL);

    return win32_text(path);
}

static OsChannel *channel_new(HANDLE pipe)
{
    OsChannel channel = {pipe, g_string_new(NULL)};

    return g_memdup2(&channel, sizeof channel);
}

static bool admit_only_this_user(SECURITY_ATTRIBUTES *security)
{
    union {
        TOKEN_USER token;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } user;
    g_autoptr(Handle) token = NULL;
    char *id = NULL;
    DWORD size;

    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) ||
        !GetTokenInformation(token, TokenUser, &user, sizeof user, &size) ||
        !ConvertSidToStringSidA(user.token.User.Sid, &id)) {
        return false;
    }
    g_autofree char *rule = g_strdup_printf("D:P(A;;GA;;;%s)", id);
    LocalFree(id);
    security->nLength = sizeof *security;
    return ConvertStringSecurityDescriptorToSecurityDescriptorA(
        rule, SDDL_REVISION_1, &security->lpSecurityDescriptor, NULL);
}

static HANDLE instance_new(OsListener *listener, DWORD flags)
{
    HANDLE pipe =
        CreateNamedPipeW(listener->name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                         PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
                         BUFFER_BYTES, BUFFER_BYTES, 0, &listener->security);

    return pipe == INVALID_HANDLE_VALUE ? NULL : pipe;
}

OsListener *os_listen(const char *name, GError **error)
{
    OsListener *listener = g_new0(OsListener, 1);

    listener->name = pipe_name(name);
    listener->stopped = CreateEventW(NULL, TRUE, FALSE, NULL);
    if (listener->stopped && admit_only_this_user(&listener->security)) {
        listener->waiting = instance_new(listener, FILE_FLAG_FIRST_PIPE_INSTANCE);
    }
    if (!listener->waiting) {
        win32_fail(error, "listen on", name);
        g_clear_pointer(&listener, os_listener_free);
    }
    return listener;
}

static bool await_caller(const OsListener *listener)
{
    g_autoptr(Handle) called = CreateEventW(NULL, TRUE, FALSE, NULL);
    OVERLAPPED call = {.hEvent = called};
    DWORD unused;

    /* A caller may have come already, and even gone, leaving lines to read. */
    if (ConnectNamedPipe(listener->waiting, &call) || GetLastError() == ERROR_PIPE_CONNECTED ||
        GetLastError() == ERROR_NO_DATA) {
        return true;
    }
    if (GetLastError() != ERROR_IO_PENDING) {
        return false;
    }
    if (WaitForMultipleObjects(2, (HANDLE[]){called, listener->stopped}, FALSE, INFINITE) !=
        WAIT_OBJECT_0) {
        CancelIoEx(listener->waiting, &call);
    }
    return GetOverlappedResult(listener->waiting, &call, &unused, TRUE);
}

OsChannel *os_accept(OsListener *listener)
{
    for (DWORD pause = 0; WaitForSingleObject(listener->stopped, pause) == WAIT_TIMEOUT;
         pause = PAUSE_MILLISECONDS) {
        /* The name lasts only while an instance does, so the next is made before this one goes. */
        HANDLE next = await_caller(listener) ? instance_new(listener, 0) : NULL;
        if (next) {
            OsChannel *channel = channel_new(listener->waiting);
            listener->waiting = next;
            return channel;
        }
    }
    return NULL;
}

void os_listener_stop(OsListener *listener)
{
    SetEvent(listener->stopped);
}

void os_listener_free(OsListener *listener)
{
    g_clear_pointer(&listener->waiting, CloseHandle);
    g_clear_pointer(&listener->stopped, CloseHandle);
    LocalFree(listener->security.lpSecurityDescriptor);
    g_free(listener->name);
    g_free(listener);
}

OsChannel *os_connect(const char *name, GError **error)
{
    g_autofree wchar_t *wide = pipe_name(name);

    for (;;) {
        HANDLE pipe = CreateFileW(
            wide, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
            FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL);
        if (pipe != INVALID_HANDLE_VALUE) {
            return channel_new(pipe);
        }
        if (GetLastError() != ERROR_PIPE_BUSY) {
            win32_fail(error, "reach", name);
            return NULL;
        }
        WaitNamedPipeW(wide, BUSY_MILLISECONDS);
    }
}

/* The bytes moved: 0 once the other end has gone. */
static DWORD transfer(HANDLE pipe, bool write, char *data, DWORD size)
{
    g_autoptr(Handle) done = CreateEventW(NULL, TRUE, FALSE, NULL);
    OVERLAPPED call = {.hEvent = done};
    DWORD moved = 0;
    bool begun = (write ? WriteFile(pipe, data, size, NULL, &call)
                        : ReadFile(pipe, data, size, NULL, &call)) ||
                 GetLastError() == ERROR_IO_PENDING;

    return begun && GetOverlappedResult(pipe, &call, &moved, TRUE) ? moved : 0;
}

bool os_channel_send(OsChannel *channel, const char *line)
{
    g_autofree char *whole = g_strconcat(line, "\n", NULL);
    DWORD size = (DWORD)strlen(whole);

    return transfer(channel->pipe, true, whole, size) == size;
}

char *os_channel_receive(OsChannel *channel)
{
    GString *unread = channel->unread;
    const char *end;

    for (gsize seen = 0; !(end = memchr(unread->str + seen, '\n', unread->len - seen));) {
        char block[BUFFER_BYTES];
        DWORD size = transfer(channel->pipe, false, block, sizeof block);
        if (size == 0) {
            return NULL;
        }
        seen = unread->len;
        g_string_append_len(unread, block, size);
    }
    char *line = g_strndup(unread->str, (gsize)(end - unread->str));
    g_string_erase(unread, 0, end - unread->str + 1);
    return line;
}

void os_channel_free(OsChannel *channel)
{
    CloseHandle(channel->pipe);
    g_string_free(channel->unread, TRUE);
    g_free(channel);
}
