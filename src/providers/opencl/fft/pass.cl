/* The kernel of a pass, and the copies between its tile and global memory. */

#define JOIN(a, b) a##b
#define DFT(radix) JOIN(dft, radix)

/* What butterflies work on: a value of one line, or of each line in a lane of its own. */
#if LANES > 1
typedef struct {
    wide re, im;
} pairs;
#else
typedef real wide;
typedef pair pairs;
#endif

INLINE pairs twiddled(pairs v, real2 w)
{
    pairs product = {v.re * w.x - v.im * w.y, v.re * w.y + v.im * w.x};
    return product;
}

INLINE pairs read_tile(const context *c, int at)
{
    __local const wide *tile = (__local const wide *)c->tile;
    pairs v = {tile[at], tile[at + PLANE]};
    return v;
}

INLINE void write_tile(const context *c, int at, pairs v)
{
    __local wide *tile = (__local wide *)c->next_tile;
    tile[at] = v.re;
    tile[at + PLANE] = v.im;
}

INLINE void synchronize(void)
{
#if ITEMS > 1
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

INLINE void end_stage(context *c)
{
    synchronize();
    __local real *written = c->next_tile;
    c->next_tile = c->tile;
    c->tile = written;
}

/* Calls action(c, place, j) for each line of the group, and each j below `count`. */
#if LANES > 1
#define SWEEP(across, count, action)                                                               \
    do {                                                                                           \
        place places[LINES];                                                                       \
        FOR_EACH_LANE places[line] = locate(c, line);                                              \
        for (int j = 0; j < (count); j++)                                                          \
            FOR_EACH_LANE action(c, &places[line], j);                                             \
    } while (0)
/* Lanes share their tests and their roots once they are unrolled, but that is slow to compile. */
#if IS_GENERAL
#define FOR_EACH_LANE for (int line = 0; line < LINES; line++)
#else
#define FOR_EACH_LANE _Pragma("unroll") for (int line = 0; line < LINES; line++)
#endif
#else
#define SWEEP(across, count, action)                                                               \
    do {                                                                                           \
        const uint item = get_local_id(0);                                                         \
        const int threads = (across) ? THREADS : SWEEP_THREADS;                                    \
        const int at_once = (across) ? LINES : ITEMS / SWEEP_THREADS;                              \
        const int thread = (across) ? item / LINES : item % SWEEP_THREADS;                         \
        int line = (across) ? item % LINES : item / SWEEP_THREADS;                                 \
        for (line = line < at_once ? line : LINES; line < LINES; line += at_once) {                \
            const place p = locate(c, line);                                                       \
            for (int j = thread; j < (count); j += threads)                                        \
                action(c, &p, j);                                                                  \
        }                                                                                          \
    } while (0)
#endif

INLINE void fill_one(const context *c, const place *p, int j)
{
    pair v = load(c, p, j);
    int at = IN_TILE(FIRST_LAYOUT, p->line, j);
    c->next_tile[at] = v.re;
    c->next_tile[at + IMAGINARY] = v.im;
}

INLINE void drain_one(const context *c, const place *p, int k)
{
    if (p->exists && WRITES == WRITES_SPLIT)
        split(c, p, k);
    else if (p->exists)
        store(c, p, k, result_in_tile(c, p->line, k));
}

INLINE void drain_band(const context *c, const place *p, int k)
{
    if (p->exists)
        store_band(c, p, k);
}

INLINE void drain(const context *c)
{
    int last = WRITES == WRITES_SPLIT ? POINTS / 2 : POINTS - 1;
    int count = WRITES == WRITES_SCRATCH ? LENGTH : last / COLUMNS + 1;
    SWEEP(WRITES_ACROSS, count, drain_one);
#if HAS_BANK
    synchronize();
    SWEEP(WRITES_ACROSS, c->a.y_count, drain_band);
#endif
}

/* The stages, and what follows them. */
INLINE void transform(context *c);

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
fft(BUFFER(x), BUFFER(y), BUFFER(window), BUFFER(twiddles), BUFFER(table), BUFFER(bank),
    const arguments a, const real scale)
{
    __local wide tiles[BUFFERS * 2 * PLANE];
    OPEN(const uchar, x);
    OPEN(uchar, y);
    OPEN(const real, window);
    OPEN(const real2, twiddles);
    OPEN(const real2, table);
    OPEN(const band, bank);
    __local real *tile = (__local real *)tiles, *next_tile = tile + (BUFFERS - 1) * 2 * IMAGINARY;
    context whole = {a, scale, x, y, window, twiddles, table, bank, tile, next_tile}, *c = &whole;
#if !LOADS_DIRECTLY
    SWEEP(READS_ACROSS, LENGTH, fill_one);
    end_stage(c);
#endif
    transform(c);
}
