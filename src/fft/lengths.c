#include "fft/lengths.h"

int64_t ph_largest_prime_factor(int64_t n)
{
    for (int64_t factor = 2; factor * factor <= n;) {
        if (n % factor == 0)
            n /= factor;
        else
            factor += factor == 2 ? 1 : 2;
    }
    return n;
}

static int64_t power_mod(int64_t base, int64_t exponent, int64_t modulus)
{
    int64_t result = 1;
    for (; exponent; exponent /= 2, base = base * base % modulus)
        if (exponent % 2)
            result = result * base % modulus;
    return result;
}

static bool is_primitive_root(int64_t candidate, int64_t prime)
{
    for (int64_t rest = prime - 1; rest > 1;) {
        int64_t factor = ph_largest_prime_factor(rest);
        if (power_mod(candidate, (prime - 1) / factor, prime) == 1)
            return false;
        rest /= factor;
    }
    return true;
}

int64_t ph_primitive_root(int64_t prime)
{
    int64_t candidate = 2;
    while (!is_primitive_root(candidate, prime))
        candidate++;
    return candidate;
}

int64_t ph_next_smooth(int64_t n)
{
    int64_t best = INT64_MAX;
    for (int64_t fives = 1;; fives *= 5) {
        for (int64_t odd = fives;; odd *= 3) {
            int64_t length = odd;
            while (length < n)
                length *= 2;
            best = ph_min(best, length);
            if (odd >= n)
                break;
        }
        if (fives >= n)
            return best;
    }
}
