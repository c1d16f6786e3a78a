#include "os/ipc.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct OsListener {
    int descriptor;
};

struct OsChannel {
    FILE *stream;
};

/* An abstract address leaves no file behind, and does not mind how deep the cache lies. */
static int open_socket(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    g_strlcpy(address->sun_path + 1, name, sizeof address->sun_path - 1);
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

static OsChannel *channel_new(int descriptor)
{
    OsChannel channel = {fdopen(descriptor, "r")};

    return g_memdup2(&channel, sizeof channel);
}

/* Hundreds of calls, each with a connection for every target, pass the usual 1024. */
static void allow_many_connections(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 16384));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

OsListener *os_listen(const char *name, GError **error)
{
    struct sockaddr_un address;
    OsListener listener = {open_socket(name, &address)};

    allow_many_connections();
    if (listener.descriptor < 0 ||
        bind(listener.descriptor, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener.descriptor, SOMAXCONN) != 0) {
        fail_errno(error, "listen on", name);
        close(listener.descriptor);
        return NULL;
    }
    return g_memdup2(&listener, sizeof listener);
}

OsChannel *os_accept(OsListener *listener)
{
    for (;;) {
        int descriptor = accept4(listener->descriptor, NULL, NULL, SOCK_CLOEXEC);
        struct ucred caller;
        socklen_t size = sizeof caller;

        if (descriptor < 0 && errno == EINVAL) {
            return NULL;
        }
        if (descriptor < 0) {
            /* Out of descriptors, most likely: callers wait until a step ends. */
            g_usleep(10000);
        } else if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &caller, &size) == 0 &&
                   caller.uid == geteuid()) {
            return channel_new(descriptor);
        } else {
            close(descriptor);
        }
    }
}

void os_listener_stop(OsListener *listener)
{
    shutdown(listener->descriptor, SHUT_RDWR);
}

void os_listener_free(OsListener *listener)
{
    close(listener->descriptor);
    g_free(listener);
}

OsChannel *os_connect(const char *name, GError **error)
{
    struct sockaddr_un address;
    int descriptor = open_socket(name, &address);

    if (descriptor < 0 || connect(descriptor, (struct sockaddr *)&address, sizeof address) != 0) {
        fail_errno(error, "reach", name);
        close(descriptor);
        return NULL;
    }
    return channel_new(descriptor);
}

bool os_channel_send(OsChannel *channel, const char *line)
{
    return dprintf(fileno(channel->stream), "%s\n", line) > 0;
}

char *os_channel_receive(OsChannel *channel)
{
    g_autofree char *line = NULL;
    size_t size = 0;
    ssize_t length = getline(&line, &size, channel->stream);

    return length > 0 && line[length - 1] == '\n' ? g_strndup(line, (gsize)length - 1) : NULL;
}

void os_channel_free(OsChannel *channel)
{
    fclose(channel->stream);
    g_free(channel);
}
