/* What EDFlib does not do with the header of an EDF or BDF file. */
#ifndef RUNNER_FORMATS_INSTRUMENTS_EDF_HEADER_H
#define RUNNER_FORMATS_INSTRUMENTS_EDF_HEADER_H

#include "formats/formats.h"

enum { EDF_HEADER_SIZE = 256 };

bool is_edf(const unsigned char start[EDF_HEADER_SIZE]);
/* EDFlib refuses two habits of recorders, and does not say why: letters that are not ASCII, as in
 * their microvolts, and a count of records that was never filled in. Makes a copy without those. */
bool mend_edf(arena *memory, const input_file *input, FILE **copy);

#endif
