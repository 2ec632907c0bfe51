#include "report/yaml_file.h"

#include "base/file.h"

#include <yaml.h>

static int add_scalar(yaml_document_t *document, const char *text, yaml_scalar_style_t style) {
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1, style);
}

static int add_value(yaml_document_t *document, json_t *value) {
    if (json_is_array(value)) {
        int list = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
        for (size_t i = 0; i < json_array_size(value); i++)
            yaml_document_append_sequence_item(document, list,
                                               add_value(document, json_array_get(value, i)));
        return list;
    }
    if (json_is_object(value)) {
        int mapping = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
        const char *key = NULL;
        json_t *item = NULL;
        json_object_foreach (value, key, item) {
            int name = add_scalar(document, key, YAML_PLAIN_SCALAR_STYLE);
            yaml_document_append_mapping_pair(document, mapping, name, add_value(document, item));
        }
        return mapping;
    }
    if (json_is_string(value)) /* quoted, or nobelium would be read as false */
        return add_scalar(document, json_string_value(value), YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    /* YAML 1.1 takes 1e-9 for a word: a real needs its point. */
    g_autofree char *text = json_is_real(value) ? g_strdup_printf("%#.16g", json_real_value(value))
                                                : json_dumps(value, JSON_ENCODE_ANY);
    return add_scalar(document, text, YAML_PLAIN_SCALAR_STYLE);
}

bool yaml_write(const char *path, json_t *value, Error *error) {
    AtomicFile atomic;
    if (!atomic_file_open(&atomic, path, error))
        return false;
    yaml_document_t document;
    yaml_emitter_t emitter;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add_value(&document, value);
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output_file(&emitter, atomic.stream);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_dump(&emitter, &document); /* which frees it; the commit reports write errors */
    yaml_emitter_close(&emitter);
    yaml_emitter_delete(&emitter);
    return atomic_file_commit(&atomic, error);
}
