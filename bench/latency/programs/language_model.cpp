// language_model <step>...: a small language model in array expressions, reductions and matmul. A
// step is "idle", or the length of a prompt to read before it writes a few tokens. For each prompt
// it prints the seconds that took, the compilations that it waited for, and a hash of every logit.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include <ingot/ingot.hpp>
using namespace ingot;

namespace {

constexpr Index vocabulary = 512;
constexpr Index width = 128;
constexpr Index heads = 4;
constexpr Index head_width = width / heads;
constexpr Index longest = 2048;
constexpr int new_tokens = 3;

using Matrix = Array<float, 2>;
using Heads = Array<float, 3>;

Matrix weights(Index rows, Index columns) {
  static Tandem generator(1);
  const Matrix values(rows, columns);
  generator.fill(values, Normal{});
  return values * 0.1f;
}

Matrix normalized(const Matrix& x) { return x / sqrt(mean(x * x, 1).expand_dims(1) + 1e-5f); }

Heads by_head(const Matrix& x) {
  return x.reshape(x.extent(0), heads, head_width).permute(1, 0, 2);
}

struct Layer {
  Matrix query = weights(width, width);
  Matrix key = weights(width, width);
  Matrix value = weights(width, width);
  Matrix output = weights(width, width);
  Matrix up = weights(width, 4 * width);
  Matrix down = weights(4 * width, width);
  Heads keys{heads, longest, head_width};
  Heads values{heads, longest, head_width};

  /// `x` has a row for each token from number `first` on.
  void apply(const Matrix& x, Index first, const Array<int>& places) const {
    const Index count = x.extent(0);
    const Index end = first + count;
    const Matrix in = normalized(x);
    keys.slice(1, first, end).assign(by_head(matmul(in, key)));
    values.slice(1, first, end).assign(by_head(matmul(in, value)));
    const Heads scores = matmul(by_head(matmul(in, query)), keys.slice(1, 0, end).permute(0, 2, 1));
    scores.assign(where(places.slice(0, end) <= places.slice(first, end).expand_dims(1),
                        scores * 0.18f, -1e30f));
    const Heads shares = exp(scores - maximum(scores, 2).expand_dims(2));
    shares.assign(shares / sum(shares, 2).expand_dims(2));
    const Heads mixed = eval(matmul(shares, values.slice(1, 0, end)).permute(1, 0, 2));
    x.assign(x + matmul(mixed.reshape(count, width), output));
    const Matrix hidden = matmul(normalized(x), up);
    x.assign(x + matmul(hidden / (1.0f + exp(-hidden)), down));
  }
};

struct Model {
  Matrix embedding = weights(vocabulary, width);
  Matrix positions = weights(longest, width);
  Array<int> places = arange<int>(longest);
  Layer layers[2];

  [[nodiscard]] Array<float> logits(const std::vector<int>& tokens, Index first) const {
    const auto count = static_cast<Index>(tokens.size());
    const Matrix x = take(embedding, to_device(tokens).expand_dims(1), places.slice(0, width)) +
                     positions.slice(first, first + count);
    for (const Layer& layer : layers) layer.apply(x, first, places);
    return matmul(embedding, normalized(x).select(0, count - 1));
  }

  [[nodiscard]] std::size_t answer(Index length) const {
    std::vector<int> tokens(length);
    for (Index i = 0; i < length; ++i) tokens[i] = static_cast<int>(i * 37 % vocabulary);
    std::size_t hash = 0;
    for (Index first = 0; first < length + new_tokens;) {
      const Array<float> scores = logits(tokens, first);
      first += static_cast<Index>(tokens.size());
      tokens = {static_cast<int>(argmax(scores))};
      const std::vector<float> seen = scores.to_vector();
      hash =
          (hash * 31) + std::hash<std::string_view>()({reinterpret_cast<const char*>(seen.data()),
                                                       seen.size() * sizeof(float)});
    }
    return hash;
  }
};

std::size_t waits() { return cache_counts().compiled - cache_counts().in_background; }

}  // namespace

int main(int argc, char** argv) {
  const Model model;
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]) == "idle") {
      finish_compiling();
      continue;
    }
    const std::size_t before = waits();
    const auto start = std::chrono::steady_clock::now();
    const std::size_t hash = model.answer(std::strtol(argv[i], nullptr, 10));
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf("%.6f %zu %zx\n", time.count(), waits() - before, hash);
  }
}
