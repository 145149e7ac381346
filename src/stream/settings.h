#ifndef PH_STREAM_SETTINGS_H
#define PH_STREAM_SETTINGS_H

#include <phasor/stream.h>

#include "base/region.h"

/* Of frames in a chunk, a context, a delay or a transform, and of values in a frame. */
enum { PH_MAX_STREAM_EXTENT = 1 << 28 };

/* The caller's options, which may be NULL, completed from the model's metadata and checked. */
phasor_stream_options ph_stream_settings(ph_region *region, const phasor_model *model,
                                         const phasor_stream_options *given);
/* The links that the metadata lists. */
size_t ph_stated_links(ph_region *region, const phasor_model *model,
                       const phasor_stream_link **links);

#endif
