/* A table's rate, from its times. They may be rounded, even so far that rows share one. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/table/table.h"

#define REMEDY "give the rate, as in --input-format csv:250"

/* The seconds in 10:00:05 or 00:05.5, which may follow a date. */
static bool parse_clock(const char *cell, double *seconds)
{
    char *at = strchr(cell, ':');
    TRY(at && at > cell);
    int fields = 1;
    at -= at - cell > 1 && at[-2] != '-' && at[-2] <= '9' ? 2 : 1;
    for (*seconds = (double)strtol(at, &at, 10); fields < 3 && *at == ':'; fields++)
        *seconds = 60 * *seconds + (double)strtol(at + 1, &at, 10);
    size_t places = *at && strchr(".,:", *at) ? strspn(at + 1, "0123456789") : 0;
    *seconds += places ? strtod(at + 1, NULL) / pow(10, (double)places) : 0;
    return fields == 3 || places;
}

static bool refuse_step(const timeline *time, size_t line)
{
    return fail("line %zu: the time in column %zu is out of step, so rows are missing or unevenly "
                "spaced; to take them as they are, " REMEDY,
                line, time->column + 1);
}

bool add_time(const table *from, timeline *time, const row *next)
{
    const double day = 86400;
    size_t index = time->rows++;
    double now;
    if (parse_clock(cell_at(next, time->column), &now))
        now += time->stamps ? day * rint((time->last - now) / day) : 0;
    else if (!parse_cell(cell_at(next, time->column), from->decimal_mark, &now))
        return true; /* some loggers stamp only some rows */
    time->first = time->stamps++ ? time->first : (time->last = now);
    double step = now - time->last, due = (double)index * time->period, most = time->longest_step;
    time->last = now;
    time->falls += step < 0;
    time->jump_line = fabs(step) > time->highest_step ? next->line : time->jump_line;
    time->highest_step = fmax(time->highest_step, fabs(step));
    if (step > 0) {
        time->least_rise = time->ticks ? fmin(time->least_rise, step) : step;
        time->first_tick = time->ticks ? time->first_tick : now;
        time->first_tick_row = time->ticks++ ? time->first_tick_row : index;
        time->last_tick_row = index;
    }
    bool is_in_step = fabs(step) <= most && fabs(now - time->first - due) <= 3 * most + due / 100;
    return !time->period || is_in_step || refuse_step(time, next->line);
}

/* The first time may be late in its tick, so where rows share times only the ticks count. */
static double mean_step(const timeline *time)
{
    if (time->ticks > 1 && time->ticks + 1 < time->rows)
        return (time->last - time->first_tick) /
               (double)(time->last_tick_row - time->first_tick_row);
    return time->ticks ? (time->last - time->first) / (double)(time->rows - 1) : 0;
}

static double longest_step(const timeline *time)
{
    return mean_step(time) > 0 ? 1.75 * fmax(mean_step(time), time->least_rise) : 0;
}

bool rises_evenly(const timeline *time)
{
    return time->ticks && time->ticks + 1 == time->rows && time->highest_step <= longest_step(time);
}

/* In seconds; 0 if nothing tells. */
static double find_unit(const table *from)
{
    static const char *const names[] = {"ms|msec|millis(econds?)?",
                                        "(u|\xb5|\xbc)s|usec|micros(econds?)?",
                                        "ns|nsec|nanos(econds?)?",
                                        "s|secs?|seconds?",
                                        "min|minutes?",
                                        "h|hours?"};
    static const double units[] = {1e-3, 1e-6, 1e-9, 1, 60, 3600};
    const timeline *time = &from->time;
    if (strchr(cell_at(from->data, time->column), ':'))
        return 1;
    for (size_t i = 0; i < COUNT(units); i++)
        if (is_headed(from, time->column, names[i]))
            return units[i];
    for (size_t i = 0; i < COUNT(units); i++)
        if (units[i] <= 1 && time->first * units[i] > 1e9 && time->first * units[i] < 4e9)
            return units[i]; /* Unix time */
    return mean_step(time) < 0.099 ? 1 : 0;
}

bool settle_rate(table *from)
{
    const timeline *time = &from->time;
    const double step = mean_step(time), unit = find_unit(from), wanted = from->input->model_rate;
    const short_text column = column_text(from, time->column);
    bool is_clock = time->highest_step > 0 &&
                    4 * fmin((double)time->falls, (double)time->ticks) <= (double)time->rows;
    bool is_even = is_clock && time->highest_step <= longest_step(time);
    if (wanted && !time->stamps && !is_headed(from, time->column, "date"))
        return fail("the times in %s, such as '%.40s', cannot be read; " REMEDY, column.chars,
                    cell_at(from->data, time->column));
    if (wanted && is_clock && !is_even)
        return refuse_step(time, time->jump_line);
    if (wanted && is_clock && !unit)
        return fail("the times in %s rise by %g, and have no unit such as (ms); " REMEDY,
                    column.chars, step);
    double rate = 1 / (step * unit),
           doubt =
               fmin(step,
                    time->ticks + 1 < time->rows ? step : time->highest_step - time->least_rise) /
               (time->last - time->first);
    /* A model that takes features states the rate of the sound that they stand for. */
    if (!is_even || !isnormal(rate) || (rate < 1000 && wanted >= 8000 && from->base.channels > 8))
        return true;
    /* A whole number of hertz, if the rounding of the times allows it. */
    from->base.rate = rate > 1 && fabs(rint(rate) / rate - 1) <= doubt + 1e-6 ? rint(rate) : rate;
    note("%s: the times in %s give a rate of %.9g Hz", from->input->label, column.chars,
         from->base.rate);
    from->time = (timeline){time->column, .period = step, .longest_step = longest_step(time)};
    return true;
}
