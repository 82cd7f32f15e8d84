#include "io/tps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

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
    if (file_.coords.empty()) fail("line 1: the specimens have no landmarks and no curves.");
    for (TpsField& field : file_.fields) field.values.resize(file_.scales.size());
    return std::move(file_);
  }

 private:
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
    if (key == "lm" || key == "lm3") {
      open_specimen(key == "lm3", value);
    } else if (file_.scales.empty()) {
      if (key != "id" && key != "image" && key != "scale") return;  // Part of a title.
      fail("line ", line_number(line_), ": ", name, "= comes before the first LM= line; move it ",
           "below the coordinates of its specimen.");
    } else if (key == "curves" || key == "outlines") {
      close_group();
      group_line_ = line_;
      blocks_left_ = count(value);
      in_outlines_ = key == "outlines";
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
    file_.scales.push_back(std::numeric_limits<double>::quiet_NaN());
    if (in_3d && file_.m == 2) refuse(line_, "is 3-D, but earlier ones are 2-D; split the file.");
    if (in_3d) file_.m = 3;
    const std::string_view digits = value.substr(0, value.find_first_of(" \t"));
    open_block(digits, file_.coords);
    blocks_.assign(1, declared_);
    if (digits.size() < value.size()) store("lm", "lm", trim(value.substr(digits.size())));
  }

  void open_points(std::string_view value) {
    close_block();
    if (blocks_left_ == 0) refuse(line_, "has more POINTS= blocks than its CURVES= declares.");
    --blocks_left_;
    open_block(value, in_outlines_ ? file_.outline_coords : file_.coords);
    (in_outlines_ ? file_.outline_sizes : blocks_).push_back(declared_);
    if (in_outlines_) file_.outline_owners.push_back(std::ssize(file_.scales) - 1);
  }

  void open_block(std::string_view digits, std::vector<double>& target) {
    block_line_ = line_;
    declared_ = count(digits);
    rows_ = 0;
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
    if (file_.blocks.empty()) file_.blocks = blocks_;
    if (blocks_ == file_.blocks) return;
    if (blocks_[0] != file_.blocks[0]) {
      refuse(specimen_line_, "has ", blocks_[0], " landmarks, but the first has ", file_.blocks[0],
             "; write a missing landmark as -1 -1.");
    }
    refuse(specimen_line_, "has curves of ", curve_sizes(blocks_), " points, but the first has ",
           curve_sizes(file_.blocks), "; resample the curves to the same counts.");
  }

  static std::string curve_sizes(const std::vector<Index>& blocks) {
    std::string text;
    for (std::size_t i = 1; i < std::min<std::size_t>(blocks.size(), 30); ++i) {
      text.append(i > 1 ? "+" : "").append(std::to_string(blocks[i]));
    }
    return text.empty() ? "0" : text;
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
  std::vector<Index> blocks_;

  // A group is CURVES= or OUTLINES= with its blocks.
  const char* group_line_ = nullptr;
  Index blocks_left_ = 0;
  bool in_outlines_ = false;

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
