#include "os/locale.h"

#include <locale.h>

struct OsUtf8Locale {
    locale_t ours, previous;
};

OsUtf8Locale *os_utf8_locale_enter(void)
{
    OsUtf8Locale *locale = g_new(OsUtf8Locale, 1);

    locale->ours = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale->previous = uselocale(locale->ours);
    return locale;
}

void os_utf8_locale_leave(OsUtf8Locale *locale)
{
    uselocale(locale->previous);
    g_clear_pointer(&locale->ours, freelocale);
    g_free(locale);
}
