/* A pass's loads and stores, which do all that is not the complex transform itself. */

typedef struct {
    real re, im;
} pair;

typedef struct {
    arguments a;
    real scale;
    __global const void *x; /* or scratch, as is y */
    __global void *y;
    __global const real *window;
    __global const real2 *twiddles, *table;
    __global const band *bank;
    __local real *tile, *next_tile;
} context;

/* Where a line is. */
typedef struct {
    int line;    /* in the work-group */
    bool exists; /* the last group may have lines to spare */
    int x, y;    /* the start of its transform */
    int column;
    int first_result; /* its result k is element first_result + k * span of the pass's */
    int turn;         /* its element j is multiplied by root j * turn */
} place;

#define COLUMNS (IS_WHOLE ? 1 : c->a.columns)
#define POINTS (IS_WHOLE && !IS_CHIRPED ? LENGTH : c->a.points)
#define X_STEP (X_IS_DENSE ? 1 + X_IS_COMPLEX : c->a.x_step)
#define Y_STEP (Y_IS_DENSE ? 1 + Y_IS_COMPLEX : c->a.y_step)
#define X_PART (X_IS_DENSE ? 1 : c->a.x_part)
#define Y_PART (Y_IS_DENSE ? 1 : c->a.y_part)

INLINE pair pair_of(real re, real im)
{
    pair v = {re, im};
    return v;
}

INLINE pair conjugate(pair v)
{
    return pair_of(v.re, -v.im);
}

INLINE pair times(pair v, real2 w)
{
    return pair_of(v.re * w.x - v.im * w.y, v.re * w.y + v.im * w.x);
}

/* Root k of the table that starts at `roots`. A long transform has two short tables instead: fine
 * roots less 1, which keeps their product exact to an ulp, and then coarse ones. */
INLINE real2 root(const context *c, int roots, int k)
{
    if (IS_WHOLE)
        return c->table[roots + k];
    int fine_count = 1 << c->a.root_shift;
    real2 fine = c->table[roots + (k & (fine_count - 1))];
    real2 coarse = c->table[roots + fine_count + (k >> c->a.root_shift)];
    return coarse + (coarse.xx * fine + (real2)(-coarse.y, coarse.y) * fine.yx);
}

/* A split needs results k and points - k together. So in the last of several passes, lines come in
 * twos, whose columns add up to `points`, modulo their number. Some twos are one column twice. */
INLINE void find_split_column(const context *c, place *p, int two, bool is_second)
{
    int columns = c->a.columns, sum = c->a.points % columns, apart = sum % 2 + 2 * two;
    int column = is_second ? sum / 2 - two : (sum + 1) / 2 + two;
    p->column = column < 0 ? column + columns : column < columns ? column : column - columns;
    p->exists &= is_second ? apart > 0 && apart < columns : apart <= columns;
}

INLINE place locate(const context *c, int line)
{
    uint index = (uint)get_global_id(0) / ITEMS * LINES + line;
    place p = {line, index < (uint)c->a.lines, 0, 0, 0, 0, 0};
    index = p.exists ? index : 0;
    int in_scratch = 0;
    if (!IS_WHOLE) {
        bool in_twos = WRITES == WRITES_SPLIT;
        uint seats = in_twos ? c->a.columns / 2 + 1 : c->a.columns, together = c->a.interleaved;
        index >>= in_twos;
        uint inner = index % together, outer = index / together / seats;
        p.column = index / together % seats;
        if (in_twos)
            find_split_column(c, &p, p.column, line & 1);
        int within = (uint)p.column % (uint)c->a.span;
        p.first_result = (p.column - within) * LENGTH + within;
        p.turn = within * (c->a.columns / c->a.span);
        index = outer * together + inner;
        in_scratch = outer * together * c->a.total + inner;
    }
    int2 starts = starts_of(&c->a, index);
    p.x = READS == READS_SCRATCH || READS == READS_FILTERED ? in_scratch : starts.x;
    p.y = WRITES == WRITES_SCRATCH ? in_scratch : starts.y;
    return p;
}

/* The place of a value in a plane of local memory; see ph_cl_fft_layout. */
INLINE int slot(int line_pitch, int row_pitch, int line_twist, int row_twist, int line, int row,
                int column)
{
    return (line * line_pitch + row * row_pitch + column) ^
           ((line * line_twist + row * row_twist) & (BANKS - 1));
}

/* The real part of an element, before the first stage or after the last. */
#define IN_TILE(layout, line, i) (LANES > 1 ? (i)*LANES + (line) : slot(layout, line, 0, i))
#define IMAGINARY (PLANE * LANES)

/* ---- Loads ---- */

/* With no branch, so that all of a work-item's loads are in flight together. */
INLINE pair element(const context *c, const place *p, int i)
{
    bool is_padding = i >= c->a.x_count;
    i = is_padding ? 0 : i;
    int at = p->x + i * X_STEP;
    real weight = WINDOWS_X ? c->window[i] : 1;
    real re = load_x(c->x, at) * weight, im = X_IS_COMPLEX ? load_x(c->x, at + X_PART) * weight : 0;
    return pair_of(is_padding ? 0 : re, is_padding ? 0 : im);
}

INLINE pair bin(const context *c, const place *p, int i)
{
    pair v = element(c, p, i);
    return pair_of(v.re, i == 0 || i == c->a.signal_length - i ? 0 : v.im);
}

/* Element i of what the complex forward transform takes. */
INLINE pair signal(const context *c, const place *p, int i)
{
    if (READS == READS_PAIRS)
        return pair_of(element(c, p, 2 * i).re, element(c, p, 2 * i + 1).re);
    if (READS == READS_JOINED) {
        pair a = bin(c, p, i), b = bin(c, p, POINTS - i);
        pair odd = times(pair_of(a.re - b.re, -a.im - b.im), root(c, c->a.real_roots, i));
        return pair_of(a.re + b.re + odd.im, b.im - a.im - odd.re);
    }
    if (READS == READS_HERMITIAN) {
        bool is_mirrored = i > POINTS - i;
        pair v = bin(c, p, is_mirrored ? POINTS - i : i);
        return is_mirrored ? v : conjugate(v);
    }
    pair v = element(c, p, i);
    return pair_of(v.re, v.im * c->a.sign);
}

/* Element j of a line. */
INLINE pair load(const context *c, const place *p, int j)
{
    int i = p->column + j * COLUMNS;
    if (READS == READS_SCRATCH || READS == READS_FILTERED) {
        real2 kept = ((__global const real2 *)c->x)[p->x + i * c->a.interleaved];
        pair v = pair_of(kept.x, kept.y);
        return READS == READS_FILTERED ? conjugate(times(v, c->table[c->a.filter + i]))
                                       : times(v, root(c, c->a.pass_roots, j * p->turn));
    }
    if (!IS_CHIRPED)
        return signal(c, p, i);
    /* Padding fills the second half, which a compiler can see, and perhaps more. */
    if (j > LENGTH / 2)
        return pair_of(0, 0);
    bool is_padding = i >= POINTS;
    i = is_padding ? 0 : i;
    pair v = times(signal(c, p, i), c->table[c->a.chirp + i]);
    return pair_of(is_padding ? 0 : v.re, is_padding ? 0 : v.im);
}

/* ---- Stores ---- */

/* For a bank, a bin's power waits where its value was. A split gives one bin more than it took. */
INLINE int measure_slot(const context *c, int line, int i)
{
    return i < POINTS ? IN_TILE(LAST_LAYOUT, line, i) : IN_TILE(LAST_LAYOUT, line, 0) + IMAGINARY;
}

/* Element i of the step's result. */
INLINE void put(const context *c, const place *p, int i, pair v)
{
    int k = i - c->a.y_first;
    if (!HAS_BANK && (uint)k >= (uint)c->a.y_count)
        return;
    real gain = WINDOWS_Y ? c->scale * c->window[k] : c->scale;
    real re = v.re * gain, im = v.im * (gain * c->a.sign);
    if (HAS_REAL_ENDS && (i == 0 || i == c->a.signal_length - i))
        im = 0;
    if (RESULT != VALUES)
        re = re * re + im * im;
    if (RESULT == MAGNITUDE)
        re = sqrt(re);
    if (HAS_BANK) {
        c->tile[measure_slot(c, p->line, i)] = re;
        return;
    }
    store_y(c->y, p->y + k * Y_STEP, re);
    if (Y_IS_COMPLEX)
        store_y(c->y, p->y + k * Y_STEP + Y_PART, im);
}

INLINE void put_bin(const context *c, const place *p, int i, pair v)
{
    put(c, p, i, v);
    if (MIRRORS && !HAS_BANK && i > 0 && i < POINTS)
        put(c, p, c->a.signal_length - i, conjugate(v));
}

INLINE pair unchirp(const context *c, int i, pair v)
{
    return IS_CHIRPED ? times(conjugate(v), c->table[c->a.chirp + i]) : v;
}

/* Result k of a line. */
INLINE void store(const context *c, const place *p, int k, pair v)
{
    int i = IS_WHOLE ? k : p->first_result + k * c->a.span;
    if (WRITES == WRITES_SCRATCH) {
        ((__global real2 *)c->y)[p->y + i * c->a.interleaved] = (real2)(v.re, v.im);
        return;
    }
    if (IS_CHIRPED && i >= POINTS)
        return;
    v = unchirp(c, i, v);
    if (WRITES == WRITES_PAIRS) {
        put(c, p, 2 * i, pair_of(v.re, 0));
        put(c, p, 2 * i + 1, pair_of(-v.im, 0));
    } else {
        put(c, p, i, v);
    }
}

INLINE pair result_in_tile(const context *c, int line, int k)
{
    int at = IN_TILE(LAST_LAYOUT, line, k);
    return pair_of(c->tile[at], c->tile[at + IMAGINARY]);
}

/* Two bins of a real signal, from result k of a line and its opposite. They come out doubled. */
INLINE void split(const context *c, const place *p, int k)
{
    int i = p->column + k * COLUMNS, opposite = POINTS - i;
    if (i > opposite)
        return;
    pair a = unchirp(c, i, result_in_tile(c, p->line, k)), b = a;
    if (i > 0)
        b = unchirp(c, opposite, result_in_tile(c, p->line ^ !IS_WHOLE, (uint)opposite / COLUMNS));
    pair even = pair_of(a.re + b.re, a.im - b.im);
    pair odd = times(pair_of(a.im + b.im, b.re - a.re), root(c, c->a.real_roots, i));
    put_bin(c, p, i, pair_of(even.re + odd.re, even.im + odd.im));
    if (i < opposite)
        put_bin(c, p, opposite, pair_of(even.re - odd.re, odd.im - even.im));
}

INLINE void store_band(const context *c, const place *p, int k)
{
    band b = c->bank[k];
    real sum = 0;
    for (int j = 0; j < b.count; j++) {
        int i = c->a.y_first + b.first + j;
        i = MIRRORS && i > POINTS ? c->a.signal_length - i : i;
        sum += c->tile[measure_slot(c, p->line, i)] * load_real(c->bank, b.weights + j);
    }
    store_y(c->y, p->y + k * Y_STEP, sum);
}
