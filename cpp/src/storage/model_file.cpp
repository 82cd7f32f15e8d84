#include "kendall_ext/model_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>
#include <utility>

#include "kendall_ext/execution.hpp"
#include "support/atomic_write.hpp"
#include "support/checks.hpp"
#include "support/paths.hpp"

namespace kendall_ext {
namespace {

static_assert(std::endian::native == std::endian::little, "The file is read and written as is.");

// As in PNG, the high bit and the line ends reveal a transfer that treated the file as text.
constexpr std::string_view kMagic = "\x89KEM\r\n\x1a\n";
constexpr std::size_t kHeaderSize = 20;  // Magic, version and payload length.
constexpr int kMaxDepth = 64;
constexpr std::uint64_t kMaxAxes = 32;
// A value may take one byte in the file, so the file's size says little about the memory that its
// values need. While a list grows, it holds each of them up to three times.
constexpr double kBytesPerValue = 3.0 * sizeof(Value);
constexpr std::uint64_t kValuesPerCheck = 65536;  // A check makes system calls.

/// The CRC-32 of zlib and PNG, eight bytes at a time.
std::uint32_t crc32(std::string_view bytes) {
  static constexpr auto kTables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t crc = byte;
      for (auto& table : tables) {
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ (crc % 2 ? 0xEDB88320U : 0U);
        table[byte] = crc;
      }
    }
    return tables;
  }();
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc;
    crc = 0;
    for (unsigned i = 0; i < 8; ++i) crc ^= kTables[7 - i][(word >> (8 * i)) % 256];
  }
  for (const char byte : bytes) {
    crc = (crc >> 8U) ^ kTables[0][(crc ^ static_cast<unsigned char>(byte)) % 256];
  }
  return ~crc;
}

class Encoder {
 public:
  std::string bytes;

  template <class T>
  void number(T value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void put(const Value& value) {
    if (++depth_ > kMaxDepth) fail("The model is nested more than ", kMaxDepth, " levels deep.");
    number(static_cast<std::uint8_t>(value.data.index()));
    std::visit([this](const auto& data) { put(data); }, value.data);
    --depth_;
  }

 private:
  void put(std::monostate) {}
  void put(bool value) { number<std::uint8_t>(value ? 1 : 0); }
  void put(std::int64_t value) { number(value); }
  void put(double value) { number(value); }

  void put(const std::string& text) {
    number<std::uint64_t>(text.size());
    bytes += text;
  }

  template <class T>
  void put(const Array<T>& array) {
    number<std::uint64_t>(array.shape.size());
    Index size = 1;
    for (const Index length : array.shape) {
      number<std::uint64_t>(length);
      size *= length;
    }
    check_size(array.values.size(), size, "An array");
    bytes.append(reinterpret_cast<const char*>(array.values.data()), size * sizeof(T));
  }

  void put(const List& list) {
    number<std::uint64_t>(list.size());
    for (const Value& item : list) put(item);
  }

  void put(const Object& object) {
    check_size(object.values.size(), std::ssize(object.names), "An object");
    put(object.type);
    number<std::uint64_t>(object.names.size());
    for (std::size_t i = 0; i < object.names.size(); ++i) {
      put(object.names[i]);
      put(object.values[i]);
    }
  }

  int depth_ = 0;
};

/// Checks every count against the bytes that are left before it allocates.
class Decoder {
 public:
  Decoder(std::string_view bytes, std::string name) : left_(bytes), name_(std::move(name)) {}

  [[noreturn]] void damaged(std::string_view why) const { fail(name_, " is damaged: ", why, "."); }
  [[nodiscard]] bool at_end() const { return left_.empty(); }

  template <class T>
  T number() {
    std::array<char, sizeof(T)> bytes{};
    take(bytes.size()).copy(bytes.data(), bytes.size());
    return std::bit_cast<T>(bytes);
  }

  Value value(int depth) {
    if (depth > kMaxDepth) damaged("it is nested too deeply");
    if (++n_values_ % kValuesPerCheck == 0) {
      require_memory(kBytesPerValue * static_cast<double>(n_values_), name_);
    };
    switch (number<std::uint8_t>()) {
      case 0:
        return {};
      case 1:
        return {number<std::uint8_t>() != 0};
      case 2:
        return {number<std::int64_t>()};
      case 3:
        return {number<double>()};
      case 4:
        return {text()};
      case 5:
        return {array<double>()};
      case 6:
        return {array<std::int64_t>()};
      case 7: {
        List list;
        for (auto n = number<std::uint64_t>(); n > 0; --n) list.push_back(value(depth + 1));
        return {std::move(list)};
      }
      case 8: {
        Object object{text(), {}, {}};
        for (auto n = number<std::uint64_t>(); n > 0; --n) {
          object.names.push_back(text());
          object.values.push_back(value(depth + 1));
        }
        return {std::move(object)};
      }
      default:
        damaged("a value has an unknown tag");
    }
  }

 private:
  std::string_view take(std::uint64_t count) {
    if (count > left_.size()) damaged("a value runs past its end");
    const std::string_view taken = left_.substr(0, count);
    left_.remove_prefix(count);
    return taken;
  }

  std::string text() { return std::string(take(number<std::uint64_t>())); }

  template <class T>
  Array<T> array() {
    const auto axes = number<std::uint64_t>();
    if (axes > kMaxAxes) damaged("an array has too many axes");
    Array<T> result;
    double extent = 1;  // The size if no axis were empty. It bounds every partial product.
    std::uint64_t size = 1;
    for (std::uint64_t axis = 0; axis < axes; ++axis) {
      const auto length = number<std::uint64_t>();
      extent *= static_cast<double>(std::max<std::uint64_t>(length, 1));
      if (extent > 1e15) damaged("an array is impossibly large");
      result.shape.push_back(static_cast<Index>(length));
      size *= length;
    }
    const std::string_view raw = take(size * sizeof(T));
    result.values.resize(size);
    std::ranges::copy(raw, reinterpret_cast<char*>(result.values.data()));
    return result;
  }

  std::string_view left_;
  std::string name_;
  std::uint64_t n_values_ = 0;
};

}  // namespace

Object& Object::with(std::string name, Value value) {
  names.push_back(std::move(name));
  values.push_back(std::move(value));
  return *this;
}

const Value* Object::find(std::string_view name) const {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? nullptr : &values.at(found - names.begin());
}

void throw_bad_field(const Object& object, std::string_view name) {
  fail("The model file has no valid '", name, "' in its ", object.type, ".");
}

void write_model_file(const std::filesystem::path& path, const Value& root) {
  Encoder encoder;
  encoder.bytes = kMagic;
  encoder.number(kModelFormatVersion);
  encoder.number<std::uint64_t>(0);
  encoder.put(root);
  const std::uint64_t length = encoder.bytes.size() - kHeaderSize;
  std::memcpy(&encoder.bytes[kHeaderSize - sizeof length], &length, sizeof length);
  encoder.number(crc32(encoder.bytes));
  write_atomically(path, encoder.bytes);
}

Value read_model_file(const std::filesystem::path& path, std::uint32_t* version_out) {
  const std::string name = path_text(path);
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error) throw_file_error("cannot read", path, error);
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  const auto read_up_to = [&](std::uint64_t end) {
    const std::size_t start = bytes.size();
    bytes.resize(end);
    if (!file.read(bytes.data() + start, static_cast<std::streamsize>(end - start))) {
      throw_file_error("cannot read", path, {errno, std::generic_category()});
    }
  };
  read_up_to(std::min<std::uint64_t>(size, kHeaderSize));
  if (size == 0 || !kMagic.starts_with(bytes.substr(0, kMagic.size()))) {
    fail(name, " is not a kendall_ext model file.");
  }
  if (size < kHeaderSize + 4) fail(name, " is truncated.");
  Decoder header(std::string_view(bytes).substr(kMagic.size()), name);
  const auto version = header.number<std::uint32_t>();
  const auto length = header.number<std::uint64_t>();
  if (version == 0) header.damaged("its format version is 0");
  if (version > kModelFormatVersion) {
    fail(name, " has format version ", version, ", which is newer than the ", kModelFormatVersion,
         " that this release reads. Upgrade kendall_ext.");
  }
  if (length > size - kHeaderSize - 4) fail(name, " is truncated.");
  if (length < size - kHeaderSize - 4) header.damaged("it has bytes past its end");
  require_memory(3 * static_cast<double>(size), name);
  read_up_to(size);

  Decoder body(std::string_view(bytes).substr(kHeaderSize, length), name);
  const std::string_view summed = std::string_view(bytes).substr(0, size - 4);
  if (Decoder(std::string_view(bytes).substr(size - 4), name).number<std::uint32_t>() !=
      crc32(summed)) {
    body.damaged("its checksum does not match");
  }
  Value root = body.value(1);
  if (!body.at_end()) body.damaged("it has bytes past its end");
  if (version_out != nullptr) *version_out = version;
  return root;
}

}  // namespace kendall_ext
