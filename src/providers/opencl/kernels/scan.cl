/* A team scans one line, a lane's width at a time. The host defines T, WIDE and OPERATOR. */
typedef NEST_OF(2) nest;
enum { X, Y };

KERNEL scan(BUFFER(x), BUFFER(y), nest lines, int2 step, int length, teams crew, int identity,
            int is_exclusive)
{
    OPEN(const T, x);
    OPEN(T, y);
    __local WIDE shared[GROUP_SIZE];
    member me = member_of(crew);
    int item = get_local_id(0), last = item + (me.lanes - 1 - me.lane) * me.spacing;
    WALK(at, lines, 2, me.team)
    WIDE carried = identity;
    for (int first = 0; first < length; first += me.lanes) {
        int i = first + me.lane, is_inside = me.team < lines.count && i < length;
        int from = i - is_exclusive;
        WIDE value = is_inside && from >= 0 ? (WIDE)x[at[X] + from * step.x] : (WIDE)identity;
        for (int reach = 1; reach < me.lanes; reach *= 2) {
            shared[item] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me.lane >= reach)
                value = shared[item - reach * me.spacing] OPERATOR value;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        shared[item] = value = carried OPERATOR value;
        if (is_inside)
            y[at[Y] + i * step.y] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        carried = shared[last];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
