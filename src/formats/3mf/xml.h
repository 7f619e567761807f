/* The elements of an XML document, through expat, within limits. */
#ifndef FORMATS_3MF_XML_H
#define FORMATS_3MF_XML_H

#include "base/span.h"
#include "octray/host.h"

enum {
    XML_MAX_DEPTH = 64,
    XML_MAX_TAG_BYTES = 1 << 20,
};

/* Valid only during its visit. */
typedef struct xml_element {
    const char *name; /* with no prefix */
    span namespace;
    const char **attributes; /* name, value, and so on, and then NULL */
    size_t depth;            /* 0 for the root */
} xml_element;

typedef struct xml_visitor {
    void *context;
    bool (*element)(void *context, const xml_element *element, octray_error *error);
    /* May be NULL. Is told of a prefix before the element that declares it. */
    void (*prefix)(void *context, const char *prefix, const char *namespace);
} xml_visitor;

/* Puts the line before a visit's error. A document type is refused, and so are its entities. */
bool xml_read(span text, const xml_visitor *visitor, const octray_host *host, octray_error *error);

/* By its name in any namespace. NULL if it is absent. */
const char *xml_attribute(const xml_element *element, const char *name);

#endif
