/* Lines of text between processes of one user on one machine. */
#pragma once

#include "base/error.h"

typedef struct OsListener OsListener;
typedef struct OsChannel OsChannel;

/* The name is the machine's own, not a path, and ends with the listener. */
OsListener *os_listen(const char *name, GError **error);
/* Waits for a caller. NULL after os_listener_stop, which any thread may call. */
OsChannel *os_accept(OsListener *listener);
void os_listener_stop(OsListener *listener);
void os_listener_free(OsListener *listener);

OsChannel *os_connect(const char *name, GError **error);
bool os_channel_send(OsChannel *channel, const char *line);
/* Waits for a whole line, and drops its "\n". NULL once the other end has closed or died. */
char *os_channel_receive(OsChannel *channel);
void os_channel_free(OsChannel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OsChannel, os_channel_free)
