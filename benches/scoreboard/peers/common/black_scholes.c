#include "peer.h"

#define RATE 0.02f
#define VOLATILITY 0.3f

POINT float normal_below(float x) {
    const float t = 1.0f / (1.0f + 0.2316419f * fabsf(x));
    const float series = t * (0.31938154f + t * (-0.35656378f + t * (1.7814779f
        + t * (-1.8212559f + t * 1.3302745f))));
    const float tail = 0.39894228f * expf(-0.5f * x * x) * series;
    return x > 0.0f ? 1.0f - tail : tail;
}

POINT void price(idx i, float *restrict calls, float *restrict puts, const float *restrict spots,
                 const float *restrict strikes, const float *restrict terms) {
    const float spot = spots[i], strike = strikes[i], years = terms[i];
    const float deviation = VOLATILITY * sqrtf(years);
    const float drift = (RATE + 0.5f * VOLATILITY * VOLATILITY) * years;
    const float d1 = (logf(spot / strike) + drift) / deviation;
    const float n1 = normal_below(d1), n2 = normal_below(d1 - deviation);
    const float discounted = strike * expf(-RATE * years);
    calls[i] = spot * n1 - discounted * n2;
    puts[i] = discounted * (1.0f - n2) - spot * (1.0f - n1);
}

WORKLOAD(black_scholes) {
    float *const *fields = (float *const *)arrays;
    float *calls = fields[0], *puts = fields[1];
    const float *spots = fields[2], *strikes = fields[3], *terms = fields[4];
    const idx n = sizes[0];
    while (steps--) EACH_1(price, 0, n, calls, puts, spots, strikes, terms);
    return 0;
}
