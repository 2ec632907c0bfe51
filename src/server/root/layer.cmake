retort_layer(server/root USES mcp)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/server/root/canvas ${share}/canvas SYMBOLIC)
