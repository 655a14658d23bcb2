ingot_add_suite(soundness)
# Clang marks what cannot happen only when it optimises.
set_source_files_properties(undefined.cpp PROPERTIES COMPILE_OPTIONS -O1)
ingot_add_resumable_test(soundness test_soundness)
