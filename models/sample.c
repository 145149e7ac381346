/* The sample sound: a sentence from a formant synthesiser. Pulses and breath pass through the
 * resonances of a vocal tract, and hiss through one of its own. */
#include <math.h>
#include <stdio.h>

#include "recipes.h"

enum { FORMANTS = 5 };

typedef struct phone {
    int milliseconds;
    double pitch, voice, breath; /* hertz, and two amplitudes */
    double formants[3];
    double hiss, hiss_hertz;
} phone;

/* clang-format off */
static const phone sentence[] = {
    /*  ms  pitch voice breath formants          hiss */
    {140, 170, 0,    0,    {550, 1750, 2550}, 0,    4000},
    { 80, 170, 0,    0.5,  {550, 1750, 2550}, 0,    4000}, /* hello */
    { 90, 185, 1,    0.02, {560, 1700, 2550}, 0,    4000},
    { 80, 205, 0.5,  0.01, {360, 1050, 2850}, 0,    4000},
    {150, 245, 1,    0.02, {580, 1050, 2550}, 0,    4000},
    {170, 165, 0.7,  0.02, {400,  820, 2400}, 0,    4000},
    {220, 150, 0,    0,    {350, 1500, 2600}, 0,    4000},
    { 50, 175, 0.2,  0,    {280, 1500, 2650}, 0.1,  5200}, /* this */
    { 90, 205, 1,    0.02, {420, 2000, 2650}, 0,    5800},
    {110, 195, 0,    0,    {350, 1700, 2650}, 1,    6000},
    { 80, 185, 0.8,  0.02, {420, 1950, 2600}, 0,    5800}, /* is */
    { 70, 170, 0.2,  0,    {280, 1600, 2600}, 0.6,  5600},
    {110, 190, 0,    0,    {380, 1300, 2300}, 0.15, 3500}, /* Phasor */
    {120, 235, 1,    0.02, {540, 1900, 2600}, 0,    4000},
    {110, 220, 0.9,  0.02, {360, 2300, 2900}, 0,    5600},
    { 80, 185, 0.2,  0,    {280, 1700, 2650}, 0.6,  5600},
    {240, 140, 0.8,  0.02, {480, 1350, 1700}, 0,    5600},
    {260, 150, 0,    0,    {330, 1800, 2600}, 0,    3200},
    {130, 180, 0,    0,    {320, 1900, 2700}, 1,    3200}, /* shall */
    {100, 195, 1,    0.02, {700, 1650, 2500}, 0,    3200},
    { 70, 185, 0.5,  0.01, {380, 1000, 2800}, 0,    3200},
    { 70, 175, 0.5,  0.01, {300,  680, 2250}, 0,    3200}, /* we */
    {130, 190, 0.9,  0.02, {300, 2350, 3050}, 0,    5000},
    { 70, 175, 0,    0,    {320, 1900, 2700}, 0,    4000}, /* try */
    { 70, 165, 0,    0.3,  {350, 1400, 1900}, 0.8,  3600},
    { 60, 160, 0.6,  0.02, {380, 1150, 1600}, 0,    3600},
    {220, 175, 1,    0.02, {780, 1250, 2550}, 0,    3600},
    {220, 290, 0.7,  0.03, {400, 2200, 2850}, 0,    3600},
    {220, 300, 0,    0,    {350, 2300, 2900}, 0,    3600},
};
/* clang-format on */

typedef struct resonator {
    double last, before_last;
} resonator;

typedef struct speaker {
    phone now;
    double phase; /* of the vocal folds, in turns */
    resonator tract[FORMANTS], teeth;
    uint32_t noise;
} speaker;

/* With a gain of 1 at 0 Hz. */
static double resonate(resonator *r, double x, double hertz, double bandwidth)
{
    double radius = exp(-M_PI * bandwidth / SPEECH_RATE);
    double a1 = 2 * radius * cos(2 * M_PI * hertz / SPEECH_RATE), a2 = -radius * radius;
    double y = (1 - a1 - a2) * x + a1 * r->last + a2 * r->before_last;
    *r = (resonator){y, r->last};
    return y;
}

static double white_noise(speaker *s)
{
    s->noise = s->noise * 1664525 + 1013904223;
    return s->noise / 2147483648.0 - 1;
}

static void glide(double *value, double target, double milliseconds)
{
    *value += (target - *value) * 1000 / (milliseconds * SPEECH_RATE);
}

/* A sum of harmonics, since a sampled pulse would alias. */
static double pulses(speaker *s)
{
    const double highest = 0.48 * SPEECH_RATE;
    s->phase = fmod(s->phase + s->now.pitch / SPEECH_RATE, 1);
    double sum = 0;
    for (int k = 1; k * s->now.pitch < highest; k++)
        sum += sin(2 * M_PI * k * s->phase) / k * (1 - k * s->now.pitch / highest);
    return sum;
}

static double speak(speaker *s, const phone *target)
{
    phone *now = &s->now;
    glide(&now->pitch, target->pitch, 70);
    glide(&now->voice, target->voice, 14);
    glide(&now->breath, target->breath, 14);
    glide(&now->hiss, target->hiss, 12);
    glide(&now->hiss_hertz, target->hiss_hertz, 12);
    double sound = now->voice * pulses(s) + 0.4 * now->breath * white_noise(s);
    for (int i = 0; i < FORMANTS; i++) {
        if (i < 3)
            glide(&now->formants[i], target->formants[i], 30);
        double hertz = i < 3 ? now->formants[i] : 1100 * i + 500;
        sound = resonate(&s->tract[i], sound, hertz, 90 + 25 * i * i);
    }
    double hiss = resonate(&s->teeth, now->hiss * white_noise(s), now->hiss_hertz, 1200);
    double room = white_noise(s);
    return 0.09 * sound + 0.012 * hiss + 0.0004 * room;
}

static void put_little_endian(FILE *file, uint32_t value, int bytes)
{
    for (int i = 0; i < bytes; i++)
        fputc((int)(value >> 8 * i & 0xff), file);
}

/* Of one channel of 16 bits. */
static void put_wav_header(FILE *file, uint32_t samples)
{
    fputs("RIFF", file);
    put_little_endian(file, 36 + 2 * samples, 4);
    fputs("WAVEfmt ", file);
    put_little_endian(file, 16, 4);
    put_little_endian(file, 1, 2); /* PCM */
    put_little_endian(file, 1, 2);
    put_little_endian(file, SPEECH_RATE, 4);
    put_little_endian(file, 2 * SPEECH_RATE, 4);
    put_little_endian(file, 2, 2);
    put_little_endian(file, 16, 2);
    fputs("data", file);
    put_little_endian(file, 2 * samples, 4);
}

bool write_sample(const char *path)
{
    enum { PHONES = sizeof sentence / sizeof *sentence, PER_MILLISECOND = SPEECH_RATE / 1000 };
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    uint32_t samples = 0;
    for (int i = 0; i < PHONES; i++)
        samples += sentence[i].milliseconds * PER_MILLISECOND;
    put_wav_header(file, samples);
    speaker voice = {.now = sentence[0]};
    for (int i = 0; i < PHONES; i++)
        for (int t = 0; t < sentence[i].milliseconds * PER_MILLISECOND; t++)
            put_little_endian(file, (uint32_t)lrint(INT16_MAX * speak(&voice, &sentence[i])), 2);
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}
