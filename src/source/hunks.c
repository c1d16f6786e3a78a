/* diff_apply: finds each hunk's place in a file, and makes its change. */
#include "source/diff.h"

enum {
    MARK_BYTES = sizeof BYTE_ORDER_MARK - 1,
    NOWHERE = -1,
};

typedef struct {
    GArray *lines; /* DiffLine */
    gint64 next;   /* the first line that no hunk has passed */
    gint64 shift;  /* how far the last hunk had moved */
    GString *result;
    gint64 *effort;
} Editing;

static const DiffLine *line_at(const GArray *lines, gint64 index)
{
    return &g_array_index(lines, DiffLine, index);
}

static GArray *split_lines(const char *at, const char *end)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(DiffLine));

    while (at < end) {
        const char *feed = memchr(at, '\n', end - at);
        DiffLine line = {at, (feed ? feed : end) - at, ' ', !feed};
        g_array_append_val(lines, line);
        at += line.length + 1;
    }
    return lines;
}

static bool has_mark(const char *text, size_t length)
{
    return length >= MARK_BYTES && memcmp(text, BYTE_ORDER_MARK, MARK_BYTES) == 0;
}

static bool has_return(const DiffLine *line)
{
    return line->length > 0 && line->text[line->length - 1] == '\r';
}

static DiffLine visible_part(DiffLine line)
{
    if (has_mark(line.text, line.length)) {
        line.text += MARK_BYTES;
        line.length -= MARK_BYTES;
    }
    while (line.length > 0 && g_ascii_isspace(line.text[line.length - 1])) {
        line.length--;
    }
    return line;
}

static bool look_alike(const DiffLine *first, const DiffLine *second)
{
    DiffLine a = visible_part(*first);
    DiffLine b = visible_part(*second);

    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

/* Whether the hunk's lines, but for those of one kind, stand at that place. */
static bool fits(const Editing *editing, const Hunk *hunk, char skipped, gint64 place)
{
    if (place < editing->next || place > editing->lines->len) {
        return false;
    }
    for (guint i = 0; i < hunk->lines->len; i++) {
        const DiffLine *line = line_at(hunk->lines, i);
        *editing->effort += EFFORT_OF_LINE;
        if (line->kind == skipped) {
            continue;
        }
        if (place == editing->lines->len) {
            return false;
        }
        const DiffLine *found = line_at(editing->lines, place++);
        *editing->effort += MAX(line->length, found->length);
        if (!look_alike(line, found)) {
            return false;
        }
    }
    return true;
}

static gint64 nearest_fit(const Editing *editing, const Hunk *hunk, char skipped, gint64 expected,
                          bool *tie)
{
    gint64 last = editing->lines->len;

    expected = CLAMP(expected, editing->next, last);
    for (gint64 away = 0; expected - away >= editing->next || expected + away <= last; away++) {
        if (*editing->effort > EFFORT_LIMIT) {
            break;
        }
        bool above = fits(editing, hunk, skipped, expected - away);
        bool below = away > 0 && fits(editing, hunk, skipped, expected + away);
        if (above || below) {
            *tie = above && below;
            return above ? expected - away : expected + away;
        }
    }
    return NOWHERE;
}

static bool has_lines_besides(const Hunk *hunk, char kind)
{
    for (guint i = 0; i < hunk->lines->len; i++) {
        if (line_at(hunk->lines, i)->kind != kind) {
            return true;
        }
    }
    return false;
}

/* Finds the hunk's first line. Returns NULL, or what is wrong. */
static const char *locate(Editing *editing, const Hunk *hunk, gint64 *place)
{
    bool tie = false;

    if (!has_lines_besides(hunk, '+')) {
        *place = hunk->old_start + editing->shift;
        return fits(editing, hunk, '+', *place) ? NULL : "lies outside the file";
    }
    gint64 expected = hunk->old_start - 1 + editing->shift;
    *place = nearest_fit(editing, hunk, '+', expected, &tie);
    if (*place != NOWHERE) {
        editing->shift = *place - (hunk->old_start - 1);
        return tie ? "has moved and fits two places; give it more context" : NULL;
    }
    if (has_lines_besides(hunk, '-') &&
        nearest_fit(editing, hunk, '-', expected, &tie) != NOWHERE) {
        return "matches nothing; the source seems to have this change already";
    }
    return *editing->effort > EFFORT_LIMIT
               ? "was not found within the limit of 1 GiB of comparisons; make the patch again"
               : "matches nothing";
}

/* `ending` NULL keeps the line's own. */
static void emit(Editing *editing, const DiffLine *line, const char *ending)
{
    GString *result = editing->result;

    if (result->len > 0 && result->str[result->len - 1] != '\n') {
        g_string_append_c(result, '\n');
    }
    g_string_append_len(result, line->text, (gssize)line->length - (ending && has_return(line)));
    if (!line->unterminated) {
        g_string_append(result, ending ? ending : "\n");
    }
}

static void copy_until(Editing *editing, gint64 place)
{
    while (editing->next < place) {
        emit(editing, line_at(editing->lines, editing->next++), NULL);
    }
}

/* The file's line ending where the diff was made from a copy with another; else NULL. */
static const char *ending_to_impose(const Editing *editing, const Hunk *hunk, gint64 place)
{
    for (guint i = 0; i < hunk->lines->len; i++) {
        const DiffLine *line = line_at(hunk->lines, i);
        const DiffLine *found = line->kind == '+' ? NULL : line_at(editing->lines, place++);
        if (found && !found->unterminated && has_return(found) != has_return(line)) {
            return has_return(found) ? "\r\n" : "\n";
        }
    }
    return NULL;
}

static void apply_hunk(Editing *editing, const Hunk *hunk, gint64 place)
{
    const char *ending = ending_to_impose(editing, hunk, place);

    copy_until(editing, place);
    for (guint i = 0; i < hunk->lines->len; i++) {
        const DiffLine *line = line_at(hunk->lines, i);
        if (line->kind == '+') {
            emit(editing, line, ending);
        } else if (line->kind == '-') {
            editing->next++;
        } else {
            copy_until(editing, editing->next + 1);
        }
    }
}

/* Whether the diff was made from a copy that had the content's byte-order mark too. */
static bool knows_mark(const FileDiff *diff)
{
    const GArray *lines = diff->hunks->len ? g_array_index(diff->hunks, Hunk, 0).lines : NULL;

    for (guint i = 0; lines && i < lines->len; i++) {
        if (line_at(lines, i)->kind != '+') {
            return has_mark(line_at(lines, i)->text, line_at(lines, i)->length);
        }
    }
    return false;
}

GString *diff_apply(const FileDiff *diff, const char *name, const GString *content, gint64 *effort,
                    GError **error)
{
    /* A mark that the diff does not know stays in front of whatever it adds. */
    gssize kept = has_mark(content->str, content->len) && !knows_mark(diff) ? MARK_BYTES : 0;
    g_autoptr(GArray) lines = split_lines(content->str + kept, content->str + content->len);
    g_autoptr(GString) result = g_string_new(NULL);
    Editing editing = {.lines = lines, .result = result, .effort = effort};

    for (guint i = 0; i < diff->hunks->len; i++) {
        const Hunk *hunk = &g_array_index(diff->hunks, Hunk, i);
        gint64 place;
        const char *fault = locate(&editing, hunk, &place);
        if (fault) {
            error_set(error, STATUS_FAILED, "%d: hunk %u of %s (at line %d) %s", hunk->line, i + 1,
                      name, (int)hunk->old_start, fault);
            return NULL;
        }
        apply_hunk(&editing, hunk, place);
    }
    copy_until(&editing, lines->len);
    return g_string_prepend_len(g_steal_pointer(&result), content->str, kept);
}
