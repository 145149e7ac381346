enum { MAX, SUM, MEAN, PADDED_MEAN };

KERNEL pool(BUFFER(y), BUFFER(x), window w, int4 end_pads, int op)
{
    OPEN(T, y);
    OPEN(const T, x);
    FIND_OUTPUT(w);
    FIND_TAPS(w);
    T result = op == MAX ? -INFINITY : 0;
    EACH_TAP(tap)
    {
        T element = x[OFFSET(w.x, image, channel, start + tap * dilation)];
        result = op == MAX ? GREATEST(result, element) : result + element;
    }
    int3 counted = op == MEAN
                       ? high - low
                       : taps_before(TRIPLE(w.inputs) + end_pads.xyz - start, dilation, taps);
    y[OFFSET(w.y, image, channel, position)] =
        op >= MEAN ? result / ((T)counted.x * counted.y * counted.z) : result;
}
