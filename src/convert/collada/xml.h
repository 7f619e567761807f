/* An XML document as a tree, read by expat. Faults make these give up. */
#ifndef CONVERT_COLLADA_XML_H
#define CONVERT_COLLADA_XML_H

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "octray/error.h"

struct xml_element {
    std::string name;
    std::map<std::string, std::string, std::less<>> attributes = {};
    std::string text = {};
    std::vector<xml_element *> children = {}; /* which other elements may share */
    size_t line = 0;

    /* Empty if it is absent. */
    const std::string &operator[](std::string_view attribute) const;
    size_t whole_number(const char *attribute, size_t absent) const;

    /* The first of that name, or nullptr. `find` looks at every depth. */
    xml_element *child(std::string_view wanted) const;
    xml_element *find(std::string_view wanted) const;
    std::vector<xml_element *> all(std::string_view wanted) const;

    /* Of its text. Numbers may have decimal commas. */
    std::vector<std::string_view> words() const;
    std::vector<double> numbers() const;
    std::vector<int32_t> integers() const;
    double number_in(std::string_view word) const;

    [[noreturn]] void fail(octray_error_kind kind, const std::string &fault) const;
};

/* Owns its elements. */
class xml_document {
  public:
    /* Bytes that are not UTF-8 are taken as Latin-1, whatever the text declares. */
    explicit xml_document(std::string_view text);

    xml_element &root();
    xml_element *add(xml_element element);

  private:
    std::deque<xml_element> elements;
};

void xml_write(std::string &out, const xml_element &element);

#endif
