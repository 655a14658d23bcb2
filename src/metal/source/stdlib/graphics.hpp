// What the helpers of graphics and ray-tracing functions need in order to parse. The declarations
// that use textures and the like never reach Clang: see unsupported.cpp.

#define __INGOT_DERIVATIVE(name)                                      \
  template <class T>                                                  \
  T name(T value) {                                                   \
    ingot_refuse(#name " belongs to the fragment stage of graphics"); \
    return value;                                                     \
  }

namespace metal {

__INGOT_DERIVATIVE(dfdx)
__INGOT_DERIVATIVE(dfdy)
__INGOT_DERIVATIVE(fwidth)

inline void discard_fragment() {
  ingot_refuse("discard_fragment belongs to the fragment stage of graphics");
}

enum class access { sample, read, write, read_write };

namespace raytracing {

struct ray {
  float3 origin;
  float3 direction;
  float min_distance;
  float max_distance;

  template <class F = float>
  ray(metal::vec<F, 3> origin = 0, metal::vec<F, 3> direction = 0, float min_distance = 0,
      float max_distance = __builtin_inff())
      : origin(origin),
        direction(direction),
        min_distance(min_distance),
        max_distance(max_distance) {}
};

}  // namespace raytracing
}  // namespace metal
