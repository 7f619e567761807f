/* One function for each `conversion_kind`. Each writes its output, or gives up. The process ends
 * with the job, so what lasts until then is never freed. */
#ifndef CONVERT_CONVERSIONS_H
#define CONVERT_CONVERSIONS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void conversion(const char *input, size_t size);

conversion convert_fbx, convert_collada, convert_draco, convert_draco_primitives;
conversion convert_texture, convert_heights;

#ifdef __cplusplus
}
#endif
#endif
