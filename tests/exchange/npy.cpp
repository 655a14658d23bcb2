#include <sys/resource.h>

#include <complex>
#include <csignal>
#include <numeric>

#include "support/expect.hpp"
#include "support/process.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;
using std::string;
using std::vector;

string fixture(const string& name) { return sibling("fixture_npy/" + name + ".npy"); }

const vector<float> six{0, 1, 2, 3, 4, 5};

class Npy : public testing::Test {
 protected:
  /// A file of these bytes.
  [[nodiscard]] const string& holding(const string& bytes) const {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

  /// A file of format 1 with this header, and the bytes of six floats.
  [[nodiscard]] const string& with_header(const string& text) const {
    return holding(good.substr(0, 8) + static_cast<char>(text.size()) + '\0' + text +
                   good.substr(128));
  }

  template <class T = float, int N = 2>
  static testing::AssertionResult refused(const string& file, std::string_view cause) {
    return throws<Error>([&] { load_npy<T, N>(file); }, {file, cause});
  }

  TemporaryFolder folder;
  string path = folder / "a b.npy";
  string good = read_file(fixture("format1"));
};

TEST_F(Npy, LoadsWhatNumpyWrote) {
  for (const char* name : {"format1", "format2", "format3"}) {
    const auto m = load_npy<float, 2>(fixture(name));
    EXPECT_EQ(m.extents(), (Shape<2>{2, 3}));
    EXPECT_EQ(m.to_vector(), six);
  }
  EXPECT_EQ((load_npy<short, 2>(fixture("fortran_big_endian")).to_vector()),
            (vector<short>{0, 1, 2, 3, 4, 5}));
  using Complex = std::complex<double>;
  EXPECT_EQ(load_npy<Complex>(fixture("complex_big_endian")).to_vector(),
            (vector<Complex>{{1, 2}, {0, -3.5}}));
  EXPECT_EQ(load_npy<half>(fixture("half")).to_vector(), (vector<half>{0.5, -65504}));
  EXPECT_EQ(load_npy<bool>(fixture("bool")).to_vector(), (vector{true, false, true}));
  EXPECT_EQ((load_npy<std::uint64_t, 2>(fixture("empty")).extents()), (Shape<2>{0, 3}));
  EXPECT_EQ((load_npy<double, 0>(fixture("scalar"), Storage::shared)()), 2.5);
}

TEST_F(Npy, SavesTheBytesThatNumpyWrites) {
  const auto saved = [&](const auto& array) {
    save_npy(path, array);
    return read_file(path);
  };
  EXPECT_EQ(saved(to_device({0.f, 3.f, 1.f, 4.f, 2.f, 5.f}).reshape(3, 2).transpose()), good);
  EXPECT_EQ(saved(to_device({1, 0, 2}) > 0), read_file(fixture("bool")));
  EXPECT_EQ(saved(Array<std::uint64_t, 2>(0, 3)), read_file(fixture("empty")));
  EXPECT_EQ(saved(full(2.5)), read_file(fixture("scalar")));
}

TEST_F(Npy, MovesALargeArrayInPieces) {
  vector<Index> values(2'200'001);
  std::iota(values.rbegin(), values.rend(), 0);
  save_npy(path, to_device(values).flip().expand_dims(0));
  std::iota(values.begin(), values.end(), 0);
  EXPECT_TRUE((load_npy<Index, 2>(path).to_vector()) == values);
}

TEST_F(Npy, RefusesWithTheCause) {
  EXPECT_TRUE(refused<double>(fixture("format1"), "float32, not float64"));
  EXPECT_TRUE((refused<float, 1>(fixture("format1"), "rank 2, not 1")));
  EXPECT_TRUE(refused(fixture("text"), "'<U2'"));
  EXPECT_TRUE(refused(fixture("records"), "records"));
  EXPECT_TRUE(refused(folder / "missing", "No such file"));
  EXPECT_TRUE(refused(folder.path(), "not a regular file"));
  EXPECT_TRUE(refused(holding("1,2,3\n"), "not a .npy file"));
  EXPECT_TRUE(refused(holding("PK\3\4"), ".npz"));
  EXPECT_TRUE(refused(holding(string(good).replace(6, 1, "\4")), "format 4.0"));
  EXPECT_TRUE(refused(holding(string(good).replace(6, 1, "\2")), "claims a length"));
  const string start = "{'descr':'<f4','fortran_order':False,'shape':";
  EXPECT_TRUE(refused(with_header(start + "(1000000000,1000000000)}"), "it holds 24"));
  EXPECT_TRUE(refused(with_header(start + "(4611686018427387904,4)}"), "2^63"));
  EXPECT_TRUE(refused(with_header(start + "(-2,3)}"), "an extent"));
  EXPECT_TRUE(refused(with_header("{'descr':'<f4','shape':(2,3)}"), "fortran_order"));
  for (std::size_t length = 0; length < good.size(); ++length) {
    ASSERT_TRUE(refused(holding(good.substr(0, length)), "truncated")) << length;
  }
}

TEST_F(Npy, ReadsAnySpellingOfAHeader) {
  Tandem random(1);
  const auto pick = [&](const vector<string>& choices) {
    return choices[random.next<std::uint32_t>() % choices.size()];
  };
  for (int round = 0; round < 200; ++round) {
    const auto space = [&] { return pick({"", " ", "\n\t "}); };
    const string quote = pick({"'", "\""});
    const auto entry = [&](const char* key, const string& value) {
      return space()
          .append(quote)
          .append(key)
          .append(quote)
          .append(space())
          .append(":")
          .append(space())
          .append(value);
    };
    vector entries{
        entry("descr", pick({"'<f4'", "\"=f4\"", "'f4'"})), entry("fortran_order", "False"),
        entry("shape", "(2" + pick({",", "L, "}) + space() + "3" + pick({")", ",)", "L )"}))};
    std::swap(entries[0], entries[random.next<std::uint32_t>() % 3]);
    const string text =
        "{" + entries[0] + "," + entries[1] + "," + entries[2] + pick({"}", ", }\n"});
    ASSERT_EQ((load_npy<float, 2>(with_header(text)).to_vector()), six) << text;
  }
}

TEST_F(Npy, ADamagedHeaderIsRefusedOrStaysWithinTheFile) {
  Tandem random(2);
  const auto below = [&](std::size_t limit) { return random.next<std::uint32_t>() % limit; };
  const string letters = "{}()[]',: 0123456789-<>fLTrue\x93\xff";
  int refusals = 0;
  for (int round = 0; round < 2000; ++round) {
    string bytes = good;
    for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
      bytes.replace(below(72), below(3), below(3), letters[below(letters.size())]);
    }
    try {
      ASSERT_LE((load_npy<float, 2>(holding(bytes)).size()), 7) << bytes;
    } catch (const Error& error) {
      ASSERT_TRUE(string(error.what()).starts_with("cannot load '" + path)) << error.what();
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 1000);
}

TEST_F(Npy, AFailedSaveLeavesTheOldFileWhole) {
  const auto large = zeros<float>(10'000);
  const string& old = holding(good);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{1000, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto outcome = throws<Error>([&] { save_npy(old, large); }, {"cannot save", "too large"});
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(outcome);
  EXPECT_EQ(read_file(old), good);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  EXPECT_TRUE(throws<Error>([&] { save_npy(folder / "no/a.npy", large); }, {"No such file"}));
  EXPECT_TRUE(throws<Error>([&] { save_npy(folder.path(), large); }, {"not a regular file"}));
}

TEST_F(Npy, SavingFollowsALinkAndKeepsPermissions) {
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(holding("old"), own);
  fs::create_symlink("a b.npy", folder / "link");
  save_npy(folder / "link", to_device(six).reshape(2, 3));
  EXPECT_EQ(read_file(path), good);
  EXPECT_EQ(fs::status(path).permissions(), own);
}

}  // namespace
}  // namespace ingot::test
