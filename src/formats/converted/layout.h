/* What the converter makes of a model. Stores keep it, so a layout that has been released must stay
 * readable: a change takes a new version.
 *
 * Numbers are little-endian and unaligned, and are u32 unless marked. A list is a count and then
 * its items. Bytes, and so names, are a list of u8.
 *
 *   model:    MODEL_MAGIC, MODEL_VERSION, f64 unit, f64 up[3], and then a list each of warnings
 *             (names), pictures, materials, shapes and instances
 *   picture:  name, and the file's bytes, which are none if it is to be found by that name
 *   material: name, f32 factor[4] (linear), the texture of colour, the texture of opacity
 *   texture:  picture or MODEL_NONE, UV set, `octray_wrap` for u and v, and f64 transform[2][3]
 *             from the mesh's UVs to those of the picture, in which v runs up
 *   shape:    a list of f64 position[3]; a list of each face's count of corners; a list of each
 *             corner's position; an attribute each for UVs, normals and colours; a list of parts
 *   attribute: width; a list of f32 row[width]; a list of each corner's row or MODEL_NONE, which is
 *             empty if there are no rows. UVs are 4 wide if there is a second set.
 *   part:     the count of its faces, which follow those of the part before; its mesh's name
 *   instance: shape, name, f64 transform[3][4], and each part's material or MODEL_NONE
 *
 * The primitives of a glTF file go to the converter as a list of (buffer view, bytes), and come
 * back in the same order:
 *
 *   primitives: PRIMITIVES_MAGIC, MODEL_VERSION, and a list of primitive
 *   primitive:  buffer view, a list of indices, the count of points, and a list of values
 *   values:     Draco's ID, `scalar_type`, width, whether normalised, and a row for each point */
#ifndef FORMATS_CONVERTED_LAYOUT_H
#define FORMATS_CONVERTED_LAYOUT_H

#include <stdint.h>

#define MODEL_NONE UINT32_MAX

enum {
    MODEL_MAGIC = 0x4d54434f,      /* "OCTM" */
    PRIMITIVES_MAGIC = 0x5054434f, /* "OCTP" */
    MODEL_VERSION = 1,
};

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Arrays are copied to and from the layout as they are."
#endif

#endif
