/* y = x, with neighbouring items at neighbouring places of y. */
typedef NEST_OF(2) nest;

KERNEL copy(BUFFER(y), BUFFER(x), int first, nest loops)
{
    OPEN(T, y);
    OPEN(const T, x);
    int index = get_global_id(0);
    if (index >= loops.count)
        return;
    WALK(at, loops, 2, index)
    y[first + at[0]] = x[at[1]];
}

/* y = x, where y runs through memory along its columns and x along its rows. A tile passes through
 * local memory, so that both sides are coalesced. The two inner loops count tiles. */
typedef NEST_OF(4) tile_nest;
enum { Y, X, ROW, COLUMN };

/* The vectors are {rows, columns}. */
KERNEL transpose(BUFFER(y), BUFFER(x), int first, tile_nest tiles, int2 extent, int2 y_step,
                 int2 x_step)
{
    OPEN(T, y);
    OPEN(const T, x);
    __local T tile[SIDE][SIDE + 1]; /* padded, against bank conflicts */
    WALK(at, tiles, 4, GROUP_ID)
    for (int i = get_local_id(0); i < SIDE * SIDE; i += GROUP_SIZE) {
        int row = i % SIDE, column = i / SIDE;
        if (at[ROW] + row < extent.x && at[COLUMN] + column < extent.y)
            tile[row][column] = x[at[X] + row * x_step.x + column * x_step.y];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < SIDE * SIDE; i += GROUP_SIZE) {
        int row = i / SIDE, column = i % SIDE;
        if (at[ROW] + row < extent.x && at[COLUMN] + column < extent.y)
            y[first + at[Y] + row * y_step.x + column * y_step.y] = tile[row][column];
    }
}
