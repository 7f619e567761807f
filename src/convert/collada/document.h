/* A COLLADA document's references and arrays. */
#ifndef CONVERT_COLLADA_DOCUMENT_H
#define CONVERT_COLLADA_DOCUMENT_H

#include "convert/collada/xml.h"
#include "convert/scene/prepared.h"

class collada_document : public xml_document {
  public:
    explicit collada_document(std::string_view text);

    /* The element of that name whose ID the URL gives, or nullptr. */
    xml_element *look_up(std::string_view url, const char *name) const;
    /* The same for an attribute that must lead somewhere. */
    xml_element &follow(const xml_element &from, const char *attribute, const char *name) const;
    /* The <source> of the owner's <input> that has this semantic. */
    xml_element &source_of(const xml_element &owner, const char *semantic) const;

    /* A <source>'s array, of whichever type. */
    xml_element &array_of(const xml_element &source) const;
    std::vector<vector3> points_of(const xml_element &source) const;

    /* Makes a <source> of numbers claim no more than it has, since Assimp takes it at its word.
     * Returns the count of its items. */
    size_t correct_counts(const xml_element &source) const;

  private:
    void index(xml_element &element);

    std::map<std::pair<std::string, std::string>, xml_element *> by_id;
};

/* Undoes percent-escapes. */
std::string unescaped(std::string_view url);

#endif
