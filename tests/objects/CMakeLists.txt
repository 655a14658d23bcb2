ingot_add_suite(objects)
# A cast to a final class compares virtual tables only in an optimised build.
set_source_files_properties(casts.cpp PROPERTIES COMPILE_OPTIONS -O1)
