/* A point meant for the surface has often been through float32. Near zero that costs it a few parts
 * in 2^24 of the scene's size, which is always allowed for. At map coordinates it costs half a
 * metre, which would hide real walls, so it is allowed only if the point shows that it was a float.
 */
#include "geometry/rays/self.h"

#define DOUBLE_ERROR 0x1p-46
#define POINT_ERROR 0x1p-21 /* a few float32 operations, on any axis */
#define FLOAT_ERROR 0x1p-22 /* the same, on the coordinate's own axis */

/* Whether the value is a float32, exactly or printed with 6 to 9 digits. */
static bool was_float(double value) {
    double single = (float)value, scale = 1;
    if (single == value || single == 0)
        return true;
    while (fabs(single) * scale < 1e5)
        scale *= 10;
    while (fabs(single) * scale < 1e9) {
        if (fabs(single * scale - value * scale) <= 0.5 + 1e-5 &&
            fabs(rint(value * scale) - value * scale) < 1e-5)
            return true;
        scale *= 10;
    }
    return false;
}

bool lies_in_plane(vec3 point, triangle3 triangle, double size) {
    vec3 normal = vec3_unit(triangle_cross(triangle)), lean = vec3_abs(normal);
    double height = fabs(vec3_dot(normal, vec3_sub(point, triangle.a)));
    vec3 reach = vec3_max(vec3_max(vec3_abs(triangle.a), vec3_abs(triangle.b)),
                          vec3_max(vec3_abs(triangle.c), vec3_abs(point)));
    height -=
        DOUBLE_ERROR * vec3_magnitude(reach) + POINT_ERROR * lesser(vec3_magnitude(point), size);
    if (height <= FLOAT_ERROR * vec3_dot(lean, vec3_min(reach, (vec3){size, size, size})))
        return true;
    return height <= FLOAT_ERROR * vec3_dot(lean, reach) && was_float(point.x) &&
           was_float(point.y) && was_float(point.z);
}
