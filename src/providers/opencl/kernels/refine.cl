/* A work-group takes one block of one map. cpu/conv/refine_blocks.c explains the limits. */
enum { X, FILTERS, TRAITS, ESTIMATE, Y, ORIGIN, OPERANDS };
enum { GAIN, MARGIN, QUANTUM };
typedef NEST_OF(OPERANDS) nest;
typedef VECTOR(T, 2) two;

typedef struct {
    int before, stride, keeps_integers;
    int channels, samples, taps, hop, outputs;
    int x_channel, x_sample, w_channel, w_tap, trait, estimate_sample, y_sample;
} refinement;

#define SUM_AND_PEAK(a, b) ((two)((a).x + (b).x, fmax((a).y, (b).y)))

KERNEL refine(BUFFER(x), BUFFER(w), BUFFER(traits), BUFFER(estimate), BUFFER(y), nest blocks,
              refinement r)
{
    OPEN(const T, x);
    OPEN(const T, w);
    OPEN(const T, traits);
    OPEN(const T, estimate);
    OPEN(T, y);
    __local two shared_sizes[GROUP_SIZE];
    __local int4 shared_findings[GROUP_SIZE];
    const member me = {GROUP_ID, get_local_id(0), GROUP_SIZE, 1};
    WALK(at, blocks, OPERANDS, GROUP_ID)
    x += at[X];
    int start = at[ORIGIN] - r.before, length = r.hop + r.taps - 1;

    /* Maxima of: minus the first sample that is not zero, the last, and whether any is a fraction.
     */
    int4 findings = (int4)(-r.samples, -1, 0, 0);
    two sizes = 0;
    for (int c = 0; c < r.channels; c++)
        for (int i = max(start, 0) + me.lane; i < min(start + length, r.samples); i += GROUP_SIZE) {
            T sample = x[c * r.x_channel + i * r.x_sample];
            sizes = SUM_AND_PEAK(sizes, (two)(fabs(sample)));
            if (sample != 0)
                findings = max(findings, (int4)(-i, i, sample != rint(sample), 0));
        }
    FOLD(sizes, SUM_AND_PEAK, shared_sizes, me);
    FOLD(findings, max, shared_findings, me);

    traits += at[TRAITS];
    T error = traits[GAIN * r.trait] * sqrt(sizes.x / length) * sqrt(sizes.y) * EPSILON;
    T limit = error * traits[MARGIN * r.trait];
    T quantum = findings.z ? 0 : traits[QUANTUM * r.trait];
    bool rounds = 16 * error < quantum / 2;
    if (r.keeps_integers && limit < 2 * quantum / EPSILON)
        limit = 2 * quantum / EPSILON;
    int end = min((at[ORIGIN] + r.hop + r.stride - 1) / r.stride, r.outputs);
    for (int t = (at[ORIGIN] + r.stride - 1) / r.stride + me.lane; t < end; t += GROUP_SIZE) {
        T sum = estimate[at[ESTIMATE] + (t * r.stride - at[ORIGIN]) * r.estimate_sample];
        if (rounds) {
            sum = rint(sum / quantum) * quantum + 0;
        } else if (!(fabs(sum) >= limit) || isinf(sum)) {
            int first = t * r.stride - r.before, last = min(first + r.taps - 1, findings.y);
            sum = 0;
            for (int c = 0; c < r.channels; c++)
                for (int i = max(first, -findings.x); i <= last; i++)
                    sum += x[c * r.x_channel + i * r.x_sample] *
                           w[at[FILTERS] + c * r.w_channel + (i - first) * r.w_tap];
        }
        y[at[Y] + t * r.y_sample] = sum;
    }
}
