#include "support/progress.h"

#include <math.h>
#include <time.h>
#include <unistd.h>

#include "support/report.h"

enum { BAR_WIDTH = 24 };
static const double first_draw_seconds = 0.5, redraw_seconds = 0.1;

double now(void)
{
    struct timespec moment;
    (void)clock_gettime(CLOCK_MONOTONIC, &moment);
    return (double)moment.tv_sec + 1e-9 * (double)moment.tv_nsec;
}

progress progress_start(void)
{
    double start = now();
    return (progress){isatty(STDERR_FILENO), start, start + first_draw_seconds};
}

void progress_update(progress *bar, double fraction, double signal_seconds)
{
    if (!bar->is_shown || now() < bar->next_draw)
        return;
    bar->next_draw = now() + redraw_seconds;
    char done[48] = "working", speed[96] = "", text[160];
    if (fraction >= 0) {
        int filled = (int)(fmin(fraction, 1) * BAR_WIDTH);
        (void)snprintf(done, sizeof done, "[%.*s%*s] %3.0f%%", filled, "########################",
                       BAR_WIDTH - filled, "", 100 * fmin(fraction, 1));
    }
    if (signal_seconds > 0)
        (void)snprintf(speed, sizeof speed, ", %.0f s done, %.1fx real time", signal_seconds,
                       signal_seconds / (now() - bar->start));
    (void)snprintf(text, sizeof text, "%s%s", done, speed);
    show_status_line(text);
}

void progress_end(void)
{
    show_status_line("");
}
