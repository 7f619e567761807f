/* The tree of records that an FBX file is, in binary or as text. Values stay as the file has them
 * until they are asked for, so that most are only copied. Damage makes these give up. */
#ifndef CONVERT_FBX_RECORDS_H
#define CONVERT_FBX_RECORDS_H

#include <deque>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "octray/error.h"

struct fbx_record {
    std::string_view name;
    std::string_view values = {}; /* still encoded */
    size_t value_count = 0;       /* in a binary file */
    bool has_block = false;
    std::vector<fbx_record> children = {};

    /* The first of that name, or nullptr. */
    const fbx_record *child(std::string_view wanted) const;
    /* Its children, or none. */
    const std::vector<fbx_record> &children_of(std::string_view wanted) const;
};

struct fbx_value {
    std::string_view encoded;
    std::string_view text; /* of a string */
    double number;         /* or NaN */
    int64_t integer;
};

using fbx_field = std::variant<int64_t, int32_t, std::string_view>;

class fbx_file {
  public:
    /* Borrows the bytes. Refuses versions before 7. */
    explicit fbx_file(std::string_view whole);

    fbx_record root;

    /* There are at least `least`. */
    std::vector<fbx_value> values(const fbx_record &record, size_t least) const;
    std::vector<double> array(const fbx_record &record) const;

    void set_values(fbx_record &record, const std::vector<fbx_field> &fields);
    void set_array(fbx_record &record, const std::vector<float> &whole_numbers);

    /* The tree as it now is, in the file's own encoding. */
    std::string encode() const;

    [[noreturn]] void fail(const fbx_record &record, octray_error_kind kind,
                           const std::string &fault) const;

  private:
    [[noreturn]] void fail_at(const char *place, octray_error_kind kind,
                              const std::string &fault) const;
    std::string_view take(std::string_view &rest, size_t size) const;
    uint64_t take_size(std::string_view &rest) const;
    fbx_value take_binary_value(std::string_view &rest) const;
    std::string_view take_token(std::string_view &rest) const;
    std::vector<double> binary_array(const fbx_record &record) const;
    std::vector<double> text_array(const fbx_record &record) const;
    void parse_binary(std::string_view &rest, fbx_record &parent, size_t depth) const;
    void parse_text(std::string_view &rest, fbx_record &parent, size_t depth) const;
    void encode_binary(std::string &out, const fbx_record &parent) const;

    std::string_view bytes;
    bool is_binary;
    size_t size_bytes = 4;         /* of each size in a binary record's header */
    std::deque<std::string> added; /* what changed records point into */
};

#endif
