/* Convolutions. The host chooses one kernel, by the weights' shape alone. */

/* A group's weights are a matrix, of a row for each output channel. */
typedef struct {
    divisor rows;
    int channels; /* that a group reads */
    int depth;    /* channels times taps */
    int group_step, row_step, depth_step;
    int has_bias, bias_step, has_addend;
    steps addend;
} filters;

#define PARAMETERS                                                                                 \
    BUFFER(y), BUFFER(x), BUFFER(weights), BUFFER(bias), BUFFER(addend), window w, filters f,      \
        number4 before, number4 activation
#define OPEN_ALL                                                                                   \
    OPEN(NUMBER, y);                                                                               \
    OPEN(const NUMBER, x);                                                                         \
    OPEN(const NUMBER, weights);                                                                   \
    OPEN(const NUMBER, bias);                                                                      \
    OPEN(const NUMBER, addend)

/* The offsets are those of channel 0. */
#define STORE(sum, channel_, y_offset_, addend_offset_)                                            \
    do {                                                                                           \
        if (f.has_bias)                                                                            \
            sum += bias[(channel_)*f.bias_step];                                                   \
        if (f.has_addend)                                                                          \
            sum += addend[(addend_offset_) + (channel_)*f.addend.channel];                         \
        ACTIVATE(sum, activation);                                                                 \
        y[(y_offset_) + (channel_)*w.y.channel] = sum;                                             \
    } while (0)

#ifdef TILED
/* A product whose right matrix, of a column for each output position, is never made. An element of
 * it lies at the sum of two int4, a column's and a term's: {position in x, offset}. */

/* `tiles` counts those of a group's rows, and then those of all images' positions. */
KERNEL convolve(tile_shape tile, __local number4 *room, divisor row_tiles, divisor column_tiles,
                int positions, PARAMETERS)
{
    OPEN_ALL;
    __local NUMBER *stage = (__local NUMBER *)room;
    __local int4 columns[MOST_COLUMNS], terms[DEPTH];
    int item = get_local_id(0), group = GROUP_ID;
    int first_row = split(&group, row_tiles) << tile.row_bits;
    int first_column = split(&group, column_tiles) << tile.column_bits;
    int rows = f.rows.value - first_row, first_channel = group * f.rows.value + first_row;
    weights += group * f.group_step + first_row * f.row_step;
    bool is_deep = f.depth_step < f.row_step;

    for (int i = item; i < COLUMNS; i += GROUP_SIZE) {
        int image = min(first_column + i, positions - 1);
        SPLIT3(position, &image, w.outputs);
        int3 start = position * TRIPLE(w.strides) - TRIPLE(w.pads);
        columns[i] = (int4)(start, OFFSET(w.x, image, group * f.channels, start));
    }
    DECLARE_SUMS;
    for (int first = 0; first < f.depth; first += DEPTH) {
        int depth = f.depth - first;
        for (int k = item; k < DEPTH; k += GROUP_SIZE) {
            int channel = first + k;
            SPLIT3(tap, &channel, w.taps);
            int3 reach = tap * TRIPLE(w.dilations);
            terms[k] = (int4)(reach, OFFSET(w.x, 0, channel, reach));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        STAGE(k, i, tile.row_bits, is_deep,
              LEFT(k, i) =
                  i < rows && k < depth ? weights[i * f.row_step + (first + k) * f.depth_step] : 0)
        STAGE(k, i, tile.column_bits, false, {
            int4 at = as_int4(as_uint4(columns[i]) + as_uint4(terms[k]));
            bool is_inside = (k < depth) & is_within(at.x, w.inputs[0]) &
                             is_within(at.y, w.inputs[1]) & is_within(at.z, w.inputs[2]);
            NUMBER element = is_inside ? x[at.w] : 0;
            ACTIVATE(element, before);
            RIGHT(k, i) = element;
        })
        barrier(CLK_LOCAL_MEM_FENCE);
        MULTIPLY_STAGED
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < COLUMNS; i += GROUP_SIZE) {
        int image = min(first_column + i, positions - 1);
        SPLIT3(position, &image, w.outputs);
        columns[i].xy =
            (int2)(OFFSET(w.y, image, 0, position), OFFSET(f.addend, image, 0, position));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_SUM(sum, row, column,
             if (row < rows && first_column + column < positions)
                 STORE(sum, first_channel + row, columns[column].x, columns[column].y))
}

#elif defined(DIRECT)
/* With so few output channels in a group that tiles would have nothing to share. */
KERNEL convolve(PARAMETERS)
{
    OPEN_ALL;
    FIND_OUTPUT(w);
    FIND_TAPS(w);
    int group = channel, row = split(&group, f.rows), area = taps.x * taps.y * taps.z;
    int3 tap_step = (int3)(taps.y * taps.z, taps.z, 1);
    weights += group * f.group_step + row * f.row_step;
    NUMBER sum = 0;
    for (int c = 0; c < f.channels; c++)
        EACH_TAP(tap)
        {
            NUMBER element = x[OFFSET(w.x, image, group * f.channels + c, start + tap * dilation)];
            ACTIVATE(element, before);
            sum += weights[(c * area + offset_of(tap, tap_step)) * f.depth_step] * element;
        }
    STORE(sum, channel, OFFSET(w.y, image, 0, position), OFFSET(f.addend, image, 0, position));
}

#else
/* The second half of a transposed convolution. x has a channel for each of y's channels and each
 * tap, with that tap's share of the output. */
KERNEL convolve(PARAMETERS)
{
    OPEN_ALL;
    FIND_OUTPUT(w);
    int3 dilation = TRIPLE(w.dilations), stride = TRIPLE(w.strides), taps = EXTENTS(w.taps);
    int3 target = position + TRIPLE(w.pads), tap_step = (int3)(taps.y * taps.z, taps.z, 1);
    /* The inputs whose windows span the target. */
    int3 low = (max(target - (taps - 1) * dilation, (int3)0) + stride - 1) / stride;
    int3 high = min(max(target + stride, (int3)0) / stride, TRIPLE(w.inputs));
    NUMBER sum = 0;
    EACH_TAP(input)
    {
        int3 reach = target - input * stride, tap = reach / dilation;
        if (all(tap * dilation == reach))
            sum += x[OFFSET(w.x, image, channel * tap_step.x * taps.x + offset_of(tap, tap_step),
                            input)];
    }
    STORE(sum, channel, OFFSET(w.y, image, 0, position), 0);
}
#endif
