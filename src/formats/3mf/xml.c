#include "formats/3mf/xml.h"

#include <expat.h>

#include "formats/common/reader.h"

/* Between a namespace and a name. It is in neither. */
static const char separator = '\n';

typedef struct xml_reading {
    XML_Parser parser;
    const xml_visitor *visitor;
    octray_error *error;
    size_t depth;
    bool failed;
} xml_reading;

static const char *local_name(const char *name) {
    const char *mark = strrchr(name, separator);
    return mark ? mark + 1 : name;
}

const char *xml_attribute(const xml_element *element, const char *name) {
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (**pair == *name && strcmp(*pair, name) == 0)
            return pair[1];
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (strcmp(local_name(*pair), name) == 0)
            return pair[1];
    return NULL;
}

/* For an error that is filled. Is false. */
static bool fail_here(xml_reading *reading) {
    octray_error *error = reading->error;
    size_t line = XML_GetCurrentLineNumber(reading->parser);
    reading->failed = true;
    XML_StopParser(reading->parser, XML_FALSE);
    return is_fault_of_file(error) &&
           octray_fail_at_line(error, line, error->kind, "line %zu: %s", line, error->message);
}

static void start_element(void *context, const char *name, const char **attributes) {
    xml_reading *reading = context;
    const char *own = local_name(name);
    xml_element element = {own, {name, own - (own > name)}, attributes, reading->depth++};
    bool ok = element.depth < XML_MAX_DEPTH ||
              octray_fail_limit(reading->error, "depth", "the XML's elements lie more than %d deep",
                                XML_MAX_DEPTH);
    if (!ok || !reading->visitor->element(reading->visitor->context, &element, reading->error))
        fail_here(reading);
}

static void end_element(void *context, const char *name) {
    (void)name;
    ((xml_reading *)context)->depth--;
}

static void start_prefix(void *context, const char *prefix, const char *namespace) {
    const xml_visitor *visitor = ((const xml_reading *)context)->visitor;
    if (visitor->prefix && prefix && namespace)
        visitor->prefix(visitor->context, prefix, namespace);
}

static void refuse_doctype(void *context, const char *name, const char *system, const char *public,
                           int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    xml_reading *reading = context;
    octray_error_set(reading->error, OCTRAY_INVALID, "the XML may not have a DOCTYPE");
    fail_here(reading);
}

static bool explain(xml_reading *reading) {
    if (reading->failed)
        return false;
    enum XML_Error code = XML_GetErrorCode(reading->parser);
    octray_error_set(reading->error,
                     code == XML_ERROR_NO_MEMORY ? OCTRAY_NO_MEMORY : OCTRAY_MALFORMED,
                     "the XML cannot be read: %s", XML_ErrorString(code));
    return fail_here(reading);
}

/* Expat reads an unfinished tag again from its start for each block. */
static bool feed(xml_reading *reading, span text, const octray_host *host) {
    for (span block = {text.start, text.start};;) {
        block = span_head((span){block.end, text.end}, BLOCK_BYTES);
        if (!octray_keep_going(host, reading->error))
            return false;
        if (XML_Parse(reading->parser, block.start, (int)span_size(block), block.end == text.end) !=
            XML_STATUS_OK)
            return explain(reading);
        if (block.end == text.end)
            return true;
        XML_Index done = XML_GetCurrentByteIndex(reading->parser);
        if (done >= 0 && block.end - text.start - done > XML_MAX_TAG_BYTES)
            return octray_fail_limit(reading->error, "tag",
                                     "a tag or a comment in the XML has more than %d bytes",
                                     XML_MAX_TAG_BYTES);
    }
}

bool xml_read(span text, const xml_visitor *visitor, const octray_host *host, octray_error *error) {
    xml_reading reading = {XML_ParserCreateNS(NULL, separator), visitor, .error = error};
    if (!reading.parser)
        return octray_fail(error, OCTRAY_NO_MEMORY, "there is no memory for the XML parser");
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, start_element, end_element);
    XML_SetStartNamespaceDeclHandler(reading.parser, start_prefix);
    XML_SetStartDoctypeDeclHandler(reading.parser, refuse_doctype);
    bool ok = feed(&reading, text, host);
    XML_ParserFree(reading.parser);
    return ok;
}
