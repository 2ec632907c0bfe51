/* LeakSanitizer finds these only in a program itself, and not in its shared libraries. */

/* Fontconfig keeps offsets in place of pointers, so what it holds looks lost. */
const char *__lsan_default_suppressions(void) { // NOLINT
    return "leak:libfontconfig\n"
           "leak:___kmp_allocate_align"; /* LLVM's OpenMP loses its map of some Intel processors */
}

const char *__lsan_default_options(void) { // NOLINT
    return "print_suppressions=0";
}
