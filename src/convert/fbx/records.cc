#include "convert/fbx/records.h"

#include <charconv>
#include <cmath>
#include <zlib.h>

#include "base/span.h"
#include "convert/scene/prepared.h"
#include "formats/common/scalar.h"
#include "text/number.h"

namespace {

constexpr std::string_view binary_mark = "Kaydara FBX Binary";
constexpr size_t byte_order_offset = 22, version_offset = 23, header_bytes = 27;
constexpr size_t array_header_bytes = 12;
constexpr int64_t first_version = 7000, first_wide_version = 7500;
constexpr size_t most_deflation = 1032; /* that zlib can reach */

/* An array has its items' code in lower case. */
std::optional<scalar_type> type_of(char code) {
    static const scalar_type types[] = {SCALAR_UINT8, SCALAR_UINT8,   SCALAR_INT16,  SCALAR_INT32,
                                        SCALAR_INT64, SCALAR_FLOAT32, SCALAR_FLOAT64};
    size_t index = std::string_view("BCYILFD").find(static_cast<char>(toupper(code)));
    return index < std::size(types) ? std::optional(types[index]) : std::nullopt;
}

template <typename Number> std::string bytes_of(Number value) {
    return {reinterpret_cast<const char *>(&value), sizeof value};
}

bool is_space(char byte) {
    return static_cast<unsigned char>(byte) <= ' ';
}

bool ends_word(char byte) {
    return is_space(byte) || byte == ',' || byte == '{' || byte == '}' || byte == ';' ||
           byte == ':';
}

double number_in(std::string_view word) {
    double number = NAN;
    return number_parse(word.begin(), word.end(), &number) == word.end() ? number : NAN;
}

void check_version(int64_t version) {
    if (version < first_version)
        give_up(OCTRAY_UNSUPPORTED,
                "this is an FBX file of version %lld, and only those from %lld on are read; export "
                "it again as FBX 2011 or later, or as GLB",
                static_cast<long long>(version), static_cast<long long>(first_version));
}

void check_depth(size_t depth) {
    if (depth > MOST_DEPTH)
        give_up_at_limit(LIMIT_DEPTH, "records lie more than %d deep in each other", MOST_DEPTH);
}

void encode_text(std::string &out, const fbx_record &parent) {
    for (const fbx_record &record : parent.children) {
        out.append(record.name).append(": ").append(record.values);
        out += record.has_block ? " {\n" : "\n";
        encode_text(out, record);
        out += record.has_block ? "}\n" : "";
    }
}

} // namespace

const fbx_record *fbx_record::child(std::string_view wanted) const {
    for (const fbx_record &record : children)
        if (record.name == wanted)
            return &record;
    return nullptr;
}

const std::vector<fbx_record> &fbx_record::children_of(std::string_view wanted) const {
    static const std::vector<fbx_record> none;
    const fbx_record *found = child(wanted);
    return found ? found->children : none;
}

void fbx_file::fail_at(const char *place, octray_error_kind kind, const std::string &fault) const {
    if (is_binary)
        give_up_at_offset(place - bytes.data(), kind, "%s", fault.c_str());
    give_up_at_line(span_line_at({bytes.begin(), bytes.end()}, place), kind, "%s", fault.c_str());
}

void fbx_file::fail(const fbx_record &record, octray_error_kind kind,
                    const std::string &fault) const {
    fail_at(record.name.data(), kind,
            "the FBX record '" + std::string(record.name.substr(0, 60)) + "' " + fault);
}

std::string_view fbx_file::take(std::string_view &rest, size_t size) const {
    if (size > rest.size())
        fail_at(rest.data(), OCTRAY_MALFORMED, "the FBX file is cut short or damaged");
    std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
}

uint64_t fbx_file::take_size(std::string_view &rest) const {
    const char *size = take(rest, size_bytes).data();
    return size_bytes == 4 ? load_32(size, false) : load_64(size, false);
}

/* An empty record ends a block. */
void fbx_file::parse_binary(std::string_view &rest, fbx_record &parent, size_t depth) const {
    check_depth(depth);
    while (uint64_t end = take_size(rest)) {
        fbx_record &record = parent.children.emplace_back();
        std::string_view body = take(rest, end - (rest.data() - bytes.data()));
        record.value_count = take_size(body);
        uint64_t values_size = take_size(body);
        record.name = take(body, static_cast<uint8_t>(take(body, 1)[0]));
        record.values = take(body, values_size);
        record.has_block = !body.empty();
        if (record.has_block)
            parse_binary(body, record, depth + 1);
    }
}

/* A string, a word, a key with its colon, a comma or a brace. Empty at the end. */
std::string_view fbx_file::take_token(std::string_view &rest) const {
    while (!rest.empty() && (is_space(rest[0]) || rest[0] == ';'))
        take(rest, rest[0] == ';' ? std::min(rest.find_first_of("\r\n"), rest.size()) : 1);
    if (rest.empty() || ends_word(rest[0]))
        return take(rest, rest.empty() ? 0 : 1);
    if (rest[0] == '"')
        return take(rest, std::min(rest.find('"', 1), rest.size()) + 1);
    size_t size = 0;
    while (size < rest.size() && !ends_word(rest[size]))
        size++;
    return take(rest, size + (size < rest.size() && rest[size] == ':'));
}

void fbx_file::parse_text(std::string_view &rest, fbx_record &parent, size_t depth) const {
    check_depth(depth);
    fbx_record *open = nullptr;
    for (;;) {
        std::string_view token = take_token(rest);
        if (token == (depth > 0 ? "}" : ""))
            return;
        if (token.empty())
            fail_at(token.data(), OCTRAY_MALFORMED, "the FBX file is cut short");
        if (token.back() == ':') {
            open = &parent.children.emplace_back(fbx_record{token.substr(0, token.size() - 1)});
        } else if (!open || token == "}") {
            fail_at(token.data(), OCTRAY_MALFORMED,
                    "expected the name of an FBX record, not '" + std::string(token.substr(0, 40)) +
                        "'");
        } else if (token == "{") {
            open->has_block = true;
            parse_text(rest, *open, depth + 1);
            const fbx_record *version = depth == 0 ? open->child("FBXVersion") : nullptr;
            if (version)
                check_version(values(*version, 1)[0].integer);
            open = nullptr;
        } else {
            const char *start = open->values.empty() ? token.begin() : open->values.begin();
            open->values = {start, static_cast<size_t>(token.end() - start)};
        }
    }
}

fbx_file::fbx_file(std::string_view whole)
    : bytes(whole), is_binary(whole.substr(0, binary_mark.size()) == binary_mark) {
    std::string_view rest = bytes;
    if (!is_binary) {
        take(rest, rest.substr(0, 3) == "\xef\xbb\xbf" ? 3 : 0);
        parse_text(rest, root, 0);
        return;
    }
    std::string_view header = take(rest, header_bytes);
    if (header[byte_order_offset - 2] != 0)
        fail_at(&header[byte_order_offset - 2], OCTRAY_MALFORMED,
                "the header of the binary FBX file is damaged, as if it had been saved as text");
    int64_t version = load_32(&header[version_offset], header[byte_order_offset] != 0);
    check_version(version);
    if (header[byte_order_offset] != 0)
        give_up(OCTRAY_UNSUPPORTED, "this FBX file is big-endian, which is not read; export it "
                                    "again on a present-day computer");
    size_bytes = version >= first_wide_version ? 8 : 4;
    parse_binary(rest, root, 0);
}

fbx_value fbx_file::take_binary_value(std::string_view &rest) const {
    const char *start = rest.data();
    fbx_value value{{}, {}, NAN, 0};
    char code = take(rest, 1)[0];
    std::optional<scalar_type> type = type_of(code);
    if (code == 'S' || code == 'R') {
        value.text = take(rest, load_32(take(rest, 4).data(), false));
    } else if (!type) {
        fail_at(start, OCTRAY_MALFORMED, "a value of the FBX file is of no known type");
    } else if (islower(code)) {
        take(rest, load_32(take(rest, array_header_bytes).data() + 8, false));
    } else {
        const char *item = take(rest, scalar_size(*type)).data();
        value.number = scalar_load(item, *type, false);
        value.integer = *type == SCALAR_INT64 ? static_cast<int64_t>(load_64(item, false))
                                              : std::llround(value.number);
    }
    value.encoded = {start, static_cast<size_t>(rest.data() - start)};
    return value;
}

std::vector<fbx_value> fbx_file::values(const fbx_record &record, size_t least) const {
    std::vector<fbx_value> found;
    for (std::string_view rest = record.values; !rest.empty();) {
        if (is_binary) {
            found.push_back(take_binary_value(rest));
        } else if (std::string_view token = take_token(rest); token != ",") {
            std::string_view text = token[0] == '"' ? token.substr(1, token.size() - 2) : "";
            found.push_back({token, text, number_in(token), 0});
            std::from_chars(token.begin(), token.end(), found.back().integer);
        }
    }
    if (found.size() < least)
        fail(record, OCTRAY_MALFORMED, "has too few values");
    return found;
}

std::vector<double> fbx_file::binary_array(const fbx_record &record) const {
    std::string_view rest = values(record, 1)[0].encoded;
    char code = take(rest, 1)[0];
    std::optional<scalar_type> type = type_of(code);
    if (!type || !islower(code))
        fail(record, OCTRAY_MALFORMED, "is no array");
    const char *header = take(rest, array_header_bytes).data();
    size_t count = load_32(header, false), item_size = scalar_size(*type);
    std::string unpacked;
    if (load_32(header + 4, false) != 0 && count * item_size / most_deflation <= rest.size()) {
        uLongf size = count * item_size;
        unpacked.resize(size);
        int status = uncompress(reinterpret_cast<Bytef *>(unpacked.data()), &size,
                                reinterpret_cast<const Bytef *>(rest.data()), rest.size());
        rest = {unpacked.data(), status == Z_OK ? size : 0};
    }
    if (rest.size() != count * item_size)
        fail(record, OCTRAY_MALFORMED, "does not hold the numbers that it declares");
    std::vector<double> numbers(count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = scalar_load(&rest[i * item_size], *type, false);
    return numbers;
}

std::vector<double> fbx_file::text_array(const fbx_record &record) const {
    std::vector<double> numbers;
    const fbx_record *items = record.child("a");
    for (std::string_view rest = items ? items->values : ""; !rest.empty();) {
        std::string_view token = take_token(rest);
        if (token != "," &&
            number_parse(token.begin(), token.end(), &numbers.emplace_back()) != token.end())
            fail_at(token.data(), OCTRAY_MALFORMED,
                    "expected a number, not '" + std::string(token.substr(0, 40)) + "'");
    }
    if (record.values != "*" + std::to_string(numbers.size()))
        fail(record, OCTRAY_MALFORMED,
             "has " + std::to_string(numbers.size()) + " numbers, but declares '" +
                 std::string(record.values.substr(0, 20)) +
                 "'; decimal commas cannot be told from those between numbers");
    return numbers;
}

std::vector<double> fbx_file::array(const fbx_record &record) const {
    return is_binary ? binary_array(record) : text_array(record);
}

void fbx_file::set_values(fbx_record &record, const std::vector<fbx_field> &fields) {
    std::string &encoded = added.emplace_back();
    for (const fbx_field &field : fields) {
        encoded += is_binary || encoded.empty() ? "" : ",";
        if (const auto *id = std::get_if<int64_t>(&field))
            encoded += is_binary ? "L" + bytes_of(*id) : std::to_string(*id);
        else if (const auto *number = std::get_if<int32_t>(&field))
            encoded += is_binary ? "I" + bytes_of(*number) : std::to_string(*number);
        else if (std::string text(std::get<std::string_view>(field)); is_binary)
            encoded += "S" + bytes_of<uint32_t>(text.size()) + text;
        else
            encoded += '"' + text + '"';
    }
    record.values = encoded;
    record.value_count = fields.size();
}

void fbx_file::set_array(fbx_record &record, const std::vector<float> &whole_numbers) {
    size_t count = whole_numbers.size();
    std::string &encoded = added.emplace_back();
    if (is_binary) {
        encoded = "f" + bytes_of<uint32_t>(count) + bytes_of<uint32_t>(0) +
                  bytes_of<uint32_t>(count * sizeof(float));
        encoded.append(reinterpret_cast<const char *>(whole_numbers.data()), count * sizeof(float));
        record = {record.name, encoded, 1};
        return;
    }
    for (float number : whole_numbers)
        encoded.append(encoded.empty() ? "" : ",").append(std::to_string(std::lround(number)));
    record.values = added.emplace_back("*" + std::to_string(count));
    record.children = {{"a", encoded}};
}

void fbx_file::encode_binary(std::string &out, const fbx_record &parent) const {
    for (const fbx_record &record : parent.children) {
        size_t start = out.size();
        for (uint64_t size : {size_t{0}, record.value_count, record.values.size()})
            out.append(bytes_of(size), 0, size_bytes);
        out.append(1, static_cast<char>(record.name.size())).append(record.name);
        out.append(record.values);
        if (record.has_block)
            encode_binary(out, record);
        out.replace(start, size_bytes, bytes_of<uint64_t>(out.size()), 0, size_bytes);
    }
    out.append(3 * size_bytes + 1, '\0');
}

std::string fbx_file::encode() const {
    std::string out(bytes.substr(0, is_binary ? header_bytes : 0));
    if (is_binary)
        encode_binary(out, root);
    else
        encode_text(out, root);
    return out;
}
