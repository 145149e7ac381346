#include "config.h"

#ifdef HAVE_SNDFILE

#include "formats/sound/sndfile_io.h"

#include <pthread.h>

bool open_sound(SF_VIRTUAL_IO calls, void *context, int mode, SF_INFO *info, SNDFILE **sound)
{
    /* libsndfile keeps the reason for a failure to open in a global. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    *sound = sf_open_virtual(&calls, mode, info, context);
    if (!*sound)
        set_failure("%s", sf_strerror(NULL));
    pthread_mutex_unlock(&lock);
    return *sound != NULL;
}

int subtype_of(const encoding *samples)
{
    static const int integers[] = {SF_FORMAT_PCM_S8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                                   SF_FORMAT_PCM_32};
    if (samples->law)
        return samples->law == MU_LAW ? SF_FORMAT_ULAW : SF_FORMAT_ALAW;
    if (samples->is_float)
        return samples->bits == 32 ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE;
    return samples->is_unsigned ? SF_FORMAT_PCM_U8 : integers[samples->bits / 8 - 1];
}

int raw_format_of(const encoding *samples)
{
    return SF_FORMAT_RAW | subtype_of(samples) |
           (samples->is_big_endian ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
}

#endif
