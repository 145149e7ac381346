/* Each sample gathers from the frames that cover it, so no two items write one place. */
typedef NEST_OF(3) nest;
enum { Y, X, TIME };

/* The vectors are {frames, samples of a frame}. */
KERNEL overlap_add(BUFFER(y), BUFFER(x), nest loops, int2 extent, int2 step, divisor hop, int first)
{
    OPEN(T, y);
    OPEN(const T, x);
    if (get_global_id(0) >= loops.count)
        return;
    WALK(at, loops, 3, get_global_id(0))
    int time = at[TIME] + first, earliest = time < extent.y ? 0 : divide(time - extent.y, hop) + 1;
    int latest = time < 0 ? -1 : min(divide(time, hop), extent.x - 1);
    T sum = 0;
    for (int frame = earliest; frame <= latest; frame++)
        sum += x[at[X] + frame * step.x + (time - frame * (int)hop.value) * step.y];
    y[at[Y]] = sum;
}
