#include "geometry/bake/wedges.h"

#include "base/parallel.h"
#include "geometry/scene/normals.h"
#include "geometry/solid/weld.h"

enum {
    LONGEST_SEARCH = 32 /* among one position's wedges; past that, a corner gets its own */
};

/* Cosines: of the 30 degrees that modellers take for a crease, and of 5 between given normals. */
static const double crease = 0.866, same_given = 0.996;

static bool add_corner(wedge_table *wedges, uint32_t *head, vec3 normal, double least_cosine,
                       double angle, uint32_t *found, const octray_host *host,
                       octray_error *error) {
    *found = *head;
    for (size_t step = 0; step < LONGEST_SEARCH && *found != OCTRAY_NO_VALUE; step++) {
        struct wedge *other = &wedges->items[*found];
        if (vec3_dot(other->normal, normal) >= least_cosine * vec3_length(other->normal)) {
            other->normal = vec3_mul_add(other->normal, normal, angle);
            return true;
        }
        *found = other->next;
    }
    if (!octray_grow(host, &wedges->items, &wedges->capacity, wedges->count + 1,
                     sizeof *wedges->items, error))
        return false;
    wedges->items[wedges->count] = (struct wedge){vec3_scale(normal, angle), *head};
    *head = *found = (uint32_t)wedges->count++;
    return true;
}

static bool add_corners(wedge_table *wedges, const octray_mesh *mesh, const uint32_t *firsts,
                        uint32_t *heads, const octray_host *host, octray_error *error) {
    memset(heads, 0xff, mesh->vertex_count * sizeof *heads);
    memset(wedges->corners, 0xff, mesh->triangle_count * sizeof *wedges->corners);
    for (size_t index = 0; index < mesh->triangle_count; index++) {
        triangle3 t = mesh_triangle(mesh, index);
        double twice_area = 2 * triangle_area(t);
        if (!keep_going_at(index, host, error))
            return false;
        vec3 flat = vec3_normalize(triangle_cross(t)), given;
        for (size_t corner = 0; twice_area > 0 && corner < 3; corner++) {
            bool is_given = corner_normal(mesh, index, corner, &given);
            /* The two faces of a sheet may have the same normals. */
            vec3 normal = is_given ? vec3_scale(given, copysign(1, vec3_dot(given, flat))) : flat;
            if (!add_corner(wedges, &heads[firsts[mesh->triangles[index][corner]]], normal,
                            is_given ? same_given : crease, corner_angle(t, twice_area, corner),
                            &wedges->corners[index][corner], host, error))
                return false;
        }
    }
    return true;
}

bool wedges_init(wedge_table *wedges, const octray_mesh *mesh, const octray_host *host,
                 octray_error *error) {
    *wedges = (wedge_table){
        .corners = octray_allocate(host, mesh->triangle_count, sizeof *wedges->corners, error)};
    uint32_t *firsts = wedges->corners
                           ? octray_allocate(host, mesh->vertex_count, 2 * sizeof *firsts, error)
                           : NULL;
    bool ok = firsts &&
              weld_points((point_soup){.doubles = (const vec3 *)mesh->positions},
                          mesh->vertex_count, false, firsts, host, error) &&
              add_corners(wedges, mesh, firsts, firsts + mesh->vertex_count, host, error);
    octray_free(host, firsts);
    return ok;
}

void wedges_finish(wedge_table *wedges, const octray_host *host) {
    octray_free(host, wedges->corners);
    octray_free(host, wedges->items);
}
