/* How much time a remote cache may still waste. Times are in seconds. */
#pragma once

#include "base/error.h"

/* Zeroed, it is full. It refills slowly, so a server that has failed is tried again later. */
typedef struct {
    double spent, as_of;
} Allowance;

typedef enum {
    EXCHANGE_MOVED,
    EXCHANGE_MISSED,
    EXCHANGE_FAILED,
} ExchangeResult;

typedef struct {
    ExchangeResult result;
    double seconds;
    gint64 bytes;
} Exchange;

bool allowance_remains(const Allowance *allowance, double now);
void allowance_charge(Allowance *allowance, const Exchange *exchange, double now);
