#include "formats/obj/obj_groups.h"

#include "formats/obj/mtl.h"

enum {
    /* Each change of material lists them again, so with no bound a file could ask for its square.
     */
    MAX_GROUPS_AT_ONCE = 64
};

/* The statements since the last face. */
typedef struct changes {
    const obj_name *object, *groups, *material;
} changes;

typedef struct membership {
    uint32_t groups[MAX_GROUPS_AT_ONCE + 2]; /* with room to add the other two */
    size_t group_count;
    uint32_t object, material;
    int32_t *group_materials; /* the material that has each group's name, if any */
    size_t group_material_count, group_material_capacity;
} membership;

static bool separates_names(char byte) {
    return class_of(byte) == BYTE_BLANK || is_line_break(byte);
}

static bool intern_each_word(mesh_reader *reader, span text, membership *current,
                             octray_error *error) {
    for (const char *at = text.start; at < text.end; at += at < text.end) {
        span word = {at, at};
        while (at < text.end && !separates_names(*at))
            word.end = ++at;
        if (span_size(word) == 0 || span_is(word, "\\"))
            continue;
        if (current->group_count == MAX_GROUPS_AT_ONCE)
            return reader_fail(reader, text.start, error, OCTRAY_INVALID,
                               "the statement names more than %d groups", MAX_GROUPS_AT_ONCE);
        if (!groups_intern(reader, word, &current->groups[current->group_count++], error))
            return false;
    }
    return true;
}

static bool begin_material(mesh_reader *reader, size_t face, membership *current,
                           octray_error *error) {
    const octray_mesh *mesh = reader->mesh;
    if (!octray_grow(reader->host, &current->group_materials, &current->group_material_capacity,
                     mesh->groups.name_count, sizeof *current->group_materials, error))
        return false;
    while (current->group_material_count < mesh->groups.name_count)
        current->group_materials[current->group_material_count++] = NO_MATERIAL;
    if (current->material == NO_GROUP)
        return materials_begin_run(reader, face, NO_MATERIAL, error);
    int32_t *index = &current->group_materials[current->material];
    if (*index == NO_MATERIAL) {
        *index = (int32_t)mesh->materials.count;
        if (!materials_add(reader, span_of(mesh->groups.names[current->material]), error))
            return false;
    }
    return materials_begin_run(reader, face, *index, error);
}

/* A new object leaves the groups of the one before it. A material stays until it is changed. */
static bool apply(mesh_reader *reader, changes changed, size_t face, membership *current,
                  octray_error *error) {
    if (changed.object || changed.groups)
        current->group_count = 0;
    if ((changed.object && !groups_intern(reader, changed.object->text, &current->object, error)) ||
        (changed.groups && !intern_each_word(reader, changed.groups->text, current, error)) ||
        (changed.material &&
         !groups_intern(reader, changed.material->text, &current->material, error)))
        return false;
    current->groups[current->group_count] = current->object;
    current->groups[current->group_count + 1] = current->material;
    return groups_begin_part(reader, face, current->groups, current->group_count + 2, error) &&
           begin_material(reader, face, current, error);
}

static bool apply_all(mesh_reader *reader, const obj_name *names, size_t count, membership *current,
                      octray_error *error) {
    changes changed = {0};
    for (size_t i = 0; i < count; i++) {
        const obj_name *name = &names[i];
        if (!span_is(name->keyword, "mtllib"))
            *(span_is(name->keyword, "g")   ? &changed.groups
              : span_is(name->keyword, "o") ? &changed.object
                                            : &changed.material) = name;
        size_t end = i + 1 < count ? names[i + 1].next_face : reader->polygons.count;
        if (end == name->next_face)
            continue;
        if (!octray_keep_going(reader->host, error) ||
            !apply(reader, changed, name->next_face, current, error))
            return false;
        changed = (changes){0};
    }
    return true;
}

bool obj_make_groups(mesh_reader *reader, const obj_name *names, size_t count,
                     octray_error *error) {
    membership current = {.object = NO_GROUP, .material = NO_GROUP};
    bool ok = apply_all(reader, names, count, &current, error);
    for (size_t i = 0; ok && reader->mesh->materials.count > 0 && i < count; i++)
        ok = !span_is(names[i].keyword, "mtllib") ||
             mtl_read(reader, names[i].text, current.group_materials, error);
    octray_free(reader->host, current.group_materials);
    return ok;
}
