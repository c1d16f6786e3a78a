/* Linked with the program's own main, it names each wheel that is audited, on standard error. */
#include "audit/audit.h"

Audit *real_audit(const char *wheel, const AuditOptions *options,
                  GError **error) __asm__("__real_wheel_audit");
Audit *counted_audit(const char *wheel, const AuditOptions *options,
                     GError **error) __asm__("__wrap_wheel_audit");

Audit *counted_audit(const char *wheel, const AuditOptions *options, GError **error)
{
    (void)fprintf(stderr, "auditing %s\n", wheel);
    return real_audit(wheel, options, error);
}
