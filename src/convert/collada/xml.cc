#include "convert/collada/xml.h"

#include <algorithm>
#include <charconv>
#include <expat.h>

#include "base/span.h"
#include "convert/scene/prepared.h"
#include "text/number.h"

extern "C" {
#include "text/utf8.h"
}

namespace {

struct xml_parsing {
    xml_document &document;
    XML_Parser parser;
    size_t skipped_lines;
    std::vector<xml_element *> open = {};
    bool has_ended = false;

    size_t line() const {
        return XML_GetCurrentLineNumber(parser) + skipped_lines;
    }
};

void on_start(void *context, const char *name, const char **attributes) {
    auto &parsing = *static_cast<xml_parsing *>(context);
    if (parsing.open.size() == MOST_DEPTH)
        give_up_at_limit(LIMIT_DEPTH, "line %zu: elements lie more than %d deep in each other",
                         parsing.line(), MOST_DEPTH);
    xml_element *element = parsing.document.add({name});
    element->line = parsing.line();
    for (; *attributes; attributes += 2)
        element->attributes[attributes[0]] = attributes[1];
    if (!parsing.open.empty())
        parsing.open.back()->children.push_back(element);
    parsing.open.push_back(element);
}

void on_end(void *context, const char *) {
    auto &parsing = *static_cast<xml_parsing *>(context);
    std::string &text = parsing.open.back()->text;
    text.erase(text.find_last_not_of(" \t\n") + 1).erase(0, text.find_first_not_of(" \t\n"));
    text.shrink_to_fit();
    parsing.open.pop_back();
    parsing.has_ended = parsing.open.empty();
}

void on_text(void *context, const char *text, int size) {
    static_cast<xml_parsing *>(context)->open.back()->text.append(text, size);
}

/* Takes the first word off the text. Empty at the end. */
std::string_view take_word(std::string_view &rest) {
    auto is_space = [](char byte) { return static_cast<unsigned char>(byte) <= ' '; };
    const char *start = std::find_if_not(rest.begin(), rest.end(), is_space);
    const char *end = std::find_if(start, rest.end(), is_space);
    rest.remove_prefix(end - rest.begin());
    return {start, static_cast<size_t>(end - start)};
}

void write_escaped(std::string &out, std::string_view text) {
    for (char byte : text)
        if (byte == '&' || byte == '<' || byte == '"')
            out += "&#" + std::to_string(byte) + ";";
        else
            out += byte;
}

} // namespace

const std::string &xml_element::operator[](std::string_view attribute) const {
    static const std::string absent;
    auto found = attributes.find(attribute);
    return found == attributes.end() ? absent : found->second;
}

size_t xml_element::whole_number(const char *attribute, size_t absent) const {
    std::string_view rest = (*this)[attribute], word = take_word(rest);
    uint32_t number = 0;
    auto [end, fault] = std::from_chars(word.begin(), word.end(), number);
    if (!word.empty() && (fault != std::errc() || end != word.end()))
        fail(OCTRAY_MALFORMED, std::string("must have a whole number as its ") + attribute);
    return word.empty() ? absent : number;
}

xml_element *xml_element::child(std::string_view wanted) const {
    auto found = std::find_if(children.begin(), children.end(),
                              [&](const xml_element *each) { return each->name == wanted; });
    return found == children.end() ? nullptr : *found;
}

xml_element *xml_element::find(std::string_view wanted) const {
    for (xml_element *each : children)
        if (xml_element *found = each->name == wanted ? each : each->find(wanted))
            return found;
    return nullptr;
}

std::vector<xml_element *> xml_element::all(std::string_view wanted) const {
    std::vector<xml_element *> found;
    std::copy_if(children.begin(), children.end(), std::back_inserter(found),
                 [&](const xml_element *each) { return each->name == wanted; });
    return found;
}

std::vector<std::string_view> xml_element::words() const {
    std::vector<std::string_view> found;
    for (std::string_view rest = text, word; !(word = take_word(rest)).empty();)
        found.push_back(word);
    return found;
}

double xml_element::number_in(std::string_view word) const {
    double number = 0;
    if (number_parse(word.begin(), word.end(), &number) == word.end())
        return number;
    std::string pointed(word);
    std::replace(pointed.begin(), pointed.end(), ',', '.');
    const char *end = pointed.data() + pointed.size();
    if (text.find('.') != text.npos || number_parse(pointed.data(), end, &number) != end)
        fail(OCTRAY_MALFORMED, "has '" + std::string(word.substr(0, 40)) + "' for a number");
    return number;
}

std::vector<double> xml_element::numbers() const {
    /* A copy without the text spares each decimal comma a search for points in it. */
    xml_element commas{name, {}, {}, {}, line};
    const xml_element &notation = text.find('.') == text.npos ? commas : *this;
    std::vector<double> found;
    for (std::string_view rest = text, word; !(word = take_word(rest)).empty();)
        found.push_back(notation.number_in(word));
    return found;
}

std::vector<int32_t> xml_element::integers() const {
    std::vector<int32_t> found;
    for (std::string_view rest = text, word; !(word = take_word(rest)).empty();) {
        auto [end, fault] = std::from_chars(word.begin(), word.end(), found.emplace_back());
        if (fault != std::errc() || end != word.end())
            fail(OCTRAY_MALFORMED, "has '" + std::string(word.substr(0, 40)) + "' for an index");
    }
    return found;
}

void xml_element::fail(octray_error_kind kind, const std::string &fault) const {
    give_up_at_line(line, kind, "<%.60s> %s", name.c_str(), fault.c_str());
}

/* Space before the declaration and whatever follows the root do no harm. */
xml_document::xml_document(std::string_view text) {
    const char *at = std::find(text.begin(), text.end(), '<');
    xml_parsing parsing{*this, XML_ParserCreate("UTF-8"),
                        span_line_at({text.begin(), text.end()}, at) - 1};
    XML_SetUserData(parsing.parser, &parsing);
    XML_SetElementHandler(parsing.parser, on_start, on_end);
    XML_SetCharacterDataHandler(parsing.parser, on_text);
    std::vector<char> block(256 << 10);
    while (!parsing.has_ended) {
        char *out = block.data();
        while (at < text.end() && out + UTF8_MAX_LENGTH <= block.data() + block.size())
            if (static_cast<unsigned char>(*at) < 0x80)
                *out++ = *at++;
            else
                out = utf8_encode(out, utf8_decode(&at, text.end()));
        if (!XML_Parse(parsing.parser, block.data(), static_cast<int>(out - block.data()),
                       at == text.end()) &&
            !parsing.has_ended)
            give_up_at_line(parsing.line(), OCTRAY_MALFORMED, "the XML is damaged or cut short: %s",
                            XML_ErrorString(XML_GetErrorCode(parsing.parser)));
    }
    XML_ParserFree(parsing.parser);
}

xml_element &xml_document::root() {
    return elements.front();
}

xml_element *xml_document::add(xml_element element) {
    return &elements.emplace_back(std::move(element));
}

void xml_write(std::string &out, const xml_element &element) {
    out += "<" + element.name;
    for (const auto &[name, value] : element.attributes) {
        write_escaped(out.append(" ").append(name).append("=\""), value);
        out += '"';
    }
    write_escaped(out += '>', element.text);
    for (const xml_element *child : element.children)
        xml_write(out, *child);
    out += "</" + element.name + ">";
}
