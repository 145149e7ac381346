/* The last two "operands" of the nest hold each axis's padding in front, and x's extent. */
typedef NEST_OF(4) nest;
enum { Y, X, BEFORE, EXTENT };
enum { CONSTANT, REFLECT, EDGE, WRAP };

INLINE int modulo(int a, int b)
{
    int left = a % b;
    return left < 0 ? left + b : left;
}

static int folded(int position, int extent, int mode)
{
    if (mode == WRAP)
        return modulo(position, extent);
    if (mode == EDGE || extent == 1)
        return clamp(position, 0, extent - 1);
    uint period = 2 * (uint)(extent - 1), phase = abs(position) % period;
    return min(phase, period - phase);
}

KERNEL pad(BUFFER(y), BUFFER(x), BUFFER(fill), int has_fill, int mode, nest loops)
{
    OPEN(T, y);
    OPEN(const T, x);
    OPEN(const T, fill);
    int rest = get_global_id(0), to = 0, from = 0, is_filled = 0;
    if (rest >= loops.count)
        return;
    EACH_AXIS(axis, loops)
    {
        int digit = DIGIT(rest, axis, loops), extent = loops.strides[EXTENT][axis];
        int position = digit - loops.strides[BEFORE][axis];
        if ((uint)position >= (uint)extent) {
            is_filled = mode == CONSTANT;
            position = is_filled ? 0 : folded(position, extent, mode);
        }
        to += digit * loops.strides[Y][axis];
        from += position * loops.strides[X][axis];
    }
    y[to] = !is_filled ? x[from] : has_fill ? *fill : 0;
}
