#include "formats/samples.h"

#include <meshoptimizer.h>
#include <stdio.h>
#include <string.h>

/* Floats and integers, little-endian and then big-endian. */
#define F0 "\0\0\0\0"
#define F1 "\0\0\x80\x3f"
#define B1 "\x3f\x80\0\0"
#define BIG(last) "\0\0\0" last
#define SQUARE(one) F0 F0 F0 one F0 F0 one one F0 F0 one F0

static const char obj[] = "# every statement\nmtllib a.mtl\no thing\n"
                          "v 0 0 0 1 0 0\nv 2 0 0\nv 2 2 0 1\nv 1 0,5 0\nv 0 2e0 -.0\n"
                          "vt 0 0\nvt 1 .5 0\nvn 0 0 1\ng a b\nusemtl Red #1\ns off\n"
                          "f 1/1/1 2/2/1 3/1/1 \\\n 4/2/1 5/1/1\r\nl 1 2\ng\nf -1//1 -2//1 -3//1\n";

static const char text_ply[] =
    "ply\nformat ascii 1.0\ncomment a note\nelement vertex 4\nproperty float x\nproperty float y\n"
    "property double z\nproperty list uchar int spare\nproperty float nx\nproperty float ny\n"
    "property float nz\nelement face 2\nproperty list uchar float texcoord\n"
    "property list uchar int vertex_indices\nproperty uchar red\nproperty uchar green\n"
    "property uchar blue\nelement edge 1\nproperty int a\nend_header\n"
    "0 0 0 0 0 0 1\n1 0 0 1 7 0 0 1\n1 1 0 0 0 0 1\n0 1.5 0 0 0 0 1\n"
    "6 0 0 1 0 1 1 3 0 1 2 255 0 0\n0 4 0 1 2 3 0 9 0\n1\n";

static const char binary_ply[] =
    "ply\nformat binary_big_endian 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
    "property float z\nelement tristrips 1\nproperty list int char vertex_indices\n"
    "element face 1\nproperty list uchar ushort vertex_index\nend_header\n" SQUARE(B1)
        BIG("\10") "\1\2\0\3\xff\0\1\2"
                   "\3\0\0\0\1\0\2";

static const char text_off[] = "STCNOFF\n# counts\n3 2 0\n0 0 0 0 0 1 255 0 0 255 0 0\n"
                               "1 0 0 0 0 1 0 9 0 255 1 0\n0 1 0 0 0 1 0 0 9 255 0 1\n"
                               "3 0 1 2 .5 .5 .5\n3 2 1 0\n";

static const char binary_off[] = "OFF BINARY\n" BIG("\4") BIG("\1") BIG("\0") SQUARE(B1) BIG("\4")
    BIG("\0") BIG("\1") BIG("\2") BIG("\3") BIG("\3") B1 F0 B1;

static const char text_stl[] =
    "solid one\n facet normal 0 0 1\n outer loop\n vertex 0 0 0\n vertex 1 0 0\n vertex 1 1 0\n"
    " endloop\n endfacet\nFACET NORMAL 0 0 1 OUTER LOOP VERTEX 0 0 0 VERTEX 1 1 0 VERTEX 0 1 0 "
    "VERTEX -1 .5 0 END LOOP END FACET\nendsolid one\n";

static const char binary_stl[] =
    "solid, though binary, as many programs write it; the header has eighty bytes....\2\0\0\0" F0 F0
        F1 F0 F0 F0 F1 F0 F0 F1 F1 F0 "\0\0" F0 F0 F1 F0 F0 F0 F1 F1 F0 F0 F1 F0 "\0\0";

static const char json[] =
    "{\"faces\":[[0,1,2,3],[0,1,2]],\"vertices\":[[0,0,0],{\"x\":1,\"y\":0,\"z\":0},[1,1,0],"
    "[0,1e0,0]],\"uvs\":[0,0,1,0,1,1,0,1],\"normals\":null,"
    "\"colors\":[[1,0,0],[0,1,0,0.5],[0,0,1],[0,0,0]]}";

/* The buffer is the square's corners, and then the bytes 0, 1, 2 and 3. */
static const char gltf[] =
    "{\"asset\":{\"version\":\"2.0\"},\"scene\":0,\"scenes\":[{\"nodes\":[0]}],\"nodes\":["
    "{\"name\":\"root\",\"children\":[1],\"mesh\":0,\"rotation\":[0,0,1,0],\"scale\":[-1,1,1]},"
    "{\"mesh\":0,\"matrix\":[1,0,0,0,0,1,0,0,0,0,1,0,0,0,5,1],\"extensions\":{"
    "\"EXT_mesh_gpu_instancing\":{\"attributes\":{\"TRANSLATION\":0}}}}],"
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0,\"NORMAL\":0,\"COLOR_0\":2},"
    "\"indices\":1,\"mode\":5,\"material\":0},{\"attributes\":{\"POSITION\":2},\"mode\":6},"
    "{\"attributes\":{\"POSITION\":0},\"mode\":1}]}],\"materials\":[{\"name\":\"glass\"}],"
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":4,\"type\":\"VEC3\"},"
    "{\"bufferView\":1,\"componentType\":5121,\"count\":4,\"type\":\"SCALAR\"},"
    "{\"componentType\":5126,\"count\":4,\"type\":\"VEC3\",\"sparse\":{\"count\":3,\"indices\":"
    "{\"bufferView\":1,\"byteOffset\":1,\"componentType\":5121},\"values\":{\"bufferView\":0}}}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":48,\"byteStride\":12},"
    "{\"buffer\":0,\"byteOffset\":48,\"byteLength\":4}],\"buffers\":[{\"byteLength\":52,\"uri\":"
    "\"data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAACAPwAAgD8AAAAAAAAAAAAAgD8AAAAAAAECAw==\"}]}";

/* The same buffer. An accessor with no view is all zeros, and the bytes are joints and weights. */
static const char rigged_gltf[] =
    "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0,1,4]}],\"nodes\":["
    "{\"mesh\":0,\"skin\":0,\"weights\":[0.5]},{\"children\":[2,3]},{\"scale\":[2,2,2]},{},"
    "{\"mesh\":0,\"extensions\":{\"KHR_node_visibility\":{\"visible\":false}}}],"
    "\"skins\":[{\"joints\":[1,2,3,4]}],\"meshes\":[{\"weights\":[1],\"primitives\":[{"
    "\"attributes\":{\"POSITION\":0,\"NORMAL\":0,\"JOINTS_0\":1,\"WEIGHTS_0\":1,\"TEXCOORD_0\":2},"
    "\"targets\":[{\"POSITION\":0,\"NORMAL\":0}],\"mode\":6,\"material\":0}]}],"
    "\"materials\":[{\"normalTexture\":{\"index\":0,\"extensions\":{\"KHR_texture_transform\":"
    "{\"offset\":[1,0],\"rotation\":0.5,\"scale\":[2,2]}}}}],"
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":4,\"type\":\"VEC3\"},"
    "{\"componentType\":5121,\"count\":4,\"type\":\"VEC4\",\"sparse\":{\"count\":1,\"indices\":"
    "{\"bufferView\":1,\"componentType\":5121},\"values\":{\"bufferView\":1}}},"
    "{\"bufferView\":0,\"componentType\":5123,\"normalized\":true,\"count\":4,\"type\":\"VEC2\"}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":48,\"byteStride\":12},"
    "{\"buffer\":0,\"byteOffset\":48,\"byteLength\":4}],\"buffers\":[{\"byteLength\":52,\"uri\":"
    "\"data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAACAPwAAgD8AAAAAAAAAAAAAgD8AAAAAAAECAw==\"}]}";

/* One grey pixel with alpha, and the markers of a JPEG with no data. */
#define PNG                                                                                        \
    "\x89PNG\r\n\x1a\n"                                                                            \
    "\0\0\0\15\111\110\104\122\0\0\0\1\0\0\0\1\10\4\0\0\0\265\34\14\2"                             \
    "\0\0\0\13\111\104\101\124\170\234\143\150\160\0\0\1\103\0\301\137\324\225\15"                 \
    "\0\0\0\0\111\105\116\104\256\102\140\202"
#define JPEG "\xff\xd8\xff\xe0\0\2\xff\xc0\0\x08\x08\0\1\0\1\3\xff\xda\0\2\xff\xd9"

static const char obj_bundle[] =
    FILE_MARK "kit/a.obj\nmtllib A.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n#MRGB ffff0000ff00ff00ff0000ff\n"
              "vt 0 0\nusemtl leaf\nf 1/1 2/1 3/1\nusemtl bark\nf 3 2 1\n" FILE_MARK
              "kit/a.mtl\nnewmtl leaf\nKd 0 0,5 1\nd 0.5\nmap_Kd -s 2 2 -clamp on maps\\a.png\n"
              "map_d a.png\nnewmtl bark\nTr 0.1\nmap_Kd ../b%20.jpg\nmap_d lost.png\n" FILE_MARK
              "kit/maps/a.png\n" PNG FILE_MARK "b .jpg\n" JPEG;

static const char gltf_bundle[] = FILE_MARK
    "a.gltf\n{\"asset\":{},\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0,"
    "\"TEXCOORD_0\":1,\"TEXCOORD_1\":1},\"mode\":6,\"material\":0}]}],\"materials\":[{"
    "\"alphaMode\":\"MASK\",\"alphaCutoff\":0.1,\"pbrMetallicRoughness\":{\"baseColorFactor\":"
    "[1,0,1,1],\"baseColorTexture\":{\"index\":0,\"texCoord\":1,\"extensions\":{"
    "\"KHR_texture_transform\":{\"scale\":[2,3]}}}},\"normalTexture\":{\"index\":0,\"scale\":2},"
    "\"doubleSided\":true,\"extensions\":{\"KHR_materials_ior\":{\"ior\":0},"
    "\"KHR_materials_sheen\":{\"sheenColorFactor\":[1,1,0],\"sheenColorTexture\":{\"index\":0}}}}],"
    "\"textures\":[{\"source\":0,\"sampler\":0}],\"samplers\":[{\"wrapS\":33071,\"minFilter\":9729}"
    "],\"images\":[{\"uri\":\"a.png\"}],\"accessors\":["
    "{\"bufferView\":0,\"componentType\":5126,\"count\":4,\"type\":\"VEC3\"},"
    "{\"bufferView\":0,\"componentType\":5123,\"count\":4,\"type\":\"VEC2\"}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":48}],\"buffers\":[{\"uri\":\"a.bin\"}]"
    "}" FILE_MARK "a.bin\n" SQUARE(F1) FILE_MARK "a.png\n" PNG;

static const char package_3mf[] = FILE_MARK
    "_rels/.rels\n<R><R Type='/3dmodel' Target='/3D/a.model'/></R>" FILE_MARK
    "3D/a.model\n<model xmlns='c' xmlns:p='/production/' requiredextensions='p' unit='inch'>"
    "<resources><object id='1' name='pair'><components><component objectid='1' "
    "p:path='/3D/b.model'/>"
    "<component objectid='1' p:path='/3D/b.model' transform='-1 0 0 0 1 0 0 0 1 0 0 3'/>"
    "</components></object></resources><build><item objectid='1'/></build></model>" FILE_MARK
    "3D/b.model\n<model><resources><basematerials id='2'><base name='a' displaycolor='#FF0000'/>"
    "</basematerials><colorgroup id='3'><color color='#00FF0080'/></colorgroup>"
    "<texture2d id='4' path='/a.png' tilestyleu='mirror'/><texture2dgroup id='5' texid='4'>"
    "<tex2coord u='0' v='1'/></texture2dgroup><object id='1' pid='2' pindex='0'><mesh><vertices>"
    "<vertex x='0' y='0' z='0'/><vertex x='1' y='0' z='0'/><vertex x='0' y='1' z='0'/></vertices>"
    "<triangles><triangle v1='0' v2='1' v3='2'/><triangle v1='2' v2='1' v3='0' pid='3' p1='0'/>"
    "<triangle v1='0' v2='1' v3='2' pid='5' p1='0' p2='0' p3='0'/></triangles></mesh></object>"
    "</resources></model>" FILE_MARK "a.png\n" PNG;

static const char three_js[] =
    "{\"name\":\"tile\",\"uuid\":\"0\",\"data\":{\"attributes\":{\"position\":{\"array\":"
    "[0,0,0,1,0,0,0,1,0]},\"uv1\":{\"type\":\"Uint8Array\",\"normalized\":true,\"array\":"
    "[0,0,255,0,0,255]}},\"index\":{\"array\":[0,1,2]}}}";

static void append(sample_file *sample, const void *bytes, size_t size) {
    memcpy(sample->bytes + sample->size, bytes, size);
    sample->size += size;
}

static void append_word(sample_file *sample, size_t word) {
    for (int shift = 0; shift < 32; shift += 8)
        sample->bytes[sample->size++] = (char)(word >> shift);
}

static void write_packed_glb(sample_file *sample) {
    static const unsigned indices[] = {0, 1, 2, 0, 2, 3};
    unsigned char packed[512];
    size_t first = meshopt_encodeVertexBuffer(packed, sizeof packed, SQUARE(F1), 4, 12);
    size_t second = meshopt_encodeIndexBuffer(packed + first, sizeof packed - first, indices, 6);
    char text[1024];
    size_t length = snprintf(
        text, sizeof text,
        "{\"asset\":{},\"extensionsRequired\":[\"EXT_meshopt_compression\"],\"buffers\":[{}],"
        "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"indices\":1}]}],"
        "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":4,\"type\":\"VEC3\"},"
        "{\"bufferView\":1,\"componentType\":5123,\"count\":6,\"type\":\"SCALAR\"}],"
        "\"bufferViews\":[{\"extensions\":{\"EXT_meshopt_compression\":{\"buffer\":0,\"count\":4,"
        "\"byteLength\":%zu,\"byteStride\":12,\"mode\":\"ATTRIBUTES\",\"filter\":\"NONE\"}}},"
        "{\"extensions\":{\"EXT_meshopt_compression\":{\"buffer\":0,\"count\":6,"
        "\"byteOffset\":%zu,\"byteLength\":%zu,\"byteStride\":2,\"mode\":\"TRIANGLES\"}}}]}",
        first, first, second);
    append(sample, "glTF\2\0\0\0", 8);
    append_word(sample, 28 + length + first + second);
    append_word(sample, length);
    append(sample, "JSON", 4);
    append(sample, text, length);
    append_word(sample, first + second);
    append(sample, "BIN", 4);
    append(sample, packed, first + second);
}

static void write_wide_obj(sample_file *sample) {
    append(sample, "\xff\xfe", 2);
    for (const char *at = obj; *at; at++)
        append(sample, (char[]){*at, 0}, 2);
}

#define LITERAL(text) .bytes = (text), .size = sizeof(text) - 1

static const struct {
    const char *name, *format;
    size_t triangle_count;
    bool declares_its_size;
    const char *bytes;
    size_t size;
    void (*write)(sample_file *sample);
} recipes[] = {
    {"plain.obj", "obj", 4, false, LITERAL(obj)},
    {"wide.obj", "obj", 4, false, .write = write_wide_obj},
    {"text.ply", "ply", 3, true, LITERAL(text_ply)},
    {"binary.ply", "ply", 4, true, LITERAL(binary_ply)},
    {"text.off", "off", 2, true, LITERAL(text_off)},
    {"binary.off", "off", 2, true, LITERAL(binary_off)},
    {"text.stl", "stl", 3, true, LITERAL(text_stl)},
    {"binary.stl", "stl", 2, true, LITERAL(binary_stl)},
    {"mesh.json", "json", 3, true, LITERAL(json)},
    {"scene.gltf", "gltf", 20, true, LITERAL(gltf)},
    {"rigged.gltf", "gltf", 2, true, LITERAL(rigged_gltf)},
    {"packed.glb", "glb", 2, true, .write = write_packed_glb},
    {"geometry.json", "json", 1, true, LITERAL(three_js)},
    {"obj.files", "obj", 2, false, LITERAL(obj_bundle)},
    {"gltf.files", "gltf", 2, true, LITERAL(gltf_bundle)},
    {"3mf.files", "3mf", 6, true, LITERAL(package_3mf)},
};

bool sample_file_init(sample_file *sample, size_t index) {
    if (index >= sizeof recipes / sizeof *recipes)
        return false;
    *sample =
        (sample_file){recipes[index].name, recipes[index].format, recipes[index].triangle_count,
                      .declares_its_size = recipes[index].declares_its_size};
    if (recipes[index].write)
        recipes[index].write(sample);
    else
        append(sample, recipes[index].bytes, recipes[index].size);
    return true;
}
