/* For libraries that convert file names to the locale's character set. */
#pragma once

#include <glib.h>

/* Until it is freed, the calling thread's character set is UTF-8. */
typedef struct OsUtf8Locale OsUtf8Locale;
OsUtf8Locale *os_utf8_locale_enter(void);
void os_utf8_locale_leave(OsUtf8Locale *locale);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OsUtf8Locale, os_utf8_locale_leave)
