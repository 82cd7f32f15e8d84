#include "io/tps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "io/text.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"
#include "support/parallel.hpp"

namespace kendall_ext::io {
namespace {

constexpr std::size_t kMostKeys = 200;
constexpr Index kMostRows = 100'000'000;

bool is_row(std::string_view line) {
  return parse_number(line.substr(0, line.find_first_of(" \t")), 0).has_value();
}

class TpsScanner {
 public:
  TpsScanner(std::string_view text, const Execution& execution)
      : text_(text), next_(text.data()), end_(text.data() + text.size()), runner_(execution) {}

  TpsFile scan() {
    reserve_large(file_.coords, text_.size() / 4);
    while (find_line()) {
      const char* start = next_;
      if (!file_.scales.empty() && read_plain_row()) continue;
      read_line(take_line(start));
    }
    if (file_.scales.empty()) fail("line 1: no LM= line opens a specimen.");
    close_specimen();
    refuse_if_cut();
    if (file_.coords.empty() && file_.curves.points.empty() && file_.outlines.points.empty()) {
      fail("line 1: the specimens have no landmarks, curves or outlines.");
    }
    for (TpsField& field : file_.fields) field.values.resize(file_.scales.size());
    return std::move(file_);
  }

 private:
  enum Ending : std::uint8_t { kRow, kScale, kText };  ///< The last line of a specimen.

  bool find_line() {
    if (++n_lines_ % 65536 == 0) runner_.checkpoint();
    while (next_ != end_ && (is_blank(*next_) || is_line_end(*next_))) ++next_;
    line_ = next_;
    return next_ != end_;
  }

  std::string_view take_line(const char* start) {
    next_ = std::find_if(start, end_, is_line_end);
    std::string_view line = trim({start, next_});
    // A spreadsheet quotes a line that holds its separator.
    if (line.size() > 2 && line.front() == '"' && line.back() == '"') {
      line = line.substr(1, line.size() - 2);
    }
    return line;
  }

  /// Reads an expected row of ordinary numbers, or else leaves the line to read_line.
  bool read_plain_row() {
    if (rows_ == declared_ || file_.m == 0) return false;
    const char* p = next_;
    double row[3];
    for (Index axis = 0; axis < file_.m; ++axis) {
      p = plain_number(p, end_, row[axis]);
      if (p == nullptr || p == end_ || !(is_blank(*p) || is_line_end(*p))) return false;
      while (p != end_ && is_blank(*p)) ++p;
    }
    if (p != end_ && !is_line_end(*p)) return false;
    for (Index axis = 0; axis < file_.m; ++axis) target_->push_back(row[axis]);
    ++rows_;
    next_ = p;
    return true;
  }

  void read_line(std::string_view line) {
    if (line.empty() || line[0] == '#' || line[0] == '\'' || line[0] == '"') return;
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos) {
      read_key(trim(line.substr(0, equals)), trim(line.substr(equals + 1)));
    } else if (!file_.scales.empty()) {
      read_row(line);
    } else if (is_row(line) && line.find_first_not_of("0123456789.,- \t") == line.npos) {
      fail("line ", line_number(line_), ": coordinates come before the first LM= line; add it.");
    }
  }

  void read_row(std::string_view line) {
    Index width = 0;
    for (std::string_view rest = line; !rest.empty(); ++width) {
      const std::string_view token = rest.substr(0, rest.find_first_of(" \t"));
      const auto number = parse_number(token, 0);
      if (!number) refuse(line_, "has ", excerpt(token), " where a number or KEY=value belongs.");
      target_->push_back(number->value);
      rest = trim(rest.substr(token.size()));
    }
    if (rows_ == declared_) {
      refuse(line_, "has more rows than the ", declared_, " it declares; correct the count.");
    }
    if (file_.m == 0 && (width == 2 || width == 3)) file_.m = width;
    if (width != file_.m) {
      refuse(line_, "has the row ", excerpt(line), "; it needs ",
             file_.m == 0 ? "2 or 3" : std::to_string(file_.m), " numbers with blanks between.");
    }
    ++rows_;
  }

  void read_key(std::string_view name, std::string_view value) {
    std::string key = lower_case(name);
    if (key == "comments") key = "comment";
    const bool opens = key == "lm" || key == "lm3";
    n_keys_ += !opens;
    if (!opens && rows_ == declared_) ending_ = key == "scale" ? kScale : kText;
    if (opens) {
      open_specimen(key == "lm3", value);
    } else if (file_.scales.empty()) {
      if (key != "id" && key != "image" && key != "scale") return;  // Part of a title.
      fail("line ", line_number(line_), ": ", name, "= comes before the first LM= line; move it ",
           "below the coordinates of its specimen.");
    } else if (key == "curves" || key == "outlines") {
      close_group();
      group_line_ = line_;
      blocks_left_ = count(value);
      traces_ = key == "outlines" ? &file_.outlines : &file_.curves;
    } else if (key == "points") {
      open_points(value);
    } else if (key == "scale") {
      read_scale(value);
    } else {
      store(key, name, value);
    }
  }

  void open_specimen(bool in_3d, std::string_view value) {
    if (!file_.scales.empty()) close_specimen();
    specimen_line_ = line_;
    n_keys_before_ = std::exchange(n_keys_, 0);
    file_.scales.push_back(std::numeric_limits<double>::quiet_NaN());
    if (in_3d && file_.m == 2) refuse(line_, "is 3-D, but earlier ones are 2-D; split the file.");
    if (in_3d) file_.m = 3;
    const std::string_view digits = value.substr(0, value.find_first_of(" \t"));
    open_block(digits, file_.coords);
    n_landmarks_ = declared_;
    if (digits.size() < value.size()) store("lm", "lm", trim(value.substr(digits.size())));
  }

  void open_points(std::string_view value) {
    close_block();
    if (blocks_left_ == 0) refuse(line_, "has more POINTS= blocks than its CURVES= declares.");
    --blocks_left_;
    open_block(value, traces_->points);
    traces_->sizes.push_back(declared_);
    traces_->owners.push_back(std::ssize(file_.scales) - 1);
  }

  void open_block(std::string_view digits, std::vector<double>& target) {
    block_line_ = line_;
    declared_ = count(digits);
    rows_ = 0;
    ending_ = declared_ > 0 ? kRow : kText;
    target_ = &target;
  }

  void close_block() const {
    if (rows_ == declared_) return;
    refuse(block_line_, "declares ", declared_, " rows but has ", rows_,
           "; write a missing landmark as -1 -1.");
  }

  void close_group() const {
    close_block();
    if (blocks_left_ > 0) {
      refuse(group_line_, "lacks ", blocks_left_, " of the POINTS= blocks that it declares.");
    }
  }

  void close_specimen() {
    close_group();
    ++n_endings_[ending_];
    if (file_.scales.size() == 1) file_.k = n_landmarks_;
    if (n_landmarks_ == file_.k) return;
    refuse(specimen_line_, "has ", n_landmarks_, " landmarks, but the first has ", file_.k,
           "; write a missing landmark as -1 -1.");
  }

  /// A cut within the last number leaves a valid file. It shows in that the text stops without a
  /// line end, at a kind of line with which no other specimen ends, and that keys are lacking.
  void refuse_if_cut() const {
    if (is_blank(text_.back()) || is_line_end(text_.back()) || ending_ == kText) return;
    if (file_.scales.size() == 1 || n_endings_[ending_] > 1) return;
    if (n_keys_ >= n_keys_before_) return;
    refuse(end_ - 1, "stops in a number and lacks the lines that end the others, so the file ",
           "seems cut short; restore it, or end the line if it is whole.");
  }

  void read_scale(std::string_view value) {
    const auto scale = parse_number(value, 0);
    if (!scale || scale->value < 0) {
      refuse(line_, "has the SCALE ", excerpt(value), "; give a positive number or nothing.");
    }
    double& stored = file_.scales.back();
    if (!(scale->value > 0) || stored == scale->value) return;
    if (!std::isnan(stored)) refuse(line_, "has two different SCALE= lines; keep one.");
    stored = scale->value;
  }

  void store(const std::string& key, std::string_view name, std::string_view value) {
    auto field = std::ranges::find(file_.fields, key, &TpsField::key);
    if (field == file_.fields.end()) {
      if (file_.fields.size() == kMostKeys) {
        refuse(line_, "brings the different keys to more than ", kMostKeys, ".");
      }
      field = file_.fields.insert(field, {key, std::string(name), {}});
    }
    field->values.resize(file_.scales.size());
    std::string& stored = field->values.back();
    if (stored == value || value.empty()) return;
    if (!stored.empty() && (key == "id" || key == "image")) {
      refuse(line_, "has two different ", name, "= lines; keep one.");
    }
    stored.append(stored.empty() ? "" : "; ").append(value);
  }

  [[nodiscard]] Index count(std::string_view digits) const {
    const double value = parse_number(digits, '.').value_or(Number{-1}).value;
    if (!(value >= 0 && value <= kMostRows && value == std::floor(value))) {
      refuse(line_, "declares the count ", excerpt(digits), "; give a whole number up to ",
             kMostRows, ".");
    }
    return static_cast<Index>(value);
  }

  [[nodiscard]] Index line_number(const char* place) const {
    return line_at(text_, place - text_.data());
  }

  /// The name of the open specimen, which usually lies beyond the fault.
  [[nodiscard]] std::string specimen_name() const {
    std::string_view name;
    for (const char* p = specimen_line_; p != end_;) {
      const char* stop = std::find_if(p, end_, is_line_end);
      const char* equals = std::find(p, stop, '=');
      const std::string key = equals == stop ? "" : lower_case(trim({p, equals}));
      if (p != specimen_line_ && (key == "lm" || key == "lm3")) break;
      if (key == "id" || (key == "image" && name.empty())) name = trim({equals + 1, stop});
      p = stop == end_ ? end_ : stop + 1;
    }
    return name.empty() ? std::to_string(file_.scales.size() - 1) : excerpt(name);
  }

  template <class... Parts>
  [[noreturn]] void refuse(const char* place, const Parts&... parts) const {
    fail("line ", line_number(place), ": specimen ", specimen_name(), " ", parts...);
  }

  std::string_view text_;
  const char* next_;
  const char* end_;
  Runner runner_;
  Index n_lines_ = 0;
  TpsFile file_;

  const char* line_ = nullptr;
  const char* specimen_line_ = nullptr;
  Index n_landmarks_ = 0;
  Index n_keys_ = 0;
  Index n_keys_before_ = 0;  ///< Of the specimen before the open one.
  Ending ending_ = kText;
  std::array<Index, 3> n_endings_{};

  // A group is CURVES= or OUTLINES= with its blocks.
  const char* group_line_ = nullptr;
  Index blocks_left_ = 0;
  TpsTraces* traces_ = nullptr;

  // A block is LM= or POINTS= with its rows.
  const char* block_line_ = nullptr;
  Index declared_ = 0;
  Index rows_ = 0;
  std::vector<double>* target_ = nullptr;
};

}  // namespace

TpsFile scan_tps(std::string_view text, const Execution& execution) {
  return TpsScanner(text, execution).scan();
}

}  // namespace kendall_ext::io
