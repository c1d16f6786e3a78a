#include "store/allowance.h"

#include "base/text.h"

#define FULL_SECONDS 10.0
#define REFILL_PER_SECOND 0.05
#define FAILURE_SECONDS 2.0 /* at least, so that a server that fails quickly is also left alone */
#define FREE_MISS_SECONDS 1.0
#define FREE_HIT_SECONDS 3.0

static double spent_at(const Allowance *allowance, double now)
{
    return MAX(allowance->spent - (now - allowance->as_of) * REFILL_PER_SECOND, 0);
}

static double waste_of(const Exchange *exchange)
{
    switch (exchange->result) {
    case EXCHANGE_MOVED:
        return MAX(exchange->seconds - FREE_HIT_SECONDS - (double)exchange->bytes / MIB, 0);
    case EXCHANGE_MISSED:
        return MAX(exchange->seconds - FREE_MISS_SECONDS, 0);
    default:
        return MAX(exchange->seconds, FAILURE_SECONDS);
    }
}

bool allowance_remains(const Allowance *allowance, double now)
{
    return spent_at(allowance, now) < FULL_SECONDS;
}

void allowance_charge(Allowance *allowance, const Exchange *exchange, double now)
{
    double spent = spent_at(allowance, now);
    double waste = waste_of(exchange);

    /* Requests that were under way together wasted the same seconds, so the debt is one's. */
    *allowance = (Allowance){MAX(spent, MIN(spent, FULL_SECONDS) + waste), now};
}
