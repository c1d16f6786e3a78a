#include "audit/checks.h"

/* "12" agrees with "12.8", and "2.11" with "2.11.1". */
static bool versions_agree(const char *a, const char *b)
{
    size_t shared = MIN(strlen(a), strlen(b));

    return strncmp(a, b, shared) == 0 && !g_ascii_isdigit(a[shared]) && !g_ascii_isdigit(b[shared]);
}

static void check_field(const char *what, const char *labelled, const char *recorded,
                        Findings *findings)
{
    if (labelled && (!recorded || !versions_agree(labelled, recorded))) {
        findings_add(findings, FAULT, "label", "the label says %s %s, but it was built with %s",
                     what, labelled, recorded ? recorded : "none");
    }
}

static void check_arch(const Label *label, const BuildRecord *record, Findings *findings)
{
    g_autoptr(Targets) untrue = targets_minus(label->targets, record->targets);

    if (untrue->len > 0) {
        g_autofree char *text = targets_describe(untrue);
        findings_add(findings, FAULT, "label", "the label says %s, which it was not built for",
                     text);
    }
}

static void check_tags(const Evidence *evidence, Findings *findings)
{
    const char *python = evidence->record->python;
    const char *os = evidence->record->os;

    if (python && !wheel_name_serves_python(evidence->name, python)) {
        findings_add(findings, FAULT, "python-abi",
                     "it was built for Python %s, which does not install a wheel tagged %s-%s",
                     python, evidence->name->python, evidence->name->abi);
    }
    if (os && !g_str_equal(os, evidence->os)) {
        findings_add(findings, FAULT, "platform", "it was built for %s, but is tagged %s", os,
                     evidence->name->platform);
    }
}

static void note_absent_fields(const Evidence *evidence, Findings *findings)
{
    bool no_cuda = !evidence->label->cuda;
    bool no_torch = !evidence->label->torch && evidence_calls_torch(evidence);

    if (no_cuda || no_torch) {
        findings_add(findings, NOTE, "label",
                     "its name does not say which %s%s%s it was built with", no_cuda ? "CUDA" : "",
                     no_cuda && no_torch ? " or " : "", no_torch ? "torch" : "");
    }
}

void check_label(const Evidence *evidence, Findings *findings)
{
    const Label *label = evidence->label;
    const BuildRecord *record = evidence->record;

    if (!record) {
        note_absent_fields(evidence, findings);
        return;
    }
    check_field("CUDA", label->cuda, record->cuda, findings);
    check_field("torch", label->torch, record->torch, findings);
    if (record->stable_abi && label->torch && !label->torch_or_later) {
        findings_add(findings, FAULT, "label",
                     "the label says torch %s alone, but it was built for every later one too",
                     label->torch);
    }
    check_arch(label, record, findings);
    check_tags(evidence, findings);
    if (label->revision && record->revision &&
        !g_str_has_prefix(record->revision, label->revision)) {
        findings_add(findings, FAULT, "label", "the label says %s, but it was built from %s",
                     label->revision, record->revision);
    }
    /* A `label:` template may leave out any one field. */
    if (!evidence->name->label) {
        findings_add(findings, FAULT, "label", "it has lost its label; it was built as %s",
                     record->cell ?: "one cell of a matrix");
    }
}
