#include "formats/common/groups.h"

#include "base/random.h"
#include "formats/common/reader.h"
#include "text/utf8.h"

/* The slot that holds this name, or the vacant one where it belongs. */
static uint32_t *slot_of(const mesh_reader *reader, const char *name) {
    const group_list *list = &reader->groups;
    /* A seed that no file can know keeps crafted names from sharing a slot. */
    uint64_t hash = (uintptr_t)list->slots;
    for (const char *at = name; *at; at++)
        hash = random_bits(hash, (unsigned char)*at);
    for (;; hash++) {
        uint32_t *slot = &list->slots[hash % list->slot_count];
        if (*slot == NO_GROUP || strcmp(reader->mesh->groups.names[*slot], name) == 0)
            return slot;
    }
}

static bool make_room_for_a_name(mesh_reader *reader, octray_error *error) {
    group_list *list = &reader->groups;
    octray_groups *groups = &reader->mesh->groups;
    if (!octray_grow(reader->host, &groups->names, &list->name_capacity, groups->name_count + 1,
                     sizeof *groups->names, error))
        return false;
    if (list->slot_count == 2 * list->name_capacity)
        return true;
    octray_free(reader->host, list->slots);
    list->slot_count = 2 * list->name_capacity;
    list->slots = octray_allocate(reader->host, list->slot_count, sizeof *list->slots, error);
    if (!list->slots)
        return false;
    memset(list->slots, 0xff, list->slot_count * sizeof *list->slots);
    for (size_t group = 0; group < groups->name_count; group++)
        *slot_of(reader, groups->names[group]) = (uint32_t)group;
    return true;
}

bool groups_intern(mesh_reader *reader, span name, uint32_t *group, octray_error *error) {
    *group = NO_GROUP;
    if (span_size(name) == 0)
        return true;
    if (!make_room_for_a_name(reader, error))
        return false;
    char *clean = utf8_clean(name.start, span_size(name), reader->host, error);
    if (!clean)
        return false;
    octray_groups *groups = &reader->mesh->groups;
    uint32_t *slot = slot_of(reader, clean);
    if (*slot == NO_GROUP) {
        *slot = (uint32_t)groups->name_count++;
        groups->names[*slot] = clean;
    } else {
        octray_free(reader->host, clean);
    }
    *group = *slot;
    return true;
}

bool groups_find(const mesh_reader *reader, span name, uint32_t *group, octray_error *error) {
    char *clean = utf8_clean(name.start, span_size(name), reader->host, error);
    *group = clean && reader->groups.slots ? *slot_of(reader, clean) : NO_GROUP;
    octray_free(reader->host, clean);
    return clean != NULL;
}

static bool add_part(mesh_reader *reader, size_t first_face, const uint32_t *members, size_t count,
                     octray_error *error) {
    group_list *list = &reader->groups;
    octray_groups *groups = &reader->mesh->groups;
    size_t part = groups->part_count, start = part > 0 ? groups->part_starts[part] : 0, end = start;
    if (start + count >= UINT32_MAX)
        return octray_fail(error, OCTRAY_INVALID, "the faces change their groups too often");
    if (!octray_grow(reader->host, &list->first_faces, &list->face_capacity, part + 1,
                     sizeof(uint32_t), error) ||
        !octray_grow(reader->host, &groups->part_starts, &list->start_capacity, part + 2,
                     sizeof(uint32_t), error) ||
        !octray_grow(reader->host, &groups->members, &list->member_capacity, start + count,
                     sizeof(uint32_t), error))
        return false;
    for (size_t i = 0; i < count; i++) {
        bool is_new = members[i] != NO_GROUP;
        for (size_t k = start; k < end; k++)
            is_new &= groups->members[k] != members[i];
        if (is_new)
            groups->members[end++] = members[i];
    }
    list->first_faces[part] = (uint32_t)first_face;
    groups->part_starts[part] = (uint32_t)start;
    groups->part_starts[++groups->part_count] = (uint32_t)end;
    return true;
}

bool groups_begin_part(mesh_reader *reader, size_t first_face, const uint32_t *groups, size_t count,
                       octray_error *error) {
    if (reader->mesh->groups.name_count == 0)
        return true;
    bool follows_a_gap = reader->mesh->groups.part_count == 0 && first_face > 0;
    return (!follows_a_gap || add_part(reader, 0, NULL, 0, error)) &&
           add_part(reader, first_face, groups, count, error);
}

bool groups_assign(mesh_reader *reader, octray_error *error) {
    octray_mesh *mesh = reader->mesh;
    octray_groups *groups = &mesh->groups;
    if (groups->part_count == 0)
        return true;
    groups->triangle_parts =
        octray_allocate(reader->host, mesh->triangle_count, sizeof(uint32_t), error);
    if (!groups->triangle_parts)
        return false;
    for (size_t triangle = 0, part = 0; triangle < mesh->triangle_count; triangle++) {
        size_t face = mesh->faces ? mesh->faces[triangle] : triangle;
        while (part + 1 < groups->part_count && reader->groups.first_faces[part + 1] <= face)
            part++;
        groups->triangle_parts[triangle] = (uint32_t)part;
    }
    return true;
}

void groups_finish(group_list *list, const octray_host *host) {
    octray_free(host, list->slots);
    octray_free(host, list->first_faces);
    *list = (group_list){0};
}
