// Matrix products as PTX: `wgmma` for swizzled panels, and `mma.sync` for padded ones. The layouts
// are those of the PTX manual's chapters on these instructions.

#include "targets/cuda/codegen/matrix_products.hpp"

#include <ingot/detail/matrix/primitives.hpp>

#include "compiler/primitives.hpp"
#include "targets/cuda/codegen/inline_ptx.hpp"

namespace ingot::compiler::ptx {
namespace {

using detail::MatrixElement;
using detail::PanelShape;

std::string name_of(MatrixElement element) {
  return std::array{"f16", "bf16", "tf32", "f64"}[static_cast<std::size_t>(element)];
}

/// One `ingot_matrix_multiply`.
class Product {
 public:
  Product(CallInst& call, int generation)
      : emit_(&call),
        generation_(generation),
        sums_(call.getArgOperand(0)),
        element_(static_cast<MatrixElement>(constant(call, 1))),
        bands_(constant(call, 2)),
        band_step_(constant(call, 3)),
        columns_(constant(call, 4)),
        left_(operand(call, 5)),
        right_(operand(call, 7)) {}

  void lower() {
    if (right_.shape.rows == 0) {
      from_registers();
    } else {
      right_.shape.swizzled ? by_warpgroup() : by_simdgroup();
    }
  }

 private:
  struct Operand {
    Value* start;
    PanelShape shape;
  };

  [[nodiscard]] Operand operand(const CallInst& call, unsigned index) const {
    return {call.getArgOperand(index),
            PanelShape::from_code(bytes_of(element_), constant(call, index + 1))};
  }

  [[nodiscard]] bool left_in_registers() const { return left_.shape.rows == 0; }

  Values left_registers(int band, int k) {
    Values words =
        emit_.load(emit_.getInt32Ty(), left_.start, ((band * right_.shape.depth) + k) / 4, 4);
    for (Value* word : words) cast<LoadInst>(word)->setAlignment(Align(2));
    return words;
  }

  Value* descriptor(const Operand& operand, int row, int k) {
    const PanelShape& shape = operand.shape;
    const std::uint64_t pitch = shape.pitch();
    const std::uint64_t to_next_chunk = shape.lines_along_depth ? 16 : pitch * shape.lines();
    const std::uint64_t to_next_eight_lines = 8 * pitch;
    const std::uint64_t swizzle = 8 - Log2_64(pitch);
    Value* start =
        emit_.CreateLShr(emit_.CreateAnd(emit_.shared_address(operand.start), 0x3ffff), 4);
    Value* low = emit_.CreateAdd(
        start, emit_.getInt32((shape.plain_offset_of(row, k) / 16) + (to_next_chunk / 16 << 16U)));
    return emit_.CreateOr(emit_.CreateZExt(low, emit_.getInt64Ty()),
                          (to_next_eight_lines / 16 << 32U) | (swizzle << 62U));
  }

  void by_warpgroup() {
    const int count = columns_ / 2;
    const std::string type = name_of(element_);
    const auto across = [](const Operand& operand) {
      return operand.shape.lines_along_depth ? ", 0" : ", 1";
    };
    // Every operand is pinned to a register before the fence, or ptxas would wait at each product.
    SmallVector<Values> inputs;
    for (int k = 0; k < right_.shape.depth; k += 16) {
      for (int band = 0; band < bands_; ++band) {
        inputs.push_back(left_in_registers() ? emit_.ptx("", {}, left_registers(band, k))
                                             : Values{descriptor(left_, band * band_step_, k)});
        inputs.back().push_back(descriptor(right_, 0, k));
      }
    }
    const std::size_t left_count = inputs.front().size() - 1;
    const std::string product =
        "wgmma.mma_async.sync.aligned.m64n" + std::to_string(columns_) + "k16.f32." + type + "." +
        type + " " + registers(0, count) + ", " +
        (left_in_registers() ? registers(count, 4) : "$" + std::to_string(count)) + ", $" +
        std::to_string(count + left_count) + ", 1, 1, 1" +
        (left_in_registers() ? "" : across(left_)) + across(right_) + ";";

    emit_.store(emit_.ptx("wgmma.fence.sync.aligned;", {},
                          emit_.load(emit_.getFloatTy(), sums_, 0, bands_ * count)),
                sums_, 0);
    for (const auto [step, operands] : enumerate(inputs)) {
      const int first = static_cast<int>(step) % bands_ * count;
      emit_.store(emit_.ptx(product, operands, emit_.load(emit_.getFloatTy(), sums_, first, count)),
                  sums_, first);
    }
    emit_.ptx("wgmma.commit_group.sync.aligned;");
  }

  /// The address of this lane's `row` and `k` in a padded panel.
  Value* address(const Operand& operand, Value* row, Value* k) {
    const auto times = [&](Value* index, unsigned step) {
      return emit_.CreateNUWMul(index, emit_.getInt32(step));
    };
    return emit_.CreateInBoundsPtrAdd(
        operand.start, emit_.CreateNUWAdd(times(row, operand.shape.plain_offset_of(1, 0)),
                                          times(k, operand.shape.plain_offset_of(0, 1))));
  }

  Value* lane_bits(unsigned first, unsigned count, unsigned scale = 1) {
    Value* thread = emit_call(emit_, primitive::thread_index, emit_.getInt32Ty());
    return emit_.CreateNUWMul(emit_.CreateAnd(emit_.CreateLShr(thread, first), (1U << count) - 1),
                              emit_.getInt32(scale));
  }

  /// Four 8 by 8 squares of 16-bit elements, going down the rows first or along the depth first.
  Values load_squares(const Operand& operand, int row, int k, bool rows_first) {
    Value* own_row = lane_bits(rows_first ? 3 : 4, 1, 8);
    Value* own_k = lane_bits(rows_first ? 4 : 3, 1, 8);
    Value*& line = operand.shape.lines_along_depth ? own_row : own_k;
    line = emit_.CreateNUWAdd(line, lane_bits(0, 3));
    return emit_.ptx(std::string("ldmatrix.sync.aligned.m8n8.x4") +
                         (operand.shape.lines_along_depth ? "" : ".trans") + ".shared.b16 " +
                         registers(0, 4) + ", [$4+" +
                         std::to_string(operand.shape.plain_offset_of(row, k)) + "];",
                     emit_.shared_address(address(operand, own_row, own_k)), {}, 4);
  }

  /// This lane's element of 8 rows by 4 wider elements.
  Value* load_element(const Operand& operand, int row, int k) {
    Value* own = address(operand, lane_bits(2, 3), lane_bits(0, 2));
    return emit_.CreateLoad(
        element_ == MatrixElement::float64 ? emit_.getDoubleTy() : emit_.getInt32Ty(),
        emit_.CreateInBoundsPtrAdd(own, emit_.getInt32(operand.shape.plain_offset_of(row, k))));
  }

  Values left_fragment(int band, int k) {
    if (left_in_registers()) return left_registers(band, k);
    const int row = band * band_step_;
    if (bytes_of(element_) == 2) return load_squares(left_, row, k, true);
    Values values{load_element(left_, row, k), load_element(left_, row + 8, k)};
    if (element_ == MatrixElement::float64) return values;
    values.append({load_element(left_, row, k + 4), load_element(left_, row + 8, k + 4)});
    return values;
  }

  /// For 8 columns, and for the next 8.
  std::array<Values, 2> right_fragments(int column, int k) {
    if (bytes_of(element_) == 2) {
      const Values words = load_squares(right_, column, k, false);
      return {{{words[0], words[1]}, {words[2], words[3]}}};
    }
    std::array<Values, 2> fragments;
    for (const int half : {0, 1}) {
      for (int step = 0; step < 32 / bytes_of(element_); step += 4) {
        fragments[half].push_back(load_element(right_, column + (8 * half), k + step));
      }
    }
    return fragments;
  }

  void add_block(const Values& left, const Values& right, int first) {
    const std::string type = name_of(element_);
    const bool wide = element_ == MatrixElement::float64;
    if (!wide || generation_ >= 90) {
      const std::string sum = wide ? "f64" : "f32";
      const std::string kind = "m16n8k" + std::to_string(32 / bytes_of(element_)) + ".row.col." +
                               sum + "." + type + "." + type + "." + sum;
      const Values sums =
          emit_.load(wide ? emit_.getDoubleTy() : emit_.getFloatTy(), sums_, first, 4);
      emit_.store(emit_.mma(kind, left, right, sums), sums_, first);
      return;
    }
    for (const int half : {0, 1}) {
      const Values sums = emit_.load(emit_.getDoubleTy(), sums_, first + (2 * half), 2);
      emit_.store(emit_.mma("m8n8k4.row.col.f64.f64.f64.f64", {left[half]}, right, sums), sums_,
                  first + (2 * half));
    }
  }

  void by_simdgroup() {
    for (int k = 0; k < right_.shape.depth; k += 32 / bytes_of(element_)) {
      SmallVector<Values> lefts;
      for (int band = 0; band < bands_; ++band) lefts.push_back(left_fragment(band, k));
      for (int column = 0; column < columns_; column += 16) {
        const std::array<Values, 2> rights = right_fragments(column, k);
        for (int band = 0; band < bands_; ++band) {
          const int first = ((band * columns_) + column) / 2;
          add_block(lefts[band], rights[0], first);
          add_block(lefts[band], rights[1], first + 4);
        }
      }
    }
  }

  void from_registers() {
    for (int band = 0; band < bands_; ++band) {
      for (int column = 0; column < columns_; column += 8) {
        add_block(emit_.load(emit_.getDoubleTy(), left_.start, 2 * band, 2),
                  emit_.load(emit_.getDoubleTy(), right_.start, column / 8, 1),
                  ((band * columns_) + column) / 2);
      }
    }
  }

  Emitter emit_;
  int generation_;
  Value* sums_;
  MatrixElement element_;
  int bands_;
  int band_step_;
  int columns_;
  Operand left_;
  Operand right_;
};

}  // namespace

void multiply_panels(CallInst& call, int generation) { Product(call, generation).lower(); }

/// The smallest product has 16 rows, of which the last 8 go unused.
Value* multiply_8x8(CallInst& call) {
  Emitter emit(&call);
  const std::string type = name_of(static_cast<MatrixElement>(constant(call, 0)));
  Type* pair = FixedVectorType::get(emit.getFloatTy(), 2);
  Value* sums = emit.CreateBitCast(call.getArgOperand(3), pair);
  Value* zero = ConstantFP::get(emit.getFloatTy(), 0);
  const Values result = emit.mma("m16n8k8.row.col.f32." + type + "." + type + ".f32",
                                 {call.getArgOperand(1), emit.getInt32(0)},
                                 emit.ptx("movmatrix.sync.aligned.m8n8.trans.b16 $0, $1;",
                                          call.getArgOperand(2), {}, 1, false),
                                 {emit.CreateExtractElement(sums, std::uint64_t{0}),
                                  emit.CreateExtractElement(sums, 1), zero, zero});
  sums = emit.CreateInsertElement(sums, result[0], std::uint64_t{0});
  return emit.CreateBitCast(emit.CreateInsertElement(sums, result[1], 1), call.getType());
}

}  // namespace ingot::compiler::ptx
