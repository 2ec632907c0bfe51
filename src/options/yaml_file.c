#include "options/yaml_file.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>
#include <yaml.h>

#define YAML_HINT                                                                                  \
    "correct the YAML there; indent with spaces and not tabs, and leave out any ``` line"

/* Aliases can make a small file expand without end. */
enum { MAX_DEPTH = 32, MAX_VALUES = 1000000 };

typedef struct {
    yaml_document_t document;
    const char *origin;
    size_t n_values;
    Error *error;
} Reader;

static json_t *convert(Reader *reader, int index, int depth);

static json_t *refuse(Reader *reader, const yaml_node_t *node, const char *problem) {
    error_set(reader->error, ERROR_USAGE, YAML_HINT, "%s, line %zu: %s", reader->origin,
              node->start_mark.line + 1, problem);
    return NULL;
}

static json_t *convert_sequence(Reader *reader, const yaml_node_t *node, int depth) {
    json_auto_t *list = json_array();
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        if (json_array_append_new(list, convert(reader, *item, depth + 1)) != 0)
            return NULL;
    return json_incref(list);
}

static json_t *convert_mapping(Reader *reader, const yaml_node_t *node, int depth) {
    json_auto_t *object = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&reader->document, pair->key);
        if (key->type != YAML_SCALAR_NODE)
            return refuse(reader, key, "a key must be a plain word");
        g_autofree char *name = g_ascii_strdown((const char *)key->data.scalar.value, -1);
        if (json_object_get(object, name))
            return refuse(reader, key, "this key appears twice");
        if (json_object_set_new(object, name, convert(reader, pair->value, depth + 1)) != 0)
            return NULL;
    }
    json_object_update_missing(object, json_object_get(object, "<<")); /* YAML's merge key */
    json_object_del(object, "<<");
    return json_incref(object);
}

static json_t *convert(Reader *reader, int index, int depth) {
    const yaml_node_t *node = yaml_document_get_node(&reader->document, index);
    if (!node)
        return json_null();
    if (depth > MAX_DEPTH || ++reader->n_values > MAX_VALUES)
        return refuse(reader, node, "more than 32 levels or 1,000,000 values");
    if (node->type == YAML_SEQUENCE_NODE)
        return convert_sequence(reader, node, depth);
    if (node->type == YAML_MAPPING_NODE)
        return convert_mapping(reader, node, depth);
    const char *text = (const char *)node->data.scalar.value;
    bool plain = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return plain && (!text[0] || words_contain("~ null", text)) ? json_null() : json_text(text);
}

static bool load(yaml_parser_t *parser, Reader *reader) {
    return yaml_parser_load(parser, &reader->document) ||
           fail(reader->error, ERROR_USAGE, YAML_HINT, "%s, line %zu: %s", reader->origin,
                parser->problem_mark.line + 1, parser->problem);
}

/* A final --- is harmless, but settings behind one would go unread. */
static bool check_no_more(yaml_parser_t *parser, Reader *reader) {
    for (bool ended = false; !ended;) {
        if (!load(parser, reader))
            return false;
        const yaml_node_t *node = yaml_document_get_root_node(&reader->document);
        bool empty = !node || (node->type == YAML_SCALAR_NODE && !node->data.scalar.length);
        ended = !node;
        if (!empty)
            refuse(reader, node, "a second document begins; remove the --- above it");
        yaml_document_delete(&reader->document);
        if (!empty)
            return false;
    }
    return true;
}

json_t *yaml_parse(const char *text, const char *origin, Error *error) {
    /* An old editor's comments are not UTF-8. */
    g_autoptr(GString) plain = g_string_new_take(g_utf8_make_valid(text, -1));
    text_make_spaces_plain(plain);
    yaml_parser_t parser;
    Reader reader = {.origin = origin, .error = error};
    json_auto_t *root = NULL;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)plain->str, plain->len);
    if (load(&parser, &reader)) {
        root = convert(&reader, 1, 0);
        yaml_document_delete(&reader.document);
    }
    bool ok = root && check_no_more(&parser, &reader);
    yaml_parser_delete(&parser);
    return ok ? json_incref(root) : NULL;
}

json_t *yaml_read(const char *path, Error *error) {
    g_autoptr(GString) text = file_read_text(path, error);
    return text ? yaml_parse(text->str, path, error) : NULL;
}
