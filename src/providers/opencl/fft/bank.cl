/* The bank after a transform of several passes, from dense measures of a.x_count bins each. */
__kernel void fft_bank(BUFFER(x), BUFFER(y), BUFFER(bank), const arguments a)
{
    OPEN(const real, x);
    OPEN(uchar, y);
    OPEN(const band, bank);
    const uint item = get_global_id(0), transform = item / a.y_count, k = item % a.y_count;
    if (transform >= (uint)a.lines)
        return;
    const band b = bank[k];
    real sum = 0;
    for (int j = 0; j < b.count; j++)
        sum += x[transform * a.x_count + b.first + j] * load_real(bank, b.weights + j);
    store_y(y, starts_of(&a, transform).y + (int)k * a.y_step, sum);
}
