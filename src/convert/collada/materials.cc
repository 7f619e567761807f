#include "convert/collada/materials.h"

#include <algorithm>
#include <charconv>

namespace {

const char no_material[] = "none";

xml_element *find_by_sid(const xml_element &scope, const std::string &sid) {
    for (xml_element *child : scope.children)
        if (xml_element *found = child->name == "newparam" && (*child)["sid"] == sid
                                     ? child
                                     : find_by_sid(*child, sid))
            return found;
    return nullptr;
}

uint32_t wrap_of(const xml_element *mode) {
    if (!mode || mode->text == "WRAP" || mode->text == "NONE")
        return OCTRAY_WRAP_REPEAT;
    return mode->text == "MIRROR" ? OCTRAY_WRAP_MIRROR : OCTRAY_WRAP_CLAMP;
}

/* Maya says the same in its own words. */
uint32_t maya_wrap_of(const xml_element &texture, const std::string &axis, uint32_t otherwise) {
    auto says = [&](const std::string &name, const char *digit, const char *word) {
        const xml_element *flag = texture.find(name + axis);
        return flag && (flag->text == digit || strcasecmp(flag->text.c_str(), word) == 0);
    };
    if (says("wrap", "0", "false"))
        return OCTRAY_WRAP_CLAMP;
    return says("mirror", "1", "true") ? uint32_t{OCTRAY_WRAP_MIRROR} : otherwise;
}

model_picture picture_of(const xml_element &image) {
    const xml_element *hex = image.find("hex") ? image.find("hex") : image.child("data");
    const xml_element *path = image.find("ref") ? image.find("ref") : image.find("init_from");
    if (!hex) {
        std::string name = path ? path->text : image["id"];
        return {name.substr(name.rfind("file://", 0) == 0 ? strlen("file://") : 0), {}};
    }
    model_picture picture{image["id"], {}};
    for (std::string_view word : hex->words())
        for (size_t i = 0; i + 2 <= word.size(); i += 2) {
            uint8_t byte = 0;
            std::from_chars(&word[i], &word[i] + 2, byte, 16);
            picture.file += static_cast<char>(byte);
        }
    return picture;
}

uint32_t uv_set_of(const xml_element &texture, const xml_element *binding,
                   const std::vector<size_t> &uv_sets) {
    if (!binding)
        return 0;
    for (const xml_element *input : binding->all("bind_vertex_input")) {
        auto set = std::find(uv_sets.begin(), uv_sets.end(), input->whole_number("input_set", 0));
        if ((*input)["semantic"] == texture["texcoord"] && set != uv_sets.end())
            return set - uv_sets.begin();
    }
    return 0;
}

const xml_element *binding_of(const xml_element &instance, const std::string &symbol) {
    const xml_element *common = instance.find("technique_common");
    std::vector<xml_element *> bindings;
    if (common)
        bindings = common->all("instance_material");
    for (const xml_element *binding : bindings)
        if ((*binding)["symbol"] == symbol)
            return binding;
    return bindings.size() == 1 && symbol.empty() ? bindings[0] : nullptr;
}

} // namespace

collada_materials::collada_materials(collada_document &source, prepared_scene &target)
    : document(source), scene(target) {
    add(no_material, nullptr);
}

/* Assimp is left the few values that matter, as it refuses a file for a fault in any other. */
void collada_materials::add(const std::string &id, const xml_element *effect) {
    const xml_element *common = effect ? effect->child("profile_COMMON") : nullptr;
    xml_element *shading = document.add({"lambert"});
    for (const char *role : {"diffuse", "transparent", "transparency"}) {
        xml_element *value = common ? common->find(role) : nullptr;
        if (!value || value->children.empty())
            continue;
        xml_element &first = *value->children[0];
        size_t size = first.words().size();
        if (first.name == "color" && size == 3)
            first.text += " 1";
        if (size > 0 || first.name == "texture")
            shading->children.push_back(value);
    }
    xml_element *technique = document.add({"technique", {}, "", {shading}});
    xml_element *profile = document.add({"profile_COMMON", {}, "", {technique}});
    effects.children.push_back(document.add({"effect", {{"id", id}}, "", {profile}}));
    xml_element *use = document.add({"instance_effect", {{"url", "#" + id}}});
    materials.children.push_back(document.add({"material", {{"id", id}, {"name", id}}, "", {use}}));
}

/* A texture names a sampler, which names a surface, which names an image. Any may be left out. */
prepared_texture collada_materials::read_texture(const xml_element &effect, const char *role,
                                                 const xml_element *binding,
                                                 const std::vector<size_t> &uv_sets) {
    const xml_element *owner = effect.find(role);
    const xml_element *texture = owner ? owner->child("texture") : nullptr;
    if (!texture)
        return {};
    prepared_texture made{{}, uv_set_of(*texture, binding, uv_sets)};
    std::string name = (*texture)["texture"];
    if (const xml_element *sampler = find_by_sid(effect, name)) {
        made.wrap = {wrap_of(sampler->find("wrap_s")), wrap_of(sampler->find("wrap_t"))};
        if (const xml_element *image = sampler->find("instance_image"))
            name = (*image)["url"];
        else if (const xml_element *surface = sampler->find("source"))
            name = surface->text;
    }
    if (const xml_element *surface = find_by_sid(effect, name);
        surface && surface->find("init_from"))
        name = surface->find("init_from")->text;
    made.wrap = {maya_wrap_of(*texture, "U", made.wrap[0]),
                 maya_wrap_of(*texture, "V", made.wrap[1])};
    const xml_element *image = document.look_up(name, "image");
    made.picture = image ? picture_of(*image) : model_picture{name, {}};
    return made;
}

std::string collada_materials::bind(const xml_element &instance, const xml_element &primitive,
                                    const std::vector<size_t> &uv_sets) {
    const xml_element *binding = binding_of(instance, primitive["material"]);
    const xml_element *material =
        document.look_up(binding ? (*binding)["target"] : primitive["material"], "material");
    if (!material)
        return no_material;
    auto [known, is_new] = ids.try_emplace(material, label_of(scene.materials.size()));
    if (!is_new)
        return known->second;
    const xml_element *use = material->child("instance_effect");
    const xml_element *effect = use ? document.look_up((*use)["url"], "effect") : nullptr;
    prepared_material &made = scene.materials.emplace_back();
    made.name = (*material)[(*material)["name"].empty() ? "id" : "name"];
    if (effect) {
        made.color = read_texture(*effect, "diffuse", binding, uv_sets);
        made.opacity = read_texture(*effect, "transparent", binding, uv_sets);
    }
    add(known->second, effect);
    return known->second;
}
