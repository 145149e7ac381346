/* The ways to store a sample, named as FFmpeg names them. */
#ifndef RUNNER_FORMATS_ENCODING_H
#define RUNNER_FORMATS_ENCODING_H

#include "support/report.h"

typedef struct encoding {
    const char *name;
    int bits;
    bool is_float, is_unsigned, is_big_endian;
    enum { LINEAR, MU_LAW, A_LAW } law; /* telephony's 8 bits stand for up to 16 */
} encoding;

const encoding *find_encoding(const char *name);

#endif
