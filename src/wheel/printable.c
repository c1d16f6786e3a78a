#include "wheel/printable.h"

json_t *printable(const char *text)
{
    g_autofree char *line = text ? text_one_line(text) : NULL;

    return json_from_text(line);
}
