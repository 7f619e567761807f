#include "convert/fbx/poses.h"

namespace {

/* The values of the property InheritType. */
enum inheritance {
    SCALE_ALONG_OWN_AXES,
    SCALE_AS_MATRIX,
    IGNORE_PARENT_SCALE,
};

matrix4 euler_rotation(vector3 degrees, double order = 0) {
    static const char *const orders[] = {"xyz", "xzy", "yzx", "yxz", "zxy", "zyx"};
    matrix4 rotation;
    for (const char *name = orders[order > 0 && order < 6 ? static_cast<int>(order) : 0]; *name;
         name++) {
        unsigned index = *name - 'x';
        vector3 axis;
        axis[index] = 1;
        rotation = rotation_by(degrees[index], axis) * rotation;
    }
    return rotation;
}

vector3 product(vector3 a, vector3 b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
}

std::vector<double> array_in(const fbx_file &file, const fbx_object &object, const char *name) {
    const fbx_record *record = object.record->child(name);
    return record ? file.array(*record) : std::vector<double>();
}

void add_shape(const fbx_file &file, const fbx_object &shape, double weight, point_set &set) {
    if (weight == 0)
        return;
    std::vector<double> indices = array_in(file, shape, "Indexes");
    std::vector<double> offsets = array_in(file, shape, "Vertices");
    for (size_t i = 0; i < indices.size(); i++) {
        if (3 * i + 3 > offsets.size() ||
            !(indices[i] >= 0 && indices[i] < static_cast<double>(set.points.size())))
            file.fail(*shape.record, OCTRAY_INVALID, "is a blend shape that does not fit its mesh");
        set.points[static_cast<size_t>(indices[i])] +=
            vector3(offsets[3 * i], offsets[3 * i + 1], offsets[3 * i + 2]) * weight;
        set.is_morphed = true;
    }
}

/* A channel passes through its shapes in turn, and reaches each at its full weight. */
void add_channel(const fbx_file &file, const fbx_object &channel, point_set &set) {
    const fbx_record *field = channel.record->child("DeformPercent");
    double percent = number_property(file, {channel.record}, "DeformPercent",
                                     field ? file.values(*field, 1)[0].number : 0);
    std::vector<fbx_object *> shapes = channel.sources("Geometry");
    if (percent == 0 || shapes.empty())
        return;
    std::vector<double> stops = array_in(file, channel, "FullWeights");
    /* Blender writes one for each vertex instead. */
    if (stops.size() != shapes.size())
        stops.assign(shapes.size(), 100);
    size_t next = 0;
    while (next + 1 < shapes.size() && stops[next] < percent)
        next++;
    double from = next > 0 ? stops[next - 1] : 0;
    double share = stops[next] != from ? (percent - from) / (stops[next] - from) : 1;
    add_shape(file, *shapes[next], share, set);
    if (next > 0)
        add_shape(file, *shapes[next - 1], 1 - share, set);
}

} // namespace

inherited_scale pose_node(const fbx_file &file, const fbx_object &model,
                          const inherited_scale &parent, prepared_node &node) {
    auto given = [&](const char *name) { return vector_property(file, model, name); };
    vector3 scale = vector_property(file, model, "Lcl Scaling", {1, 1, 1});
    matrix4 rotation =
        euler_rotation(given("PreRotation")) *
        euler_rotation(given("Lcl Rotation"), number_property(file, model, "RotationOrder", 0)) *
        euler_rotation(given("PostRotation")).Transpose();
    vector3 origin = given("Lcl Translation") + given("RotationOffset") + given("RotationPivot") +
                     rotation * (given("ScalingOffset") + given("ScalingPivot") -
                                 product(scale, given("ScalingPivot")) - given("RotationPivot"));
    node.geometric = translation_by(given("GeometricTranslation")) *
                     euler_rotation(given("GeometricRotation")) *
                     scaling_by(vector_property(file, model, "GeometricScaling", {1, 1, 1}));

    double type = number_property(file, model, "InheritType", SCALE_AS_MATRIX);
    vector3 outer = parent.own;
    inherited_scale passed{scale};
    matrix4 undo;
    if ((type == SCALE_ALONG_OWN_AXES || type == IGNORE_PARENT_SCALE) &&
        outer.x * outer.y * outer.z != 0) {
        undo = scaling_by({1 / outer.x, 1 / outer.y, 1 / outer.z});
        passed.above = type == SCALE_ALONG_OWN_AXES ? outer : parent.above;
        passed.own = product(passed.above, scale);
    }
    node.local = translation_by(origin) * undo * rotation * scaling_by(passed.own);
    return passed;
}

point_set pose_points(const fbx_file &file, const fbx_object &geometry) {
    std::vector<double> numbers = array_in(file, geometry, "Vertices");
    if (numbers.size() % 3 != 0)
        file.fail(*geometry.record, OCTRAY_MALFORMED, "has a vertex without three coordinates");
    point_set set{geometry.name, std::vector<vector3>(numbers.size() / 3)};
    for (size_t i = 0; i < set.points.size(); i++)
        set.points[i] = {numbers[3 * i], numbers[3 * i + 1], numbers[3 * i + 2]};
    for (const fbx_object *deformer : geometry.sources("Deformer"))
        for (const fbx_object *channel : deformer->sources("Deformer"))
            if (channel->subkind == "BlendShapeChannel")
                add_channel(file, *channel, set);
    return set;
}
