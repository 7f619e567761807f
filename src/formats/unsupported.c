/* Files that people upload and that are not read, each refused by name and with what to do. */
#include "formats/common/scalar.h"
#include "formats/common/tokenizer.h"
#include "formats/readers.h"
#include "text/utf8.h"

enum {
    PROBE_BYTES = 4096,
    IGES_CARD_BYTES = 80,
    LONGEST_PATH = 255,
    POINT_LINES_PROBED = 8,
};

static const char convert[] = "open it in Blender and export it as GLB, OBJ, PLY or STL";
static const char tessellate[] =
    "it holds curved surfaces, so mesh it in a CAD program such as FreeCAD and export it as STL";
static const char slice[] = "open it in a slicer or MeshLab and export it as STL or OBJ";
static const char unpack[] = "unpack it and upload the mesh file itself, plain or gzipped once";
static const char reconstruct[] = "it has no surface, so make one first, as with Poisson "
                                  "reconstruction in MeshLab or Open3D";
static const char no_mesh[] = "upload a mesh, such as a GLB, OBJ, PLY, STL or FBX file";
static const char as_heightmap[] =
    "send it in a form with the part 'heightmap' to make a terrain of it";
static const char download[] = "a download probably saved the page about the file, so fetch the "
                               "raw file and upload that";

typedef struct unsupported_kind {
    const char *start; /* in lower case; after white space, if it is text */
    const char *mark;  /* that must also be near the start or the end, or NULL */
    const char *name, *advice;
} unsupported_kind;

static const unsupported_kind kinds[] = {
    {"<", "<X3D", "an X3D file", convert},
    {"<", "<amf", "an AMF file", slice},
    {"<", "3dmanufacturing", "the model part of a 3MF file", "upload the whole 3MF file"},
    {"<", "<VTKFile", "a VTK file", "open it in ParaView and save its surface as PLY"},
    {"<!doctype html", NULL, "an HTML page", download},
    {"<html", NULL, "an HTML page", download},
    {"<", "<html", "an HTML page", download},
    {"<", "<head", "an HTML page", download},
    {"<", "<body", "an HTML page", download},
    {"<?xml", NULL, "an XML document", no_mesh},
    {"pxr-usdc", NULL, "a USD file", convert},
    {"#usda", NULL, "a USD file", convert},
    {"iso-10303-21", "'IFC", "an IFC (STEP) file", "convert it to OBJ or GLB with IfcConvert"},
    {"iso-10303-21", NULL, "a STEP file", tessellate},
    {"3d geometry file format", NULL, "a Rhino 3DM file", "export it from Rhino as OBJ or STL"},
    {"0", "SECTION", "a DXF drawing", convert},
    {"blender-", NULL, "a Blender file", convert},
    {"blender_", NULL, "a Blender file", convert},
    {"blender17-", NULL, "a Blender file", convert},
    {"\x28\xb5\x2f\xfd", NULL, "Zstandard data, such as a compressed Blender file",
     "export it from Blender as GLB, or unpack it if it is another kind of file"},
    {"mm", "==", "a 3DS file", "open it in MeshLab and export it as OBJ"},
    {"#vrml", NULL, "a VRML file", "open it in MeshLab and export it as OBJ"},
    {"# vtk datafile", NULL, "a VTK file", "open it in ParaView and save its surface as PLY"},
    {"version https://git-lfs", NULL, "a Git LFS pointer",
     "run git lfs pull to fetch the real file, and upload that"},
    {"lasf", NULL, "a LAS point cloud", reconstruct},
    {"astm-e57", NULL, "an E57 point cloud", reconstruct},
    {"# .pcd", NULL, "a PCD point cloud", reconstruct},
    {"version", "\nFIELDS ", "a PCD point cloud", reconstruct},
    {"\x1f\x8b", NULL, "gzip data", unpack},
    {"\xfd"
     "7zxz",
     NULL, "an XZ archive", unpack},
    {"bzh", "1AY&SY", "a bzip2 archive", unpack},
    {"7z\xbc\xaf", NULL, "a 7-Zip archive", unpack},
    {"rar!\x1a", NULL, "a RAR archive", unpack},
    {"\x89png", NULL, "a PNG picture",
     "send it in a form with the part 'heightmap' to make a terrain of it, or store it with POST "
     "/images"},
    {"\xff\xd8\xff", NULL, "a JPEG picture", "store it with POST /images"},
    {"%pdf-", NULL, "a PDF document", no_mesh},
    {"\x93numpy", NULL, "a NumPy array", "send vertices and triangles as a JSON mesh, or as PLY"},
};

static bool is_tar(span file) {
    enum {
        MAGIC_OFFSET = 257
    };
    span magic = {span_head(file, MAGIC_OFFSET).end, file.end};
    return span_begins(magic, "ustar") && memchr(file.start, 0, MAGIC_OFFSET);
}

/* In either byte order, and as BigTIFF too. */
static bool is_tiff(span file) {
    bool is_big_endian = span_begins(file, "mm");
    if (span_size(file) < 4 || !(is_big_endian || span_begins(file, "ii")))
        return false;
    uint16_t version = load_16(file.start + 2, is_big_endian);
    return version == 42 || version == 43;
}

static const unsupported_kind *identify(span file) {
    static const unsupported_kind tar = {.name = "a tar archive", .advice = unpack};
    static const unsupported_kind tiff = {.name = "a TIFF picture", .advice = as_heightmap};
    if (is_tar(file))
        return &tar;
    if (is_tiff(file))
        return &tiff;
    span head = span_head(file, PROBE_BYTES), tail = {file.end - span_size(head), file.end};
    head.start += utf8_mark_length(head.start, span_size(head));
    while (head.start < head.end &&
           (class_of(*head.start) == BYTE_BLANK || is_line_break(*head.start)))
        head.start++;
    for (const unsupported_kind *kind = kinds; kind < kinds + LENGTH_OF(kinds); kind++)
        if (span_begins(head, kind->start) &&
            (!kind->mark || span_holds(head, kind->mark) || span_holds(tail, kind->mark)))
            return kind;
    return NULL;
}

static bool refuse(const char *name, const char *advice, octray_error *error) {
    return octray_fail(error, OCTRAY_UNSUPPORTED, "this is %s, which is not read; %s", name,
                       advice);
}

bool looks_unsupported(span file) {
    return identify(file) != NULL;
}

bool refuse_unsupported(mesh_reader *reader, octray_error *error) {
    const unsupported_kind *kind = identify(reader->file);
    return refuse(kind->name, kind->advice, error);
}

static bool is_row_of_numbers(tokenizer cursor) {
    const char *end = token_line_end(&cursor);
    size_t count = 0;
    for (bool in_number = false; cursor.at < end; cursor.at++) {
        bool is_part = is_digit(*cursor.at) || (*cursor.at && strchr("+-.eE", *cursor.at));
        if (!is_part && class_of(*cursor.at) != BYTE_BLANK && *cursor.at != ',' &&
            *cursor.at != ';')
            return false;
        count += is_part && !in_number;
        in_number = is_part;
    }
    return count >= 3;
}

/* XYZ, PTS and CSV: rows of numbers, after a first line that may be a count or a heading. */
static bool is_list_of_points(span file) {
    tokenizer cursor = tokenizer_of(file);
    size_t lines = 0;
    for (; lines < POINT_LINES_PROBED && token_seek(&cursor); lines++, token_skip_line(&cursor))
        if (lines > 0 && !is_row_of_numbers(cursor))
            return false;
    return lines > 1;
}

static bool is_file_name(span file) {
    tokenizer cursor = tokenizer_of(file);
    return span_size(file) <= LONGEST_PATH && token_count(&cursor) == 1 && cursor.at == file.end &&
           span_holds(file, ".");
}

bool refuse_unknown(mesh_reader *reader, octray_error *error) {
    span file = reader->file;
    if (reader->is_text && span_holds(span_head(file, PROBE_BYTES), "newmtl "))
        return refuse("an MTL material library", "upload the OBJ file that goes with it", error);
    span first_card = span_head(file, IGES_CARD_BYTES);
    if (span_holds(first_card, "S      1") || span_holds(first_card, "S0000001"))
        return refuse("an IGES file", tessellate, error);
    if (reader->is_text && is_list_of_points(file))
        return refuse("a point cloud, as rows of numbers", reconstruct, error);
    if (reader->is_text && is_file_name(file))
        return octray_fail(error, OCTRAY_MALFORMED,
                           "'%s' looks like a file's name, not its content",
                           token_quote(file).text);
    return reader_fail(reader, file.start, error, OCTRAY_MALFORMED,
                       "the file is not a mesh in any format that is read, or is cut "
                       "short before its first vertex; it begins '%s'",
                       token_quote(file).text);
}
