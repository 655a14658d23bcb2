// Values and conditions. Each value has exactly the type that was asked for.

#include <algorithm>

#include "oracle/generator/builder.hpp"

namespace oracle {

std::string convert(const std::string& text, Type from, Type to) {
  if (from == to) return text;
  return fill(from.is_real() && !to.is_real() ? "$0(whole($1))" : "$0($1)", {to.name(), text});
}

Type Builder::type() { return chance(55) ? palette_.front() : any_of(palette_); }

Type Builder::integer_type() {
  const Type chosen = type();
  return chosen.is_real() ? Type{32, 'i'} : chosen;
}

std::string Builder::constant(Type type) {
  if (type.is_real()) {
    return fill("$0($1)", {type.name(), one_of({"0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "0.1",
                                                "3.0", "-7.25", "255.0", "1e30", "1e-39"})});
  }
  if (chance(60)) return fill("$0($1)", {type.name(), between(-2, 9)});
  const std::uint64_t power = std::uint64_t{1} << (chance(50) ? type.bits - 1 : below(type.bits));
  return fill("$0($1U)",
              {type.name(), one_of<std::uint64_t>({power, power - 1, -power, random_()})});
}

std::string Builder::leaf(Type type) {
  if (chance(15)) return constant(type);
  if (chance(12)) return fill("$0($1)", {type.name(), one_of({"i", "i", "p"})});
  if (!scope_.counters.empty() && chance(20)) {
    return fill("$0($1)", {type.name(), any_of(scope_.counters).text});
  }
  if (!sums_.empty() && chance(20)) return value_in(any_of(sums_), type);
  const Place from = place(false);
  return convert(from.has_address ? from.text : fill("i32($0)", {from.text}), from.type, type);
}

std::string Builder::value_in(const Sum& sum, Type type) {
  const char* star = sum.points ? "*" : "";
  if (sum.is_variant && !sum.points && chance(30)) {
    return convert(fill("std::visit([](auto x) { return digest(x); }, $0)", {sum.name}), {32, 'u'},
                   type);
  }
  std::string first =
      convert(fill(sum.is_variant ? "std::get<0>($0)" : "$0.first", {sum.name}), sum.first, type);
  const std::string second =
      convert(fill(sum.is_variant ? "$1std::get<1>($0)" : "$1$0.second", {sum.name, star}),
              sum.second, type);
  if (sum.is_variant && may_fail_ && chance(15)) return first;
  return fill("($0.index() == 0 ? $1 : $2)", {sum.name, first, second});
}

std::string Builder::value(Type type, int depth) {
  if (depth == 0 || chance(20)) return leaf(type);
  if (chance(10)) {
    return fill("($0 ? $1 : $2)", {condition(0), value(type, depth - 1), value(type, depth - 1)});
  }
  if (chance(12)) {
    const Type other = any_of(palette_);
    return convert(value(other, depth), other, type);
  }
  if (chance(10)) {
    return fill("$0(std::$1($2, $3))",
                {type.name(), one_of({"min", "max"}), value(type, depth - 1), leaf(type)});
  }
  return type.is_real() ? real(type, depth) : integer(type, depth);
}

std::string Builder::integer(Type type, int depth) {
  if (chance(10)) return quotient(type, depth);
  if (chance(10)) return fill("$0($1)", {type.name(), bounded(2).text});
  if (chance(5)) return fill("$0($1)", {type.name(), condition(0)});
  if (chance(8)) {
    // Fixed-point arithmetic, which back ends do in narrower lanes if they can.
    const auto factor = [&] { return leaf({one_of({8, 16, 32}), one_of({'i', 'i', 'u'})}); };
    return fill("$0($1(u64($2) $3 u64($4)) >> $5)",
                {type.name(), one_of({"i64", "i64", "u64"}), factor(), one_of({"*", "*", "+", "-"}),
                 factor(), one_of({1, 8, 15, 16, 32, below(64), below(64)})});
  }
  // $0 is the type, $1 an unsigned one that is not promoted, and $2 the unsigned one of its size.
  const char* pattern =
      chance(55) ? one_of({"$1($3) + $1($4)", "$1($3) + $1($4)", "$1($3) - $1($4)",
                           "$1($3) * $1($4)", "$3 ^ $4", "$3 & $4", "$3 | $4"})
                 : one_of({"$1($3) << $5", "$3 >> $5", "$1($3) << ($4 & $6)", "$3 >> ($4 & $6)",
                           "~$3", "-$1($3)", "std::rotl($2($3), $5)", "std::rotr($2($3), $4 & $6)",
                           "std::popcount($2($3))", "std::countl_zero($2($3))",
                           "std::countr_zero($2($3))", "__builtin_bswap32($3)",
                           "saturated_sum($3, $4)", "saturated_difference($3, $4)",
                           "distance($3, $4)", "high_product($3, $4)", "average($3, $4)",
                           "product_or_zero($3, $4)", "std::clamp($3, $0(2), $0(100))"});
  return fill(std::string("$0(") + pattern + ")",
              {type.name(), type.bits == 64 ? "u64" : "u32", Type{type.bits, 'u'}.name(),
               value(type, depth - 1), value(type, below(depth)), below(type.bits), type.bits - 1});
}

/// No divisor is -1, which would overflow.
std::string Builder::quotient(Type type, int depth) {
  std::string divisor = fill("$0($1)", {type.name(), one_of({2, 3, 4, 7, 10, 16, 100, -3, -8})});
  if (chance(40)) {
    const char* pattern = may_fail_ && chance(40)
                              ? "divisor($0($1 & 15))"
                              : one_of({"$0(($1 & 63) + 1)", "$0(-2 - ($1 & 7))"});
    divisor = fill(pattern, {type.name(), leaf(type)});
  }
  return fill("$0($1 $2 $3)", {type.name(), value(type, depth - 1), one_of({"/", "%"}), divisor});
}

/// Only operations that round exactly. None lets the sign or the bits of a NaN be seen.
std::string Builder::real(Type type, int depth) {
  const char* pattern =
      chance(60) ? one_of({"($0 + $1)", "($0 - $1)", "($0 * $1)", "($0 / $1)"})
                 : one_of({"(-$0)", "std::fabs($0)", "std::sqrt($0)", "std::floor($0)",
                           "std::ceil($0)", "std::trunc($0)", "std::rint($0)", "std::round($0)",
                           "std::fma($0, $1, $2)", "with_sign_of($0, $1)"});
  return fill(pattern, {value(type, depth - 1), value(type, below(depth)), leaf(type)});
}

std::string Builder::condition(int depth) {
  if (depth > 0 && chance(25)) {
    return fill("($0 $1 $2)", {condition(0), one_of({"&&", "||", "&", "|", "!="}), condition(0)});
  }
  const char* relation = one_of({"<", "<=", ">", ">=", "<", ">", "==", "!="});
  const Type compared = type();
  switch (below(12)) {
    case 0:
      return fill("($0 $1 $2)", {one_of({"i", "j", "u"}), relation, below(threads_ + 1)});
    case 1:
      return fill("($0 % $1 != 1)", {one_of({"i", "j", "u"}), between(2, 5)});
    case 2:
      return fill("(p $0 $1)", {relation, below(6)});
    case 3:
      return one_of({"flag", "!flag"});
    case 4:
      return fill("($0 $1 $2)", {bounded(1).text, relation, bounded(1).text});
    case 5:
    case 6:
    case 7:
      return fill("(($0 & $1) != 0)", {value(integer_type(), depth), one_of({1, 1, 2, 3})});
    case 8:
      return fill("($0 $1 $2)", {leaf(compared), relation, constant(compared)});
    default:
      return fill("$0($1 $2 $3)",
                  {one_of({"", "", "!"}), value(compared, depth), relation, leaf(compared)});
  }
}

Bounded Builder::bounded(int depth) {
  if (depth == 0) {
    if (!scope_.counters.empty() && chance(40)) return any_of(scope_.counters);
    const int number = between(1, 40);
    switch (below(6)) {
      case 0:
        return {std::to_string(number), number};
      case 1:
        return {"p", 5};
      case 2:
        return {fill("int($0 % $1)", {leaf(integer_type()), number}), number};
      case 3:
        return {fill("int($0)", {leaf({16, 'i'})}), 32768};
      default:
        return {"j", threads_};
    }
  }
  const Bounded a = bounded(depth - 1);
  const Bounded b = bounded(below(depth));
  if (chance(25) && a.bound * b.bound < (1 << 28)) {
    return {fill("($0 * $1)", {a.text, b.text}), std::max<std::int64_t>(a.bound * b.bound, 1)};
  }
  if (chance(25)) {
    return {fill(one_of({"($0 / $1)", "($0 % $1)", "($0 >> $1)", "std::abs($0)", "(-$0)"}),
                 {a.text, between(2, 8)}),
            a.bound};
  }
  return {fill("($0 $1 $2)", {a.text, one_of({"+", "-"}), b.text}), a.bound + b.bound};
}

}  // namespace oracle
