/* A Stockham stage, as a statement. It is repeated for each stage, under that stage's definitions.
 *
 * Butterfly j takes elements j, j + count... of its line, and writes column j of the tile. Element
 * i of the next stage is then in row i / SPAN % RADIX, so the sorting costs no stride in a write.
 */
{
    const uint item = LANES > 1 ? 0 : get_local_id(0), count = LENGTH / RADIX;
    const int line = ACROSS ? item % LINES : item / THREADS;
    const uint thread = ACROSS ? item / LINES : item % THREADS;
#if LOADS || STORES
    const place p = locate(c, line);
#endif
#if BUFFERS == 1
#define ROUNDS ((LENGTH / RADIX + THREADS - 1) / THREADS)
#define HAS_WORK(round, j) (((round) + 1) * THREADS <= count || (j) < count)
    const uint start = thread;
#else
#define ROUNDS 1
#define HAS_WORK(round, j) true
    for (uint start = thread; start < count; start += THREADS)
#endif
    {
        pairs v[ROUNDS][RADIX];
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
            const uint j = start + round * THREADS, within = j % SPAN, run = SPAN / RADIX_BEFORE;
            if (!HAS_WORK(round, j))
                continue;
#pragma unroll
            for (int k = 0; k < RADIX; k++) {
#if LOADS
                v[round][k] = load(c, &p, j + k * count);
#else
                int column = j / SPAN * run + within % run + k * (count / RADIX_BEFORE);
                v[round][k] = read_tile(c, slot(FROM, line, within / run, column));
#endif
                if (k > 0 && SPAN > 1)
                    v[round][k] = twiddled(v[round][k], c->twiddles[TWIDDLES + k * SPAN + within]);
            }
            DFT(RADIX)(v[round]);
#if FILTERS
#pragma unroll
            for (int k = 0; k < RADIX; k++) {
                v[round][k] = twiddled(v[round][k], c->table[c->a.filter + j + k * count]);
                v[round][k].im = -v[round][k].im;
            }
            DFT(RADIX)(v[round]);
#endif
        }
#if BUFFERS == 1 && !LOADS && !STORES
        synchronize();
#endif
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
            const uint j = start + round * THREADS;
            if (!HAS_WORK(round, j))
                continue;
#pragma unroll
            for (int k = 0; k < RADIX; k++) {
#if STORES
                if (p.exists)
                    store(c, &p, j + k * count, v[round][k]);
#else
                write_tile(c, slot(TO, line, k, j), v[round][k]);
#endif
            }
        }
    }
}
#undef ROUNDS
#undef HAS_WORK
#undef RADIX
#undef SPAN
#undef RADIX_BEFORE
#undef TWIDDLES
#undef FILTERS
#undef ACROSS
#undef LOADS
#undef STORES
#undef FROM
#undef TO
