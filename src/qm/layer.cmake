find_library(TBLITE tblite REQUIRED)
find_library(XTB xtb REQUIRED)
retort_layer(qm USES chem ${TBLITE} ${XTB})
