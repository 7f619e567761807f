/* The four sides of the camera's pyramid are pushed in until each touches the scene. */
#include "geometry/preview/framing.h"

#include "base/parallel.h"
#include "geometry/scene/view.h"
#include "math/box.h"
#include "math/trig.h"

/* In degrees. */
static const double turn = 32, tilt = 24, field_of_view = 28;
/* The share of the picture's width or height that the scene takes. */
static const double coverage = 0.92;

enum {
    SIDES = 4,
    /* A scene with more triangles is framed by its instances' boxes. */
    MOST_TRIANGLES = 1 << 22,
};

typedef struct pyramid {
    vec3 centre;         /* of the scene; reaches are measured from it */
    vec3 normals[SIDES]; /* outward, and not unit: right, left, top, bottom */
    double reaches[SIDES];
} pyramid;

typedef void point_visitor(void *context, vec3 point);

/* Leaves out what is too far from most of the model to share a picture with it. */
static octray_box model_core(const octray_model *model) {
    octray_box near = box_between(model->tree.origin, model->tree.origin);
    return box_intersection(model->scene.surface_bounds, box_grown(near, model->tree.near));
}

static void visit_instance(const octray_view *view, size_t instance, point_visitor *visit,
                           void *context, const octray_host *host) {
    const octray_scene_facts *scene = &view->scene->facts;
    const octray_model *model = view_model(view, instance);
    octray_transform to_world = view_transform(view, instance);
    octray_box core = model_core(model);
    if (scene->instance_count > 1 && scene->triangle_count > MOST_TRIANGLES) {
        for (unsigned corner = 0; corner < 8; corner++)
            visit(context, point_to_world(&to_world, box_corner(core, corner)));
        return;
    }
    const octray_mesh *mesh = &model->mesh;
    for (size_t index = 0; index < mesh->triangle_count; index++) {
        if (index % 4096 == 4095 && host_has_stopped(host))
            return;
        for (int corner = 0; corner < 3; corner++) {
            vec3 point = vec3_load(mesh->positions[mesh->triangles[index][corner]]);
            if (box_holds(core, box_between(point, point)))
                visit(context, point_to_world(&to_world, point));
        }
    }
}

static void visit_points(const octray_view *view, point_visitor *visit, void *context,
                         const octray_host *host) {
    for (size_t instance = 0; instance < view->scene->facts.instance_count; instance++)
        if (!view->scene->facts.instances[instance].transform.singular && !host_has_stopped(host))
            visit_instance(view, instance, visit, context, host);
}

static void grow_box(void *box, vec3 point) {
    *(octray_box *)box = box_with(*(octray_box *)box, point);
}

octray_box framed_bounds(const octray_view *view, const octray_host *host) {
    octray_box box = box_empty();
    visit_points(view, grow_box, &box, host);
    return box_is_empty(box) ? (octray_box){0} : box;
}

static void take_in(void *context, vec3 point) {
    pyramid *sides = context;
    vec3 offset = vec3_sub(point, sides->centre);
    for (int side = 0; side < SIDES; side++)
        sides->reaches[side] =
            max_double(sides->reaches[side], vec3_dot(offset, sides->normals[side]));
}

/* From the scene toward the camera. The front is +z where y is up, as in glTF, and -y where z is,
 * as in Blender: either way, +x points to the right. */
static vec3 viewpoint(vec3 up) {
    vec3 front = vec3_cross((vec3){1, 0, 0}, up);
    if (vec3_length(front) < 0.5)
        front = vec3_mul_add((vec3){0, 0, 1}, up, -up.z);
    front = vec3_normalize(front);
    trig_pair around = trig_of_degrees(turn), above = trig_of_degrees(tilt);
    vec3 level = vec3_mul_add(vec3_scale(front, around.cosine), vec3_cross(up, front), around.sine);
    return vec3_mul_add(vec3_scale(level, above.cosine), up, above.sine);
}

bool frame_scene(octray_camera *camera, const octray_view *view, vec3 centre, size_t width,
                 size_t height, vec3 up, const octray_host *host, octray_error *error) {
    vec3 back = viewpoint(up), right = vec3_normalize(vec3_cross(up, back));
    vec3 top = vec3_cross(back, right);
    /* The field of view spans the longer side, so that no picture is a wide-angle one. */
    trig_pair half = trig_of_degrees(field_of_view / 2);
    double pixel = half.sine / half.cosine / (double)(width > height ? width : height);
    double slope_x = coverage * pixel * (double)width, slope_y = coverage * pixel * (double)height;

    pyramid sides = {
        centre,
        {vec3_mul_add(right, back, slope_x), vec3_mul_add(vec3_scale(right, -1), back, slope_x),
         vec3_mul_add(top, back, slope_y), vec3_mul_add(vec3_scale(top, -1), back, slope_y)},
        {-INFINITY, -INFINITY, -INFINITY, -INFINITY},
    };
    visit_points(view, take_in, &sides, host);
    if (!octray_keep_going(host, error))
        return false;
    const double *reach = sides.reaches;
    vec3 position = sides.centre;
    if (reach[0] > -INFINITY) {
        position = vec3_mul_add(position, right, (reach[0] - reach[1]) / 2);
        position = vec3_mul_add(position, top, (reach[2] - reach[3]) / 2);
        position = vec3_mul_add(position, back,
                                max_double((reach[0] + reach[1]) / (2 * slope_x),
                                           (reach[2] + reach[3]) / (2 * slope_y)));
    }

    /* Aimed from zero and then moved, so that a far position cannot round the direction away. */
    octray_camera_settings settings = {
        .target = {-back.x, -back.y, -back.z},
        .up = {top.x, top.y, top.z},
        .width = width,
        .height = height,
        .fov = trig_angle(pixel * (double)height, 1) * (360 / PI),
    };
    if (!octray_camera_init(camera, &settings, error))
        return false;
    vec3_store(camera->position, position);
    return true;
}
