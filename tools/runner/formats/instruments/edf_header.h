/* What EDFlib does not do with the header of an EDF or BDF file. */
#ifndef RUNNER_FORMATS_INSTRUMENTS_EDF_HEADER_H
#define RUNNER_FORMATS_INSTRUMENTS_EDF_HEADER_H

#include "formats/formats.h"

enum { EDF_HEADER_SIZE = 256 };

bool is_edf(const unsigned char start[EDF_HEADER_SIZE]);
/* EDFlib refuses what recorders and anonymisers often write, and does not say why. Makes a copy
 * with a header by the rules. One marked as discontinuous, as some recorders mark all, is marked as
 * continuous there, and `may_have_gaps`. */
bool mend_edf(arena *memory, const input_file *input, FILE **copy, bool *may_have_gaps);

#endif
