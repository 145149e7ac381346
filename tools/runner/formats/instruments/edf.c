/* EDF and BDF, in which EEG and ECG are kept, through EDFlib. Values are in physical units. */
#include "config.h"

#include "formats/channels.h"

#ifdef HAVE_EDFLIB

#include <edflib.h>
#include <pthread.h>
#include <string.h>

#include "formats/instruments/edf_header.h"

enum { BLOCK_FRAMES = 4096 };

typedef struct edf_source {
    source base;
    struct edf_hdr_struct header;
    FILE *mended; /* or NULL */
    channel_list picked;
    double *gains, block[BLOCK_FRAMES];
} edf_source;

/* EDFlib keeps its open files in a global list. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool open_file(arena *memory, FILE *file, struct edf_hdr_struct *header, int annotations)
{
    const char *path = arena_format(memory, "/proc/self/fd/%d", fileno(file));
    pthread_mutex_lock(&lock);
    const bool is_open = !edfopen_file_readonly(path, header, annotations);
    pthread_mutex_unlock(&lock);
    if (is_open)
        return true;
    if (header->filetype == EDFLIB_FILE_CONTAINS_FORMAT_ERRORS)
        return fail("its header breaks the rules of EDF; EDFbrowser can show how, and repair it");
    return fail("EDFlib cannot open it (error %d)", header->filetype);
}

static void close_file(const struct edf_hdr_struct *header)
{
    pthread_mutex_lock(&lock);
    if (header->filetype >= 0)
        edfclose_file(header->handle);
    pthread_mutex_unlock(&lock);
}

static bool open_mended(arena *memory, const input_file *input, edf_source *from)
{
    bool may_have_gaps;
    TRY(mend_edf(memory, input, &from->mended, &may_have_gaps) &&
        open_file(memory, from->mended, &from->header, EDFLIB_DO_NOT_READ_ANNOTATIONS));
    if (!may_have_gaps)
        return true;
    /* The annotations give each record's time, and EDFlib checks that each follows the last. */
    close_file(&from->header);
    return open_file(memory, from->mended, &from->header, EDFLIB_READ_ALL_ANNOTATIONS) ||
           fail("it is discontinuous (EDF+D), so its samples are not evenly spaced");
}

static void close_source(source *self)
{
    edf_source *from = (edf_source *)self;
    close_file(&from->header);
    if (from->mended)
        (void)fclose(from->mended);
}

static bool read_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    edf_source *from = (edf_source *)self;
    const int wanted = capacity < BLOCK_FRAMES ? (int)capacity : BLOCK_FRAMES;
    for (size_t c = 0; c < self->channels; c++) {
        const int got = edfread_physical_samples(from->header.handle, (int)from->picked.numbers[c],
                                                 wanted, from->block);
        *count = got < 0 ? 0 : (size_t)got;
        if (got < 0)
            return fail("its samples cannot be read");
        for (size_t i = 0; i < *count; i++)
            frames[i * self->channels + c] = from->block[i] * from->gains[c];
    }
    return true;
}

static bool seek_frame(source *self, int64_t frame)
{
    const edf_source *from = (edf_source *)self;
    for (size_t c = 0; c < self->channels; c++)
        if (edfseek(from->header.handle, (int)from->picked.numbers[c], frame, EDFSEEK_SET) < 0)
            return fail("its samples cannot be read");
    return true;
}

static const char *trimmed(arena *memory, const char *field)
{
    field += strspn(field, " ");
    size_t length = strlen(field);
    while (length && strchr(" .", field[length - 1]))
        length--;
    return arena_format(memory, "%.*s", (int)length, field);
}

static double rate_of(const edf_source *from, size_t signal)
{
    return from->header.signalparam[signal].smp_in_datarecord * (double)EDFLIB_TIME_DIMENSION /
           (double)from->header.datarecord_duration;
}

static bool pick_signals(arena *memory, const input_file *input, edf_source *from,
                         const word_list *names)
{
    channel_list *picked = &from->picked;
    if (input->columns.count)
        return find_channels(memory, input, names, names->count, picked);
    picked->numbers = ARENA_NEW(memory, size_t, names->count);
    for (size_t i = 0; i < names->count; i++) {
        if (is_listed("status", names->words[i]))
            note("%s: left out '%s', which holds triggers", input->label, names->words[i]);
        else
            picked->numbers[picked->count++] = i;
    }
    return picked->count || fail("it holds only triggers");
}

static bool check_rates(arena *memory, const edf_source *from, const word_list *names)
{
    const char *list = "";
    bool differ = false;
    for (size_t c = 0; c < from->picked.count; c++) {
        const size_t signal = from->picked.numbers[c];
        differ |= rate_of(from, signal) != from->base.rate;
        list = arena_format(memory, "%s%s'%s' %g Hz", list, c ? ", " : "", names->words[signal],
                            rate_of(from, signal));
    }
    return !differ ||
           fail("its channels differ in rate, so pick some of one rate with --column: %s", list);
}

/* 0 for any other unit. */
static double volts_in(const char *unit)
{
    static const struct {
        const char *names;
        double volts;
    } units[] = {{"V volt volts", 1}, {"mV milliV", 1e-3}, {"uV µV μV microV", 1e-6}, {"nV", 1e-9}};
    for (size_t i = 0; i < COUNT(units); i++)
        if (is_listed(units[i].names, unit))
            return units[i].volts;
    return 0;
}

/* Channels are brought to the model's unit, or else to the first one's. */
static bool settle_units(arena *memory, const input_file *input, edf_source *from)
{
    origin *known = from->base.origin;
    const char *wanted = input->unit;
    bool are_alike = true;
    from->gains = ARENA_NEW(memory, double, from->picked.count);
    for (size_t c = 0; c < from->picked.count; c++) {
        const char *unit =
            trimmed(memory, from->header.signalparam[from->picked.numbers[c]].physdimension);
        wanted = wanted ? wanted : unit;
        const bool are_volts = volts_in(unit) > 0 && volts_in(wanted) > 0;
        from->gains[c] = are_volts ? volts_in(unit) / volts_in(wanted) : 1;
        are_alike &= are_volts || !strcmp(unit, wanted);
        if (from->gains[c] != 1)
            note("%s: '%s' is converted from %s to %s", input->label, known->names.words[c], unit,
                 wanted);
        if (input->unit && *unit && !are_volts && strcmp(unit, wanted) != 0)
            return fail("'%s' is in %s, and the model takes %s", known->names.words[c], unit,
                        wanted);
    }
    known->unit = are_alike && wanted && *wanted ? wanted : NULL;
    return true;
}

static bool describe(arena *memory, const input_file *input, edf_source *from)
{
    word_list names = {0};
    if (from->header.edfsignals < 1)
        return fail("it holds no signals");
    for (int i = 0; i < from->header.edfsignals; i++)
        add_word(memory, &names, trimmed(memory, from->header.signalparam[i].label));
    TRY(pick_signals(memory, input, from, &names));
    source *base = &from->base;
    base->channels = from->picked.count;
    base->rate = rate_of(from, *from->picked.numbers);
    base->length = from->header.signalparam[*from->picked.numbers].smp_in_file;
    base->origin = ARENA_NEW(memory, origin, 1);
    for (size_t c = 0; c < base->channels; c++)
        add_word(memory, &base->origin->names, names.words[from->picked.numbers[c]]);
    return check_rates(memory, from, &names) && settle_units(memory, input, from);
}

static bool open_source(arena *memory, const input_file *input, source **opened)
{
    edf_source *from = ARENA_NEW(memory, edf_source, 1);
    from->base = (source){read_frames, close_source, .seek = seek_frame, .has_picked = true};
    *opened = &from->base;
    TRY(open_file(memory, input->file, &from->header, EDFLIB_DO_NOT_READ_ANNOTATIONS) ||
        open_mended(memory, input, from));
    return describe(memory, input, from);
}

const format edf_format = {"edf bdf", .open_source = open_source, .is_only_read = true};

#else

const format edf_format = {"edf bdf", .is_only_read = true, .missing = "EDFlib"};

#endif
