# How the examples' programs treat their arguments and files. Each is also a test of its own result.
ingot_add_suite(applications)
add_dependencies(test_applications example_cavity example_mandelbrot example_path_tracer
  example_poisson)
