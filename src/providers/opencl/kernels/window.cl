/* A window that slides over three spatial axes, the outermost first. window.h fills it. */
typedef struct {
    int image, channel, axes[3];
} steps;

typedef struct {
    divisor taps[3], outputs[3], channels; /* of y */
    int inputs[3], strides[3], dilations[3], pads[3];
    int count; /* of y's elements */
    steps x, y;
} window;

#define TRIPLE(array) (int3)(array[0], array[1], array[2])
#define EXTENTS(divisors) (int3)(divisors[0].value, divisors[1].value, divisors[2].value)

/* Takes a position off *index. */
#define SPLIT3(position, index, divisors)                                                          \
    int3 position;                                                                                 \
    position.z = split(index, divisors[2]);                                                        \
    position.y = split(index, divisors[1]);                                                        \
    position.x = split(index, divisors[0])

/* Unsigned, since the offset of a place in the padding may overflow. */
INLINE int offset_of(int3 position, int3 step)
{
    uint3 parts = as_uint3(position) * as_uint3(step);
    return (int)(parts.x + parts.y + parts.z);
}

INLINE bool is_within(int position, int extent)
{
    return (uint)position < (uint)extent;
}

/* Declares the image, channel and position of this item's element of y, or leaves. */
#define FIND_OUTPUT(w)                                                                             \
    int image = get_global_id(0);                                                                  \
    if (image >= w.count)                                                                          \
        return;                                                                                    \
    SPLIT3(position, &image, w.outputs);                                                           \
    int channel = split(&image, w.channels)

#define OFFSET(steps, image_, channel_, position)                                                  \
    ((image_)*steps.image + (channel_)*steps.channel + offset_of(position, TRIPLE(steps.axes)))

/* The number of taps, from 0, that lie less than `distance` from the first. */
INLINE int3 taps_before(int3 distance, int3 dilation, int3 taps)
{
    int3 reach = max(distance, (int3)0);
    if (dilation.x > 1 || dilation.y > 1 || dilation.z > 1)
        reach = (reach + dilation - 1) / dilation;
    return min(reach, taps);
}

/* Declares where the window starts, and the taps from `low` up to `high` that lie in x. */
#define FIND_TAPS(w)                                                                               \
    int3 dilation = TRIPLE(w.dilations), taps = EXTENTS(w.taps);                                   \
    int3 start = position * TRIPLE(w.strides) - TRIPLE(w.pads);                                    \
    int3 low = taps_before(-start, dilation, taps);                                                \
    int3 high = max(taps_before(TRIPLE(w.inputs) - start, dilation, taps), low)

#define EACH_TAP(tap)                                                                              \
    for (int3 tap = low; tap.x < high.x; tap.x++)                                                  \
        for (tap.y = low.y; tap.y < high.y; tap.y++)                                               \
            for (tap.z = low.z; tap.z < high.z; tap.z++)
