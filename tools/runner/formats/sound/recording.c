/* A recording as one source, whatever its parts. It is read to its end, or reading fails. */
#include "config.h"

#include "formats/sound/readers.h"
#include "formats/sound/writer.h"

#define AUDIO_NAMES "wav flac ogg opus mp3 raw pcm"

#ifdef HAVE_SNDFILE

#include <errno.h>
#include <string.h>

typedef struct recording {
    source base;
    arena *memory;
    const input_file *input;
    damage damage;
    part bytes;
    wav_samples samples; /* its input is NULL until they are met; they then decide what follows */
    source *current;     /* NULL at the end */
} recording;

static bool open_wav(recording *from, const unsigned char riff[RIFF_SIZE])
{
    const input_file *input = from->input;
    bool is_first = !from->samples.input;
    wav_header header;
    TRY(read_wav_header(input->file, riff, &header) && read_wav_format(&header));
    if (header.samples) {
        from->samples = (wav_samples){input, &from->damage, header, .place = WITHIN_STATED_SIZE};
        return open_samples(from->memory, &from->samples, &from->current);
    }
    if (input->is_pipe || !is_first)
        return fail("compressed or damaged WAV is read only from a file of its own");
    int64_t size = ftello(input->file) - from->bytes.start + header.data_size +
                   (header.size_after_data > 0 ? header.size_after_data : 0);
    if (!is_placeholder(header.data_size) && size < from->bytes.size)
        from->bytes.size = size;
    return open_plain_part(from->memory, &from->bytes, &from->current) ||
           open_compressed_part(from->memory, &from->bytes, &from->current);
}

static bool open_part(recording *from)
{
    part *bytes = &from->bytes;
    if (from->samples.input)
        return from->samples.place != BEFORE_ANOTHER_WAV || open_wav(from, from->samples.held);
    find_next_part(bytes);
    if (!bytes->size)
        return true;
    if (bytes->kind == PART_WAV) {
        unsigned char riff[RIFF_SIZE];
        read_part(bytes, riff, sizeof riff);
        return open_wav(from, riff);
    }
    return (bytes->kind != PART_COMPRESSED &&
            open_plain_part(from->memory, bytes, &from->current)) ||
           open_compressed_part(from->memory, bytes, &from->current);
}

static void close_part(source *self)
{
    recording *from = (recording *)self;
    if (from->current)
        from->current->close(from->current);
    from->current = NULL;
}

static bool check_whole(source *self)
{
    const recording *from = (recording *)self;
    if (ferror(from->input->file))
        return fail("%s", strerror(errno));
    if (*from->damage.text && !from->input->salvage)
        return fail("%s; --salvage takes what can be read", from->damage.text);
    if (*from->damage.text)
        warn("%s: %s", from->input->label, from->damage.text);
    return true;
}

static bool next_part(source *self, bool *is_found)
{
    recording *from = (recording *)self;
    *is_found = false;
    if (from->current && from->current->next_part)
        TRY(from->current->next_part(from->current, is_found));
    if (!*is_found) {
        close_part(self);
        if (!open_part(from))
            report_damage(&from->damage, "a later part cannot be read: %s", failure());
    }
    if (!from->current)
        return check_whole(self);
    *is_found = true;
    self->rate = from->current->rate;
    self->channels = from->current->channels;
    return true;
}

static bool read_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    source *current = ((recording *)self)->current;
    return current->read(current, frames, capacity, count);
}

static bool open_source(arena *memory, const input_file *input, source **opened)
{
    recording *from = ARENA_NEW(memory, recording, 1);
    *from =
        (recording){.memory = memory,
                    .input = input,
                    .bytes = {.label = input->label, .file = input->file, .damage = &from->damage}};
    if (input->encoding) {
        wav_header raw = {find_encoding(input->encoding), (int)input->channels, .rate = 0};
        from->samples = (wav_samples){input, &from->damage, raw, .place = UP_TO_THE_END};
        TRY(open_samples(memory, &from->samples, &from->current));
    } else {
        TRY(input->riff ? open_wav(from, input->riff) : open_part(from));
    }
    if (!from->current)
        return fail("the file holds no samples");
    from->base = *from->current;
    from->base.read = read_frames;
    from->base.close = close_part;
    from->base.next_part = next_part;
    from->base.stop = check_whole;
    from->base.is_audio = true;
    *opened = &from->base;
    return true;
}

const format audio_format = {AUDIO_NAMES, .open_source = open_source, .open_sink = open_sound_sink,
                             .nearest_rate = nearest_sound_rate, .is_audio = true};

#else

const format audio_format = {AUDIO_NAMES, .is_audio = true, .missing = "libsndfile"};

#endif
